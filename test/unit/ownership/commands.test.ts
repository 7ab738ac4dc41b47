import { expect, test } from '@jest/globals';
import './instant-sleep.js';
import { childrenOf } from './ledger.js';

const { installed, newWorld } = await import('./worlds.js');

test('a second up changes nothing', async () => {
  const world = await installed();
  expect(await world.run({ name: 'up' })).toMatchObject({ exitCode: 0, hasChanged: false });
});

test('destroy --delete-repos leaves nothing behind', async () => {
  const world = await installed();
  const run = await world.run({ name: 'destroy', deletesMore: true });
  expect(run).toMatchObject({ exitCode: 0, kept: [], failed: [] });
  expect(world.ledger.root.children.size).toBe(0);
  expect(world.state.isEmpty).toBe(true);
});

test('rollback undoes a killed up', async () => {
  const world = newWorld({ bringsCluster: true });
  const fault = { how: 'kill after', at: /^create helm_release.scheduler$/ } as const;
  expect((await world.run({ name: 'up', fault })).exitCode).toBe('killed');
  expect(await world.run({ name: 'rollback' })).toMatchObject({ errors: [], exitCode: 0 });
  expect(childrenOf(world.ledger.root, 'repository')).toEqual([]);
  const left = [...(world.cluster()?.item.children ?? [])].map(({ name }) => name);
  expect(left).toEqual(['default', 'kube-system']);
});

test('after a kill that loses state, up takes over what the killed run made', async () => {
  const world = newWorld({ losesStateOnKill: true });
  const fault = { how: 'kill after', at: /^create azurerm_kubernetes_cluster/ } as const;
  await world.run({ name: 'up', fault });
  expect(world.state.addresses.filter(({ type }) => type.startsWith('azurerm'))).toEqual([]);
  expect((await world.run({ name: 'up' })).exitCode).toBe(0);
  await world.run({ name: 'destroy', deletesMore: true });
  expect(world.ledger.root.children.size).toBe(0);
});

test.each(['no', 'nobody'] as const)(
  'destroy changes nothing with the answer %s',
  async (answer) => {
    const world = await installed();
    const run = await world.run({ name: 'destroy', answer });
    expect(run).toMatchObject({ exitCode: 3, hasChanged: false });
  },
);
