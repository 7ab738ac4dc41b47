/** A registration that cannot be read may be for any environment. */
import { expect, test } from '@jest/globals';
import './ownership/instant-sleep.js';
import { found } from './ownership/wire.js';

const { installed } = await import('./ownership/worlds.js');
const { readMembers } = await import('../../lib/fleet/members/health/index.js');

const DAMAGED = '{"environments":["prod"]}';

test('env remove refuses while a registration is damaged', async () => {
  const world = await installed();
  const gitops = found(world.github.repository('fleet-gitops'));
  world.github.create(gitops, 'variable', 'KALYPSO_MEMBER_WEST', { value: DAMAGED });
  const run = await world.run({ name: 'env remove', environment: 'prod' });

  expect(run).toMatchObject({ exitCode: 3, hasChanged: false });
  expect(JSON.stringify(run.errors)).toContain('gh variable delete KALYPSO_MEMBER_WEST');
});

test('a member with a damaged registration is said to stop promotion', async () => {
  const github: any = {
    actions: {},
    paginate: async () => [{ name: 'KALYPSO_MEMBER_EAST', value: DAMAGED }],
    repos: { listCommits: async () => ({ data: [] }) },
  };
  const config = {
    name: 'kalypso',
    members: [{ name: 'east', environments: ['dev'], clusterType: 'default' }],
    environments: [],
    state: { backend: 'local' },
  };
  const io = { signal: new AbortController().signal, tell: () => undefined };
  const { members } = await readMembers(
    { io } as any,
    { config, folder: '/nowhere' } as any,
    { services: { github } } as any,
    { owner: 'acme', name: 'gitops' },
  );

  expect(members).toMatchObject([
    { state: 'stopped', message: expect.stringContaining('gate fails every commit') },
  ]);
});
