import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { afterAll, test } from '@jest/globals';
import which from 'which';
import { describePlace, type Finding } from '../../../lib/scheduler/model/finding.js';
import { preview, type PreviewOptions } from '../../../lib/runner.js';
import { TOOLS_BIN } from '../../lab/tools.js';
import { type Files, writeFiles } from './plane.js';

const PATH = [TOOLS_BIN, process.env.PATH].join(delimiter);
/** A repository that no folder stands in for is asked of a port where nothing listens. */
export const ENV = {
  PATH,
  GITHUB_API_URL: 'http://127.0.0.1:1',
  GITHUB_TOKEN: 'planted-token-1234',
};

const hasKubectl = existsSync(which.sync('kubectl', { path: PATH, nothrow: true }) ?? '');
export const testWithKubectl = hasKubectl ? test : test.skip;

/** Returns a function that makes a new folder, which is removed after the file's tests. */
export function scratchFolders(): () => string {
  const root = mkdtempSync(join(tmpdir(), 'kalypso-preview-'));
  afterAll(() => rmSync(root, { recursive: true }));
  return () => mkdtempSync(join(root, 'case-'));
}

/** Previews a folder of branches against a GitOps branch that holds `gitops`. */
export function previewIn(
  cwd: string,
  files: Files,
  options: PreviewOptions = {},
  gitops: Files = {},
) {
  writeFiles(join(cwd, 'plane'), files);
  writeFiles(join(cwd, 'gitops'), gitops);
  return preview('./plane', { source: 'acme/gitops=gitops', ...options }, { cwd, env: ENV });
}

export const located = (findings: readonly Finding[]) =>
  findings.map((one) => `${one.severity} ${one.rule} ${describePlace(one)}`);
