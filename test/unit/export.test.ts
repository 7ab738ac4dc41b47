import * as fs from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, describe, expect, test } from '@jest/globals';
import { stringify } from 'yaml';
import { readFolder } from '../../constructs/templates.js';
import { type ExportOptions, exportStack } from '../../lib/commands/export.js';
import type { Invocation } from '../../lib/base/invocation.js';
import type { KalypsoError } from '../../lib/base/errors.js';
import { compareFolder, MANIFEST, writeFolder } from '../../lib/bootstrap/files/export/folder.js';
import { exportText } from '../../lib/cli/results.js';

const TOKEN = `ghp_${'Planted0'.repeat(4)}`;
const CONFIG = {
  cluster: { kubeContext: 'kind' },
  repositories: { create: true },
  github: { org: 'acme' },
};
const root = fs.mkdtempSync(join(tmpdir(), 'kalypso-export-'));
afterAll(() => fs.rmSync(root, { recursive: true }));
const newFolder = () => fs.mkdtempSync(join(root, 'case-'));

function filesIn(folder: string): Record<string, string> {
  const names = fs.readdirSync(folder, { recursive: true, encoding: 'utf8' }).sort();
  const files = names.filter((name) => fs.statSync(join(folder, name)).isFile());
  return Object.fromEntries(
    files.map((name) => [name, fs.readFileSync(join(folder, name), 'utf8')]),
  );
}

function exportIn(cwd: string, config: object = {}, options: ExportOptions = {}, env = {}) {
  fs.writeFileSync(join(cwd, 'kalypso.yaml'), stringify({ ...CONFIG, ...config }));
  const invocation = { cwd, env, options: { out: 'tf', ...options } } as Invocation;
  const text = exportText(exportStack(invocation), 'tf');
  return { text, files: filesIn(join(cwd, 'tf')) };
}

function refusal(work: () => unknown) {
  try {
    work();
  } catch (error) {
    const { problems, exitCode } = error as KalypsoError;
    return { ...problems[0], exitCode };
  }
  throw new Error('Nothing was refused.');
}

describe('export', () => {
  test.each(['hcl', 'json'] as const)('as %s depends on no folder, machine or secret', (format) => {
    const config = { state: { config: { path: join(root, 'own.tfstate') } } };
    const env = {
      GITHUB_TOKEN: TOKEN,
      KALYPSO_SCHEDULER_TOKEN: TOKEN,
      KUBECONFIG: join(root, 'kubeconfig'),
    };
    const { files } = exportIn(newFolder(), config, { format }, env);
    expect(exportIn(newFolder(), config, { format }).files).toEqual(files);
    const text = JSON.stringify(files);
    for (const banned of [TOKEN, root, `${homedir()}/`, process.cwd(), 'TfToken']) {
      expect(text).not.toContain(banned);
    }
    expect(text).not.toMatch(/\d{4}-\d\d-\d\dT\d\d/);
  });

  test('has a file for each subject, and the starter files as they land', () => {
    const { files } = exportIn(newFolder());
    expect(Object.keys(files).filter((name) => !name.startsWith('modules/'))).toEqual([
      ...['.gitignore', MANIFEST, 'README.md', 'backend.tf', 'cluster.tf', 'control-plane.tf'],
      ...['environments.tf', 'gitops.tf', 'moved.tf', 'outputs.tf', 'providers.tf'],
      ...['scheduler.tf', 'variables.tf', 'versions.tf'],
    ]);
    const workflow = '.github/workflows/ci.yaml';
    expect(files[`modules/seeded-files/templates/control-plane/main/${workflow}`]).toBe(
      readFolder('control-plane/main')[workflow],
    );
    expect(
      files['modules/seeded-files/templates/control-plane/seed/base-repo.yaml.tftpl'],
    ).toContain('${commit}');
    expect(files['backend.tf']).toContain('backend "local" {}');
    expect(files['README.md']).toContain('.kalypso/kalypso/terraform.tfstate');
  });

  test('with --check fails on a stale copy and writes nothing', () => {
    const cwd = newFolder();
    const reviewed = { environments: [{ name: 'dev', reviewers: ['octocat'] }] };
    const { files } = exportIn(cwd, reviewed);
    expect(exportIn(cwd, reviewed, { check: true }).text).toBe('tf is up to date.');
    expect(refusal(() => exportIn(cwd, { environments: ['qa'] }, { check: true }))).toMatchObject({
      code: 'EXPORT_STALE',
      exitCode: 1,
      message: expect.stringMatching(
        /write: .*environments\.tf.*remove: modules\/reviewed-environment/,
      ),
    });
    expect(filesIn(join(cwd, 'tf'))).toEqual(files);
  });

  test('in another format leaves nothing of the first, and all that the team added', () => {
    const cwd = newFolder();
    exportIn(cwd);
    fs.writeFileSync(join(cwd, 'tf/theirs.tf'), '# Theirs');
    const { files } = exportIn(cwd, {}, { format: 'json' });
    expect(Object.keys(files).filter((name) => /^[^/]*\.tf$/.test(name))).toEqual(['theirs.tf']);
    expect(JSON.parse(files['moved.tf.json']!).moved.length).toBeGreaterThan(40);
    expect(JSON.parse(files['providers.tf.json']!).provider.github).toHaveLength(2);
  });

  test("takes the first layout's export away, but not what the team added to it", () => {
    const cwd = newFolder();
    const folder = { path: join(cwd, 'tf'), label: 'tf', installation: 'kalypso' };
    const earlier = new Map(['environment-dev.tf', 'files/gitops_main/a'].map((one) => [one, '#']));
    writeFolder(folder, earlier, compareFolder(folder, earlier));
    fs.mkdirSync(join(cwd, 'tf/modules/theirs'), { recursive: true });
    fs.writeFileSync(join(cwd, 'tf/modules/theirs/main.tf'), '# Theirs');
    const names = Object.keys(exportIn(cwd).files);
    expect(names.filter((name) => earlier.has(name) || name.includes('theirs'))).toEqual([
      'modules/theirs/main.tf',
    ]);
  });

  test('needs a folder', () => {
    expect(refusal(() => exportIn(newFolder(), {}, { out: undefined }))).toMatchObject({
      code: 'USAGE',
      exitCode: 2,
    });
  });
});

