/** What the commands decide about members: their tokens, their names, and what they leave behind. */
import { beforeEach, describe, expect, test } from '@jest/globals';
import './instant-sleep.js';
import type { Token } from './github.js';
import type { Cluster } from './kubernetes.js';
import { childrenOf } from './ledger.js';
import { CONTROL_PLANE, entryWith, expectExit, GITOPS, mergeSample } from './support.js';
import { plansChanges, succeed, withEdit } from './support.js';
import type { World } from './world.js';

const { installed } = await import('./worlds.js');

const ADD = 'member add east-1 --env dev,stage --member-context east';
const REPORTS = { contents: 'read', statuses: 'write' } as const;
let world: World;
let east: Cluster;
let sample: string;

const registered = () =>
  childrenOf(world.github.repository(GITOPS), 'variable')
    .map(({ name }) => name)
    .filter((name) => name.includes('MEMBER'));

beforeEach(async () => {
  world = await installed({ bringsCluster: true, settings: { environments: ['dev', 'stage'] } });
  east = world.addContext('east');
});

test("no member gets the scheduler's token, or goes without one of its own", async () => {
  const addWith = (token?: string) =>
    world.cli(ADD, { env: { KALYPSO_MEMBER_TOKEN: token, KALYPSO_SCHEDULER_TOKEN: undefined } });
  const readOnly = world.github.addToken({ permissions: { contents: 'read' } });

  expectExit(await addWith(), 3, 'CREDENTIAL_MISSING');
  expectExit(await addWith(world.env.KALYPSO_SCHEDULER_TOKEN), 3, 'GITHUB_TOKEN_INVALID');
  expect(expectExit(await addWith(readOnly), 3).said).toContain('cannot write commit statuses');
  expect(world.settings.members).toBeUndefined();
  expect(east.find('Namespace', 'flux-system')).toBeUndefined();
});

test('a member token that can push, or cannot read the sample, gets a warning', async () => {
  // The unknown environment ends each run after its checks.
  const warningsWith = async (token: Token) => {
    const env = { KALYPSO_MEMBER_TOKEN: world.github.addToken(token) };
    return (await world.cli(`${ADD} --env qa`, { env })).warned;
  };
  const reading = (...repositories: string[]) =>
    warningsWith({ permissions: REPORTS, repositories });

  expect(await warningsWith({ scopes: ['repo'] })).toEqual(['TOKEN_TOO_BROAD']);
  expect(await reading(GITOPS)).toEqual(['MEMBER_UNHEALTHY']);
  expect(await reading(GITOPS, CONTROL_PLANE)).toEqual([]);
});

describe('with a member that runs the sample', () => {
  beforeEach(async () => {
    await succeed(world, ADD);
    sample = mergeSample(world, 'dev');
  });

  test('its token is refused for the scheduler before anything is written', async () => {
    const env = {
      KALYPSO_SCHEDULER_TOKEN: world.env.KALYPSO_MEMBER_TOKEN,
      KALYPSO_MEMBER_TOKEN: undefined,
    };
    const refused = await world.cli('up --no-members', { env });

    expect(expectExit(refused, 3, 'GITHUB_TOKEN_INVALID').said).toContain(
      'that the member east-1 holds',
    );
    expect((await succeed(world, 'up --no-members')).changed).toBe(false);
  });

  test('its unreadable state does not block a rotation, and gets a warning', async () => {
    world.write('.kalypso/fleet/members/east-1/terraform.tfstate', 'not JSON');
    const env = { KALYPSO_SCHEDULER_TOKEN: world.github.addToken({ scopes: ['repo'] }) };
    const { changed, warned } = await succeed(world, 'up --no-members', { env });

    expect(changed).toBe(true);
    expect(warned).toContain('TOKEN_NOT_COMPARED');
  });

  test('edits that would delete or strand workloads are refused', async () => {
    expectExit(await world.cli(`${ADD} --cluster-type other`), 3, 'DESTROY_REFUSED');
    expectExit(await world.cli('member add east-1 --member-context shared'), 3, 'MEMBER_TAKEN');
    // Another context leads to the same cluster.
    world.ledger.add(world.ledger.root, 'cluster', 'east-again', { frontOf: east.item });
    const twin = await world.cli('member add twin --env dev --member-context east-again');
    expectExit(twin, 3, 'MEMBER_TAKEN');
    const { said } = expectExit(await world.cli('env remove stage'), 3, 'ENVIRONMENT_IN_USE');
    expect(said).toContain('member add east-1 --env dev --yes`');
    expect(await withEdit(world, (file) => delete file.members, 'member list')).toMatchObject({
      warned: ['MEMBER_UNLISTED'],
      members: [{ state: 'ok' }, {}],
    });
  });

  describe('once it is removed', () => {
    beforeEach(async () => void (await succeed(world, 'member remove east-1')));

    test('up rotates its token, which the scheduler may then not have', async () => {
      const { removedMembers } = world.settings;
      const token = world.github.addToken({ permissions: REPORTS });
      const up = (KALYPSO_MEMBER_TOKEN = token) =>
        world.cli('up --member east-1', { env: { KALYPSO_MEMBER_TOKEN } });
      const refused = await up(world.env.KALYPSO_SCHEDULER_TOKEN);
      expect(expectExit(refused, 3).codes).toEqual(['GITHUB_TOKEN_INVALID']);

      const env = { KALYPSO_MEMBER_TOKEN: token };
      expect(await plansChanges(world, '--member east-1', { env })).toBe(true);
      expect(await up()).toMatchObject({ exitCode: 0, changed: true });
      const stored = east
        .all('Secret', 'flux-system')
        .flatMap((one) => one.data.data.password ?? []);
      expect(new Set(stored)).toEqual(new Set([btoa(token)]));
      expect(await up()).toMatchObject({ exitCode: 0, changed: false });
      expect(world.settings.removedMembers).toEqual(removedMembers);

      const shared = await world.cli('up --no-members', {
        env: { KALYPSO_SCHEDULER_TOKEN: token },
      });
      expect(expectExit(shared, 3, 'GITHUB_TOKEN_INVALID').said).toContain(
        'that the member east-1 holds',
      );
      expect(registered()).toEqual([]);
    });

    test('a repository stays for it while its cluster cannot be read', async () => {
      east.item.data.refusesCredentials = true;
      // Nobody confirms it, so this only shows the plan.
      const plan = await world.cli('destroy --delete-repos --delete-workloads');
      expectExit(plan, 3, 'NOT_CONFIRMED');
      expect(plan.shown).toContain(`acme/${GITOPS}: it may be in use by the member east-1`);
    });

    test('a stale file neither brings it back, nor removes it once it has returned', async () => {
      const [entry] = world.settings.removedMembers;
      const expectStale = async (edit: (file: any) => void, line: string) => {
        const refused = await withEdit(world, edit, line);
        expect(expectExit(refused, 3, 'NOT_CONFIRMED').said).toContain('is stale');
      };
      await expectStale((file) => (file.members = [entry]), 'up');
      await succeed(world, ADD);
      await expectStale(
        (file) => (file.removedMembers = [file.members.pop()]),
        'member remove east-1',
      );
    });

    test('its name is refused on another cluster, with a remedy that fits', async () => {
      const moved = await world.cli('member add east-1 --env dev --member-context shared');
      expectExit(moved, 3, 'CLUSTER_CHANGED');
      expect(moved.said).toContain('add --allow-destroy to `member add`');
    });

    test('env remove names the workload that stays on it', async () => {
      const { kept } = await succeed(world, 'env remove dev');
      expect(kept).toEqual(entryWith(`workload ${sample} on east-1`));
    });
  });
});
