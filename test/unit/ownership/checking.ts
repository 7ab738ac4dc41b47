/** What the tests of the checks share. They use the lab's stand-ins for GitHub and Azure. */
import { afterAll, expect } from '@jest/globals';
import { stringify } from 'yaml';
import { THEIR_CONTROL_PLANE, THEIR_GITOPS } from '../../e2e/brought.js';
import './instant-sleep.js';
import { expectExit } from './support.js';

const { startStandIns } = await import('./stand-ins.js');

/** One for each test file, whose tests build on each other. */
export const outside: any = await startStandIns();
afterAll(() => outside.stop());

export const NEW = '--create-cluster --create-repos';
export const ON_CONTEXT = '--kube-context lab --create-repos';
export const brought = (controlPlane = THEIR_CONTROL_PLANE, gitops = THEIR_GITOPS) =>
  `--kube-context lab --control-plane-repo ${controlPlane} --gitops-repo ${gitops}`;
export const kalypsoObject = (kind: string, spec: object) =>
  stringify({
    apiVersion: 'scheduler.kalypso.io/v1alpha1',
    kind,
    metadata: { name: 'shop' },
    spec,
  });

export async function succeed(line: string, env = {}) {
  return expectExit(await outside.cli(line, env), 0);
}

/** `up` exits 3 with exactly these codes, and writes nothing. Returns what it said. */
export async function refused(flags: string, codes: string[], env = {}, denied?: RegExp) {
  const run = expectExit(await outside.cli(`up ${flags}`.trim(), env, denied), 3);
  // `said` is the same on both sides, so that a failure shows it.
  expect({ codes: run.codes.toSorted(), requested: run.requested, said: run.said }).toEqual({
    codes: codes.toSorted(),
    requested: [],
    said: run.said,
  });
  return run.said;
}