describe('the folder', () => {
  function write(path: string, contents: Record<string, string>, installation = 'kalypso') {
    const [folder, files] = [
      { path, label: 'tf', installation },
      new Map(Object.entries(contents)),
    ];
    const difference = compareFolder(folder, files);
    writeFolder(folder, files, difference);
    return difference;
  }

  test('loses stale files and their empty folders, and nothing else', () => {
    const path = newFolder();
    write(path, { 'a.tf': 'a', 'files/gone/x': 'x', 'files/shared/y': 'y' });
    fs.writeFileSync(join(path, 'files/shared/theirs'), 'Theirs');
    write(path, { 'a.tf': 'new' });
    expect(fs.readdirSync(path, { recursive: true }).sort()).toEqual([
      MANIFEST,
      'a.tf',
      'files',
      'files/shared',
      'files/shared/theirs',
    ]);
  });

  test('is stale after an edit or a deletion, but not after a checkout with CRLF', () => {
    const path = newFolder();
    const files = { crlf: 'a\n', edited: 'b\n', deleted: 'c\n' };
    write(path, files);
    fs.writeFileSync(join(path, 'crlf'), 'a\r\n');
    fs.writeFileSync(join(path, 'edited'), 'B\n');
    fs.rmSync(join(path, 'deleted'));
    expect(write(path, files)).toEqual({ written: ['edited', 'deleted'], removed: [] });
  });

  const manifest = (files: string[]) => JSON.stringify({ installation: 'kalypso', files });
  test.each<[string, (path: string) => unknown, string]>([
    ["someone's file", (path) => fs.writeFileSync(join(path, 'README.md'), 'Theirs'), 'README.md'],
    ['a link', (path) => fs.symlinkSync(newFolder(), join(path, 'files')), 'files/x'],
    ['another installation', (path) => write(path, {}, 'qa'), 'holds the installation qa'],
    ['a merge conflict', (path) => fs.writeFileSync(join(path, MANIFEST), '<<<<<<<'), 'damaged'],
    [
      'a list that leads outside',
      (path) => fs.writeFileSync(join(path, MANIFEST), manifest(['../other'])),
      'damaged',
    ],
  ])('with %s is refused and left as it is', (_, arrange, words) => {
    const path = newFolder();
    arrange(path);
    const before = filesIn(path);
    expect(refusal(() => write(path, { 'README.md': 'Ours', 'files/x': 'x' }))).toMatchObject({
      code: 'EXPORT_CONFLICT',
      message: expect.stringContaining(words),
    });
    expect(filesIn(path)).toEqual(before);
  });
});
