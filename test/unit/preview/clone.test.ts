import { readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect } from '@jest/globals';
import which from 'which';
import { preview, type PreviewResult, validate } from '../../../lib/runner.js';
import { commit, gitIn, seedRepositories } from '../../seeded-clone.js';
import { configMap, object, writeFiles } from './plane.js';
import { ENV, located, scratchFolders, testWithKubectl as test } from './support.js';

const scratch = scratchFolders();
const seeded = scratch();
const source = [`acme/gitops=${join(seeded, 'gitops')}`];
beforeAll(() => seedRepositories(seeded, ['dev', 'stage']));

async function clone(...options: string[]) {
  const cwd = scratch();
  const git = gitIn(cwd);
  await git('clone', ...options, `file://${join(seeded, 'origin')}`, '.');
  return {
    cwd,
    git,
    edit: (file: string, from: string, to: string) =>
      writeFileSync(join(cwd, file), readFileSync(join(cwd, file), 'utf8').replace(from, to)),
    run: (more: string[] = [], env = ENV) =>
      preview('.', { source: [...source, ...more] }, { cwd, env }),
  };
}

/** The environments whose files hold `text`. */
const holding = ({ environments }: PreviewResult, text: string) =>
  environments
    .filter(({ files }) => files.some(({ content }) => content?.includes(text)))
    .map(({ name }) => name);

test.each([[[]], [['--bare']], [['--config', 'core.autocrlf=true']]])(
  'a fresh clone %j shows the sample',
  async (options) => {
    const result = await (await clone(...options)).run();
    expect(result).toMatchObject({
      exitCode: 0,
      findings: [],
      environments: [{ verdict: 'ready' }, { verdict: 'ready' }],
    });
    expect(holding(result, 'GREETING: Hello from stage')).toEqual(['stage']);
    expect(result.environments[0]!.sources[1]!.read).toMatch(/^main@/);
  },
);

test('without kubectl the sample is unknown, and the preview says what would show it', async () => {
  const bin = scratch();
  symlinkSync(which.sync('git'), join(bin, 'git'));
  const { findings, environments } = await (await clone()).run([], { ...ENV, PATH: bin });
  expect(findings).toEqual([]);
  expect(environments[0]).toMatchObject({ verdict: 'incomplete', assignments: [] });
  expect(environments[0]!.sources[2]!.unknown).toContain('Install kubectl');
});

test('an edit of main is read as if promoted, and what was pushed is read at the pin', async () => {
  const { git, edit, run } = await clone();
  await git('switch', '--create', 'idea');
  edit('templates/namespace.yaml', 'workspace:', 'team:');
  expect(holding(await run(), 'team:')).toEqual(['dev', 'stage']);
  await git('commit', '--all', '--message', 'Edit');
  expect(holding(await run(), 'team:')).toEqual(['dev', 'stage']);
  await git('update-ref', 'refs/remotes/origin/main', 'HEAD');
  expect(holding(await run(), 'workspace:')).toEqual(['dev', 'stage']);
});

test('a branch stands for the environment that it was cut from', async () => {
  const { git, edit, run } = await clone();
  await git('switch', '--create', 'idea', 'origin/stage');
  edit('configs/default.yaml', 'Hello', 'Welcome');
  expect(holding(await run(), 'Welcome')).toEqual(['stage']);
});

test('a local branch counts, unless origin has gone further', async () => {
  const { cwd, git, run } = await clone();
  await git('switch', 'dev');
  const more = await commit(cwd, 'dev', {
    'more.yaml': JSON.stringify(configMap('more', { MORE: 'x' })),
  });
  await git('switch', 'main');
  expect(holding(await run(), 'MORE')).toEqual(['dev']);
  await git('branch', '--force', 'dev', 'origin/dev');
  await git('update-ref', 'refs/remotes/origin/dev', more);
  expect(holding(await run(), 'MORE')).toEqual(['dev']);
});

test('what --out writes into the clone is not previewed', async () => {
  const { cwd, run } = await clone();
  const before = await run();
  await preview('.', { source, out: 'rendered' }, { cwd, env: ENV });
  expect(
    readFileSync(join(cwd, 'rendered/dev/default/sample-web/namespace.yaml'), 'utf8'),
  ).toContain('Namespace');
  expect(await run()).toEqual(before);
});

test('.gitignore hides no tracked file', async () => {
  const { cwd, run } = await clone('--branch', 'dev');
  await commit(cwd, 'dev', { '.gitignore': '*.yaml', 'tracked.yaml': 'a: 1' });
  writeFiles(cwd, { 'untracked.yaml': 'a: 1' });
  expect(located((await run()).findings)).toEqual(['error not-kubernetes dev:tracked.yaml:1']);
});

