/** `autoMerge` and `soakMinutes`, from `kalypso.yaml` to the variable that the workflows read. */
import { expect, test } from '@jest/globals';
import './instant-sleep.js';
import { child } from './ledger.js';
import { expectExit, GITOPS, plansChanges, push, succeed } from './support.js';
import type { World } from './world.js';

const { installed } = await import('./worlds.js');

const valueOf = ({ github }: World, environment: string) =>
  child(github.repository(GITOPS), 'variable', `KALYPSO_GATE_${environment}`)?.data.value;
const withOptions = (world: World, dev: object, prod: object = {}) =>
  world.edit((settings) => {
    settings.environments = [
      { name: 'dev', ...dev },
      { name: 'prod', ...prod },
    ];
  });

test('the variable follows the settings, and goes with its environment and the installation', async () => {
  const world = await installed({ bringsCluster: true });
  withOptions(world, { autoMerge: 'yes' }, { autoMerge: false, soakMinutes: 0 });
  await succeed(world, 'up --yes');
  expect(valueOf(world, 'DEV')).toBe('{"autoMerge":true,"soakMinutes":0}');
  expect(valueOf(world, 'PROD')).toBeUndefined();

  withOptions(world, {}, { soakMinutes: 30 });
  expect((await world.cli('status')).warned).toContain('GATE_OPTIONS_IGNORED');
  await succeed(world, 'up --yes');
  expect(valueOf(world, 'DEV')).toBeUndefined();
  expect(await world.cli('status')).toMatchObject({
    warned: expect.not.arrayContaining(['GATE_OPTIONS_IGNORED']),
    links: expect.arrayContaining([expect.objectContaining({ message: 'prod soaks for 30 min' })]),
  });

  withOptions(world, { autoMerge: true }, { soakMinutes: 45 });
  await succeed(world, 'up --yes');
  expect(valueOf(world, 'PROD')).toContain('45');
  await succeed(world, 'env remove prod --yes');
  expect(valueOf(world, 'PROD')).toBeUndefined();
  expect(await plansChanges(world)).toBe(false);
  await succeed(world, 'destroy --yes');
  expect(valueOf(world, 'DEV')).toBeUndefined();
});

test.each([
  ['main', 'health-gate', { soakMinutes: 5 }],
  ['dev', 'check-promote', { autoMerge: true }],
])('up warns that an older %s/%s would ignore %j', async (branch, workflow, options) => {
  const world = await installed({ bringsCluster: true });
  push(world, GITOPS, branch, { [`.github/workflows/${workflow}.yaml`]: 'on: push' });
  withOptions(world, options);
  expect((await succeed(world, 'up --yes')).warned).toContain('GATE_OPTIONS_IGNORED');
});

test('a soak of over a day is refused', async () => {
  const world = await installed({ bringsCluster: true });
  withOptions(world, { soakMinutes: 1441 });
  expect(expectExit(await world.cli('up --yes'), 2).said).toContain('from 0 to 1440');
});
