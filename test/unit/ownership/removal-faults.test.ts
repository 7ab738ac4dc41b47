import { afterEach, describe, expect, jest, test } from '@jest/globals';
import './instant-sleep.js';
import { child } from './ledger.js';
import { found } from './wire.js';
import type { World } from './world.js';

const { installed } = await import('./worlds.js');
const { MemoryTerraform } = await import('./terraform.js');
const { TerraformFailure } = await import('../../../lib/services/terraform/diagnostics.js');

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

describe("a remedy names the member's stack", () => {
  afterEach(() => void jest.restoreAllMocks());

  test.each(['member remove east', 'rollback --member east', 'destroy --yes'])(
    '%s, when its state is locked',
    async (line) => {
      const world = await withMember();
      world.write('.kalypso/fleet/members/east/.terraform.tfstate.lock.info', '{}');
      const { run } = MemoryTerraform.prototype;
      jest.spyOn(MemoryTerraform.prototype, 'run').mockImplementation(function (this: any, call) {
        if (call.args[1] !== 'rm') return run.call(this, call);
        const summary = 'Error acquiring the state lock\n  ID: 1234';
        throw new TerraformFailure([{ severity: 'error', summary }], call.io.commands);
      });
      const { errors } = await world.cli(line);

      expect(errors).toMatchObject([
        { code: 'STATE_LOCKED', remedy: expect.stringContaining('unlock 1234 --member east`') },
      ]);
    },
  );

  test('member remove, when its context leads to another cluster', async () => {
    const world = await withMember();
    found(child(world.ledger.root, 'cluster', 'east')).data.frontOf = world.addContext('west').item;
    const { errors } = await world.cli('member remove east');

    expect(errors).toMatchObject([
      {
        code: 'CLUSTER_CHANGED',
        remedy: expect.stringContaining('up --allow-destroy --member east`'),
      },
    ]);
  });
});

test('destroy --delete-repos keeps the repositories for a damaged registration', async () => {
  const world = await installed();
  const gitops = found(world.github.repository('fleet-gitops'));
  world.github.create(gitops, 'variable', 'KALYPSO_MEMBER_WEST', { value: 'damaged' });
  const { kept } = await world.cli('destroy --delete-repos --yes');

  expect(child(world.github.repository('fleet-gitops'), 'branch', 'dev')).toBeDefined();
  expect(kept).toContainEqual(expect.stringMatching(/^repository .*in use by the member west/));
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
