import { expect, test } from '@jest/globals';
import './instant-sleep.js';
import { childrenOf } from './ledger.js';
import { found } from './wire.js';
import type { World } from './world.js';

const { installed, newWorld } = await import('./worlds.js');

const namesFor = (name: string) =>
  ['member/east-1', 'passed'].map((one) => `kalypso/${one}/${name}`);
const gitopsOf = (world: World) => found(world.github.repository('fleet-gitops'));
const left = (world: World) =>
  childrenOf(gitopsOf(world), 'branch')
    .map(({ name }) => name)
    .filter((name) => name.split('/').length > 2);
function runGate(world: World, environment: string): void {
  for (const name of namesFor(environment))
    world.github.createBranch(gitopsOf(world), name, environment);
}

test.each([false, true])(
  "env remove deletes its own gate's branches, with --delete-branches %s",
  async (deletesMore) => {
    const world = await installed();
    for (const name of ['dev', 'prod']) runGate(world, name);
    const run = await world.run({ name: 'env remove', environment: 'prod', deletesMore });
    expect([run.exitCode, left(world)]).toEqual([0, namesFor('dev')]);
  },
);

test("one that has someone's commit is kept", async () => {
  const world = await installed();
  runGate(world, 'prod');
  world.github.push(gitopsOf(world), 'kalypso/passed/prod', 'notes.md', 'Mine');
  const { kept } = await world.run({ name: 'env remove', environment: 'prod', deletesMore: true });
  expect(left(world)).toEqual(['kalypso/passed/prod']);
  expect(kept).toContainEqual(expect.stringMatching(/^branch kalypso\/passed\/prod/));
});

test('they keep no repository from a rollback', async () => {
  const world = newWorld({ bringsCluster: true });
  await world.run({ name: 'up', fault: { how: 'refusal', at: /^begin helm_release.scheduler/ } });
  runGate(world, 'dev');
  expect(await world.run({ name: 'rollback' })).toMatchObject({ exitCode: 0, kept: [] });
  expect(childrenOf(world.ledger.root, 'repository')).toEqual([]);
});

test('a rollback of a failed env remove puts them back', async () => {
  const world = await installed();
  runGate(world, 'prod');
  const fault = { how: 'refusal', at: /^DELETE .*gitops\/git\/refs\/heads\/prod$/ } as const;
  await world.run({ name: 'env remove', environment: 'prod', deletesMore: true, fault });
  expect(left(world)).toEqual([]);
  await world.run({ name: 'rollback' });
  expect(left(world).sort()).toEqual(namesFor('prod'));
});