test('a branch is missing from a whole clone, and unknown in a shallow one', async () => {
  const whole = await clone();
  whole.edit('workloads/sample.yaml', 'kalypso/sample', 'gone');
  expect(located((await whole.run()).findings)).toEqual([
    'error branch-missing main:workloads/sample.yaml:10',
  ]);
  const { cwd } = await clone('--depth=1');
  expect(await validate('.', {}, { cwd, env: ENV })).toMatchObject({ exitCode: 0, findings: [] });
});

test('a repository that cannot be read is unknown, until a folder stands in for it', async () => {
  const { cwd, run } = await clone();
  const workload = { repo: 'https://github.com/acme/app', branch: 'main', path: '.' };
  writeFiles(cwd, {
    'app.yaml': JSON.stringify(object('WorkloadRegistration', 'app', { workload })),
  });
  const gitops = writeFiles(scratch(), { 'default/app-web/namespace.yaml': 'a: 1\n' });
  const fate = async (...more: string[]) => {
    const { files, verdict } = (await run([`acme/gitops=${gitops}`, ...more])).environments[0]!;
    return [verdict, files[0]!.change, files[0]!.path];
  };
  expect(await fate()).toEqual(['incomplete', 'unknown', 'default/app-web/namespace.yaml']);
  const app = writeFiles(scratch(), { 'README.md': '' });
  expect(await fate(`https://github.com/Acme/app.git=${app}`)).toEqual([
    'ready',
    'delete',
    'default/app-web/namespace.yaml',
  ]);
});

test.each([
  ['op: add', 'op: ad'],
  ['kind: Kustomization', 'kind: Other'],
])("Kustomize's refusal of a changed %s is an error", async (from, to) => {
  const { edit, run } = await clone('--branch', 'kalypso/sample');
  edit('workload/kustomization.yaml', from, to);
  expect(located((await run()).findings)).toEqual([
    'error kustomization kalypso/sample:workload/kustomization.yaml:1',
  ]);
});

test('a checkout that is only behind origin holds no edit', async () => {
  const { cwd, git, edit, run } = await clone('--branch', 'dev');
  const more = await commit(cwd, 'dev', {
    'more.yaml': JSON.stringify(configMap('more', { MORE: 'x' })),
  });
  await git('update-ref', 'refs/remotes/origin/dev', more);
  await git('reset', '--hard', 'HEAD~');
  expect(holding(await run(), 'MORE')).toEqual(['dev']);
  edit('configs/default.yaml', 'Hello', 'Welcome');
  expect(holding(await run(), 'Welcome')).toEqual(['dev']);
});

test('--out never writes beside its folder, or into the control plane itself', async () => {
  const { cwd, edit } = await clone('--branch', 'dev', '--depth=1');
  await expect(preview('.', { out: '.' }, { cwd, env: ENV })).rejects.toThrow(
    'control plane itself',
  );
  edit('gitops-repo.yaml', 'branch: "dev"', 'branch: ../beside');
  await expect(preview('.', { out: 'out' }, { cwd, env: ENV })).rejects.toThrow('outside');
});

test.each([
  ['kalypso/sample', { 'workload/kustomization.yaml': 'x: [' }],
  ['dev', { '.sourceignore': '*.yaml\n' }],
])('a branch cut from %s that shows no objects is still read', async (from, files) => {
  const { cwd, git, run } = await clone('--branch', from);
  await git('switch', '--create', 'idea');
  writeFiles(cwd, files);
  expect((await run()).exitCode).toBe(3);
});

test.each([['# caf\xe9\n'], ['# \x1b[0m\n']])(
  'a file with the bytes %j is refused, as Flux refuses it',
  async (bytes) => {
    const { cwd, run } = await clone('--branch', 'dev');
    writeFiles(cwd, { 'odd.yaml': Buffer.from(`\n${bytes}`, 'latin1') });
    expect(located((await run()).findings)).toEqual(['error invalid-yaml dev:odd.yaml:2']);
  },
);

test('errors in a subfolder of a clone come with a hint at its root', async () => {
  const { cwd } = await clone('--branch', 'dev');
  const { findings } = await validate('./cluster-types', {}, { cwd, env: ENV });
  expect(findings.map(({ message }) => message).join()).toContain(
    `only a part of the clone ${cwd}`,
  );
});

test('a GitOps checkout with CRLF has no changes', async () => {
  const { cwd, run } = await clone();
  const gitops = scratch();
  await gitIn(gitops)('init', '--initial-branch', 'dev');
  const { files } = (await run()).environments[0]!;
  await commit(
    gitops,
    'dev',
    Object.fromEntries(files.map(({ path, content }) => [path, content!.replaceAll('\n', '\r\n')])),
  );
  const { environments } = await preview(
    '.',
    { env: 'dev', source: `acme/gitops=${gitops}` },
    { cwd, env: ENV },
  );
  expect(new Set(environments[0]!.files.map(({ change }) => change))).toEqual(new Set(['none']));
});
