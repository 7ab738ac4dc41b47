/** Ephemeral environments, with their states in a remote backend. */
import { beforeEach, expect, test } from '@jest/globals';
import './instant-sleep.js';
import { addObject, CONTROL_PLANE, entryWith, expectExit, filesOn, GITOPS } from './support.js';
import { headOf, push, succeed, withEdit } from './support.js';
import { act } from './teammate.js';
import type { World } from './world.js';

const { installed } = await import('./worlds.js');

const NOTES = { 'NOTES.md': 'Work in progress\n' };
let world: World;
const find = (kind: string, name: string, home?: string) => world.cluster()?.find(kind, name, home);

beforeEach(async () => {
  const settings = { environments: ['dev'], state: { backend: 'kubernetes' } };
  world = await installed({ bringsCluster: true, settings });
});

test("env remove keeps a namespace that holds the team's objects, and lists them", async () => {
  await succeed(world, 'env add pr7 --ephemeral');
  const objects = Object.entries({
    Secret: 'acme-root-ca-key',
    Role: 'deployer',
    Ingress: 'web',
  }).map(([kind, name]) => addObject(world.cluster(), kind, `pr7/${name}`));
  push(world, CONTROL_PLANE, 'pr70', NOTES);
  const [namespace, theirs] = [find('Namespace', 'pr7'), headOf(world, CONTROL_PLANE, 'pr70')];
  const { kept, shown } = await succeed(world, 'env remove pr7 --ephemeral');

  expect(find('Namespace', 'pr7')).toBe(namespace);
  for (const one of objects) expect(find(one.kind, one.name, 'pr7')).toBe(one);
  expect(headOf(world, CONTROL_PLANE, 'pr7')).toBeUndefined();
  expect(headOf(world, GITOPS, 'pr7')).toBeUndefined();
  expect(headOf(world, CONTROL_PLANE, 'pr70')).toBe(theirs);
  expect(kept).toEqual(entryWith('namespace pr7', 'acme-root-ca-key'));
  expect(shown).toContain(`branch pr7 in acme/${GITOPS}`);
});

test("a live one's name cannot be listed as a lasting environment", async () => {
  await succeed(world, 'env add pr8 --ephemeral');
  const run = await withEdit(world, (file) => file.environments.push('pr8'), 'up --yes');
  expectExit(run, 3, 'ENVIRONMENT_TAKEN');
});

test('env remove keeps a namespace that someone deleted and made again', async () => {
  await succeed(world, 'env add pr8 --ephemeral');
  act(world, 'reuse a namespace name', { namespace: 'pr8' });
  const theirs = find('Namespace', 'pr8');
  const { kept } = await succeed(world, 'env remove pr8 --ephemeral');

  expect(find('Namespace', 'pr8')).toBe(theirs);
  expect(kept).toEqual(entryWith('namespace pr8'));
});

test("env add never takes over someone's branch", async () => {
  push(world, GITOPS, 'pr7', NOTES);
  const run = await world.cli('env add pr7 --ephemeral');
  expect(expectExit(run, 3).codes).toEqual(['ENVIRONMENT_TAKEN']);
});

test.each([CONTROL_PLANE, GITOPS])(
  'with no state, a branch of %s is not called gone',
  async (name) => {
    push(world, name, 'pr20', NOTES);
    expectExit(await world.cli('env remove pr20 --ephemeral'), 3, 'NO_STATE');
  },
);

test('with no state, a declaration is not called gone', async () => {
  const declaration = filesOn(world, CONTROL_PLANE, 'main')['.environments/dev.yaml']!;
  push(world, CONTROL_PLANE, 'main', {
    '.environments/pr22.yaml': declaration.replaceAll('"dev"', '"pr22"'),
  });
  expectExit(await world.cli('env remove pr22 --ephemeral'), 3, 'NO_STATE');
});

test('a broken one is shown, and does not fail status', async () => {
  await succeed(world, 'env add pr1 --ephemeral');
  push(world, CONTROL_PLANE, 'pr1', { 'broken.yaml': 'kind: [' });
  expect((await succeed(world, 'status')).links).toContainEqual(
    expect.objectContaining({ id: 'pr1:sync', state: 'failed' }),
  );
});

test('env add warns of the workloads that the copy will lack', async () => {
  const manifests = { repo: 'https://github.com/lab-org/app' };
  const onlyInDev = {
    apiVersion: 'scheduler.kalypso.io/v1alpha1',
    kind: 'Workload',
    metadata: { name: 'sample' },
    spec: { deploymentTargets: [{ name: 'web', environment: 'dev', manifests }] },
  };
  push(world, CONTROL_PLANE, 'kalypso/sample', {
    'workload/kustomization.yaml': null,
    'workload/sample.yaml': JSON.stringify(onlyInDev),
  });
  const { said } = await world.cli('env add pr1 --ephemeral');
  expect(said).toContain('pr1 will lack these workloads of dev: sample.');
});
