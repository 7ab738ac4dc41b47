import { describe, expect, test } from '@jest/globals';
import './instant-sleep.js';
import { child } from './ledger.js';
import { found } from './wire.js';
import type { World } from './world.js';

const { installed } = await import('./worlds.js');

const FAILED_PUSH = { fault: { how: 'refusal', at: /push state/ } } as const;
const names = (entries: any[] = []) => entries.map((one) => one.name ?? one);

async function withMember(): Promise<World> {
  const world = await installed();
  world.addContext('east');
  const added = await world.cli('member add east --env dev --member-context east --yes');
  expect(added.codes).toEqual([]);
  return world;
}

test("env remove waits for the scheduler, though a repository has the release's name", async () => {
  const repositories = { create: true, gitops: 'kalypso-scheduler' };
  const world = await installed({ settings: { repositories } });
  const cluster = found(world.cluster());
  // Without Flux the Environment stays, and the scheduler would make its syncs again.
  found(cluster.find('Deployment', 'kustomize-controller', 'flux-system')).data.spec.replicas = 0;
  const run = await world.cli('env remove prod --yes');

  expect(run.exitCode).toBe(1);
  expect(run.failed).toContain(
    'Flux syncs of prod: Flux has not yet taken the environment out of the cluster.',
  );
  expect(cluster.find('Namespace', 'prod')).toBeDefined();
});

describe('the file changes only after the state', () => {
  test('member remove finishes after a failed push', async () => {
    const world = await withMember();
    expect((await world.cli('member remove east', FAILED_PUSH)).exitCode).toBe(1);
    expect(names(world.settings.members)).toEqual(['east']);

    expect(await world.cli('member remove east')).toMatchObject({ exitCode: 0, codes: [] });
    expect(names(world.settings.members)).toEqual([]);
  });

  test('member remove finishes after a kill between the two', async () => {
    const world = await withMember();
    await world.cli('member remove east', { fault: { how: 'kill after', at: /push state/ } });

    expect(await world.cli('member remove east')).toMatchObject({ exitCode: 0, codes: [] });
    expect(names(world.settings.members)).toEqual([]);
  });

  test.each(['refusal', 'lost reply', 'kill after'] as const)(
    'env remove finishes when the push meets a %s',
    async (how) => {
      const world = await installed();
      await world.cli('env remove prod --yes', { fault: { how, at: /push state/ } });
      expect(names(world.settings.environments)).toEqual(['dev', 'prod']);

      expect(await world.cli('env remove prod --yes')).toMatchObject({ exitCode: 0, codes: [] });
      expect(names(world.settings.environments)).toEqual(['dev']);
      expect(world.state.addresses.filter(({ environment }) => environment === 'prod')).toEqual([]);
    },
  );
});

describe('members that the token may not list are unknown', () => {
  async function withoutVariables() {
    const world = await installed();
    const permissions = { contents: 'write', pull_requests: 'write', issues: 'write' } as const;
    return { world, env: { GITHUB_TOKEN: world.github.addToken({ permissions }) } };
  }

  test('env remove changes nothing', async () => {
    const { world, env } = await withoutVariables();
    const run = await world.cli('env remove prod --yes', { env });

    expect(run).toMatchObject({ exitCode: 3, codes: ['ENVIRONMENT_IN_USE'], hasChanged: false });
  });

  test('destroy --delete-repos keeps the repositories', async () => {
    const { world, env } = await withoutVariables();
    const { kept } = await world.cli('destroy --delete-repos --yes', { env });

    expect(child(world.github.repository('fleet-gitops'), 'branch', 'dev')).toBeDefined();
    expect(kept).toContainEqual(expect.stringMatching(/^repository .*may not list the members/));
  });
});
