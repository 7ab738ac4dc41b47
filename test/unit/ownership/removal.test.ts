import { expect, test } from '@jest/globals';
import type { ManagedResource } from '../../../lib/bootstrap/resources/managed-resource.js';
import './instant-sleep.js';
import { child, pathTo } from './ledger.js';
import { act } from './teammate.js';
import { found } from './wire.js';

const { installed, newWorld } = await import('./worlds.js');
const { Removal } = await import('../../../lib/bootstrap/remove/remove.js');

test('one removal works on two clusters and three repositories, each by its own identity', async () => {
  const world = newWorld();
  const namespaces = ['east', 'west'].map((kubeContext): ManagedResource => {
    const manifest = { kind: 'Namespace', metadata: { name: 'apps' } };
    const { uid } = world.addContext(kubeContext).create(manifest, 'node').data.metadata;
    const location = { cluster: { kubeContext, name: '', resourceGroup: '' } };
    return { kind: 'kubernetes_namespace_v1', name: 'apps', location, identity: { id: uid } };
  });
  const repositories = ['one', 'two', 'three'].map((name): ManagedResource => {
    const repository = { owner: 'acme', name, id: world.github.createRepository(name).id };
    return { kind: 'github_repository', name, location: { repository }, identity: {} };
  });
  const secret = { kind: 'Secret', metadata: { name: 'key', namespace: 'apps' } };
  found(world.cluster(namespaces[1]?.location.cluster)).create(secret, 'kubectl-create');
  act(world, 'reuse a repository name', { repository: 'two' });

  const { kept } = await world.inspect(async (live) => {
    const removal = await Removal.plan(live, [...repositories, ...namespaces]);
    await removal.run((_, work) => work());
    return removal.report;
  });
  expect(world.ledger.writes.map(({ item }) => pathTo(item))).toEqual([
    'cluster east > Namespace apps',
    'repository one',
    'repository three',
  ]);
  expect(kept).toEqual([
    'namespace apps: it holds secrets/key',
    expect.stringMatching(/^repository acme\/two: nothing proves/),
  ]);
});

test('a namespace that is filled while the user reads the plan stays', async () => {
  const world = await installed({ bringsCluster: true });
  const atPrompt = (): void => act(world, 'add a Secret');
  const { kept } = await world.run({ name: 'destroy', answer: 'yes', atPrompt });
  expect(kept).toContainEqual(expect.stringMatching(/^namespace dev: it holds secrets\/team-/));
  expect(world.cluster()?.find('Namespace', 'dev')).toBeDefined();
});

test('a branch that the provider adopted is not deleted with its environment', async () => {
  const world = await installed();
  const beforeApply = (): void => {
    if (!child(world.github.repository('fleet-gitops'), 'branch', 'qa'))
      act(world, 'push a new branch', { repository: 'fleet-gitops', environment: 'qa' });
  };
  await world.run({ name: 'env add', environment: 'qa', beforeApply });
  const run = await world.run({ name: 'env remove', environment: 'qa', deletesMore: true });
  expect(run.exitCode).toBe(0);
  const branch = child(world.github.repository('fleet-gitops'), 'branch', 'qa');
  expect(Object.keys(branch?.data.head.tree)).toEqual([
    'README.md',
    '.github/workflows/health-gate.yaml',
    'notes.md',
  ]);
});
