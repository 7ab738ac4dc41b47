import { expect, test } from '@jest/globals';
import './instant-sleep.js';
import { child } from './ledger.js';
import { found } from './wire.js';
import type { World } from './world.js';

const { installed } = await import('./worlds.js');

const controlPlane = (world: World) => found(world.github.repository('fleet-control-plane'));
const firstLink = (world: World) =>
  found(child(controlPlane(world), 'variable', 'FIRST_ENVIRONMENT'));

/** The run has led the first link past dev, and deleted its declaration. */
async function halfRemoved(): Promise<World> {
  const world = await installed();
  const fault = { how: 'kill after', at: /^DELETE .*dev\.yaml$/ } as const;
  await world.run({ name: 'env remove', environment: 'dev', fault });
  expect(firstLink(world).data.value).toBe('prod');
  return world;
}

test('rollback puts back what a killed run overwrote and deleted', async () => {
  const world = await halfRemoved();
  expect(await world.run({ name: 'rollback' })).toMatchObject({ exitCode: 0, failed: [] });
  expect(firstLink(world).data.value).toBe('dev');
  const main = world.github.resolve(controlPlane(world), 'main');
  expect(main?.tree['.environments/dev.yaml']).toContain('name: "dev"');
  expect(await world.run({ name: 'up' })).toMatchObject({ exitCode: 0, writes: [] });
});

test('rollback leaves a value that the team has set since, and exits 1', async () => {
  const world = await halfRemoved();
  world.ledger.update(firstLink(world), { value: 'canary' });
  expect(await world.run({ name: 'rollback' })).toMatchObject({
    exitCode: 1,
    failed: [expect.stringMatching(/FIRST_ENVIRONMENT .*: someone has changed it since/)],
  });
  expect(firstLink(world).data.value).toBe('canary');
});

test('rollback believes the service and not a lost reply', async () => {
  const world = await halfRemoved();
  const run = await world.run({ name: 'rollback', fault: { how: 'lost reply', at: 0 } });
  expect(run).toMatchObject({ struck: 'lost reply', exitCode: 0 });
});

test.each([
  ['a link', /^DELETE .*NEXT_ENVIRONMENT$/],
  ['a declaration', /^DELETE .*prod\.yaml$/],
  ['a marker', /^DELETE .*control-plane.*KALYPSO_SEEDED_PROD$/],
])('rollback puts back %s whose delete was sent twice', async (_, at) => {
  const world = await installed();
  const fault = { how: 'sent twice', at } as const;
  const outage = /gitops.*KALYPSO_SEEDED_PROD$/;
  const removal = await world.run({ name: 'env remove', environment: 'prod', fault, outage });
  expect(removal).toMatchObject({ struck: 'sent twice', exitCode: 1 });
  expect(await world.run({ name: 'rollback' })).toMatchObject({ exitCode: 0, failed: [] });
  const main = world.github.resolve(controlPlane(world), 'main');
  expect(main?.tree).toHaveProperty(['.environments/prod.yaml']);
  expect(await world.run({ name: 'up' })).toMatchObject({ exitCode: 0, writes: [] });
});

test('rollback puts back a GitHub environment together with the link that it held', async () => {
  const world = await installed();
  const fault = { how: 'kill after', at: /^DELETE .*environments\/dev$/ } as const;
  const removal = await world.run({
    name: 'env remove',
    environment: 'dev',
    deletesMore: true,
    fault,
  });
  expect(removal.struck).toBe('kill after');
  expect(await world.run({ name: 'rollback' })).toMatchObject({ exitCode: 0, failed: [] });
  expect(await world.run({ name: 'up' })).toMatchObject({ exitCode: 0, writes: [] });
});

test('rollback reports a deletion that it cannot undo', async () => {
  const world = await installed();
  await world.run({ name: 'destroy', fault: { how: 'kill after', at: /^DELETE .*\/secrets\// } });
  const { exitCode, failed } = await world.run({ name: 'rollback' });
  expect(exitCode).toBe(1);
  expect(failed).toContainEqual(expect.stringMatching(/^secret .*: the run deleted it/));
});
