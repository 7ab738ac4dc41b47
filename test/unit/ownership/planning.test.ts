/** Planning writes nothing, and a member is applied only within the plan that was confirmed. */
import { describe, expect, test } from '@jest/globals';
import { registrationName } from '../../../constructs/member-layout.js';
import './instant-sleep.js';
import { child } from './ledger.js';
import { mergeSample } from './support.js';
import { found } from './wire.js';
import type { World } from './world.js';

const { installed, newWorld } = await import('./worlds.js');

const WROTE_NOTHING = { exitCode: 0, writes: [], hasChanged: false };

describe.each(['check', 'plan'])('%s writes nothing', (command) => {
  test('before the first up', async () => {
    expect(await newWorld().cli(command)).toMatchObject(WROTE_NOTHING);
  });

  test('after a killed run, whose resources up would import', async () => {
    const world = newWorld({ bringsCluster: true, losesStateOnKill: true });
    const fault = { how: 'kill after', at: /^create helm_release.scheduler$/ } as const;
    expect((await world.run({ name: 'up', fault })).exitCode).toBe('killed');
    expect(await world.cli(command)).toMatchObject(WROTE_NOTHING);
  });
});

test('plan writes nothing where up would remove an environment and edit the state', async () => {
  const world = await installed({ bringsCluster: true });
  world.listEnvironments(['dev']);
  expect(await world.cli('plan --allow-destroy')).toMatchObject({
    ...WROTE_NOTHING,
    repairs: expect.arrayContaining(['take the environment prod out of state']),
  });
});

describe('a teammate edits a registration while the plan of two members is read', () => {
  const THEIRS = JSON.stringify({ environments: ['prod'], clusterType: 'default' });

  async function withTwoMembers(): Promise<World> {
    const world = await installed({ bringsCluster: true });
    for (const name of ['east', 'west']) {
      world.addContext(name);
      const added = await world.cli(`member add ${name} --env dev --member-context ${name}`);
      expect(added).toMatchObject({ exitCode: 0 });
    }
    return world;
  }

  const registrationOfWest = ({ github }: World) =>
    found(child(github.repository('fleet-gitops'), 'variable', registrationName('west')));
  const editing = (world: World) => () => (registrationOfWest(world).data.value = THEIRS);

  test('the second plan may not overwrite it, and the other member is applied', async () => {
    const world = await withTwoMembers();
    const rotated = world.github.addToken({ permissions: { contents: 'read', statuses: 'write' } });
    const env = { KALYPSO_MEMBER_TOKEN: rotated };
    const run = await world.cli('up', { env, answer: 'yes', atPrompt: editing(world) });

    expect(run.codes).toEqual(['NOT_CONFIRMED']);
    expect(run.said).toMatch(/Member west: This run now needs a change that its plan did not list/);
    expect(run.members).toMatchObject([
      { name: 'east', changed: true, errors: [] },
      { name: 'west', changed: false },
    ]);
    expect(registrationOfWest(world).data.value).toBe(THEIRS);
  });

  test('a member whose confirmed plan was empty is not applied', async () => {
    const world = await withTwoMembers();
    world.edit(({ members }) => members[0].environments.push('prod'));
    const run = await world.cli('up', { answer: 'yes', atPrompt: editing(world) });

    expect(run.members).toMatchObject([
      { name: 'east', changed: true },
      { name: 'west', changed: false },
    ]);
    expect(registrationOfWest(world).data.value).toBe(THEIRS);
  });
});

test.each(['up', 'up --member east'])(
  "%s leaves the manual as it is when it refuses a removed member's new token",
  async (line) => {
    const world = await installed({ bringsCluster: true });
    world.addContext('east');
    await world.cli('member add east --env dev --member-context east');
    mergeSample(world, 'dev');
    await world.cli('member remove east');
    const stale = `${found(world.read('KALYPSO-fleet.md'))}An older line.\n`;
    world.write('KALYPSO-fleet.md', stale);

    const env = { KALYPSO_MEMBER_TOKEN: world.env.KALYPSO_SCHEDULER_TOKEN };
    const refused = { exitCode: 3, codes: ['GITHUB_TOKEN_INVALID'], hasChanged: false };
    expect(await world.cli(line, { env })).toMatchObject(refused);
    expect(await world.cli(line)).toMatchObject({ exitCode: 0, manual: 'KALYPSO-fleet.md' });
    expect(world.read('KALYPSO-fleet.md')).not.toBe(stale);
  },
);
