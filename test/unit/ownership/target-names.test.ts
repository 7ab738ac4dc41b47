import { expect, test } from '@jest/globals';
import { ADDRESS } from '../../../constructs/terraform/state-addresses.js';
import type { CheckContext } from '../../../lib/bootstrap/preflight/context.js';
import { State } from '../../../lib/services/terraform/state.js';
import './instant-sleep.js';
import type { Cluster } from './kubernetes.js';
import { recordOf, stateFile } from './state-file.js';
import { addRootSync, addTarget } from './targets.js';
import { found } from './wire.js';

const { installed } = await import('./worlds.js');
const { checkTargetNames } = await import('../../../lib/fleet/members/checks/names.js');
const { runCheck } = await import('../../../lib/bootstrap/preflight/check.js');

const SHOP = 'dev-default-shop';
const GITOPS = { owner: 'acme', name: 'fleet-gitops' };
const WEST = { name: 'west', environments: ['prod', 'dev'], clusterType: 'default' };

/** The problems of attaching west. `east` says where this installation once had a member of that name. */
async function problemsWith(
  prepare: (cluster: Cluster) => void,
  east?: 'here' | 'elsewhere' | 'reported',
): Promise<string[]> {
  const world = await installed({ bringsCluster: true });
  const cluster = found(world.cluster());
  prepare(cluster);
  const { uid } = found(cluster.find('Namespace', 'kube-system')).data.metadata;
  const identity = recordOf({ uid: east === 'here' ? uid : 'another' });
  const hasState = east === 'here' || east === 'elsewhere';
  const stateOf = async () =>
    new State(hasState ? stateFile([[ADDRESS.clusterIdentity, identity]]) : {});
  if (east === 'reported') {
    const status = { context: 'kalypso/member/east/dev', state: 'failure' };
    world.ledger.add(found(world.github.repository(GITOPS.name)), 'status', 'east', status);
  }
  return world.inspect(async (live) => {
    const context = { state: new State(), services: live.services } as CheckContext;
    const kubernetes = found(await live.kubernetes());
    const result = await runCheck(checkTargetNames(context, WEST, kubernetes, GITOPS, stateOf));
    return result.problems.map(({ code, message }) => `${code} ${message}`);
  });
}

const taken = (words: string) => [expect.stringMatching(new RegExp(`^MEMBER_TAKEN .*${words}`))];

test.each<[string, (cluster: Cluster) => void]>([
  ["another installation's member", (one) => addRootSync(one, 'kalypso-east-dev')],
  ['a hand-made sync that has applied nothing yet', (one) => addRootSync(one, 'by-hand')],
  [
    'a hand-made sync of any folder that has applied a target',
    (one) => {
      addRootSync(one, 'by-hand', { branch: 'main', path: './' }, [SHOP]);
      addTarget(one, { root: 'by-hand' });
    },
  ],
])('the folder is taken by %s', async (_, prepare) => {
  expect(await problemsWith(prepare)).toEqual(taken('already syncs default of dev'));
});

test.each<[string, (cluster: Cluster) => void]>([
  [
    'another environment',
    (one) => {
      addRootSync(one, 'kalypso-east-qa', { branch: 'qa' }, ['qa-default-shop']);
      addTarget(one, { name: 'qa-default-shop', root: 'kalypso-east-qa' });
    },
  ],
  [
    'another cluster type whose name starts alike',
    (one) => {
      const name = 'dev-default-eu-shop';
      addRootSync(one, 'kalypso-east-dev', { path: './default-eu' }, [name]);
      addTarget(one, { name, clusterType: 'default-eu' });
    },
  ],
  ['a folder of that name with no targets', (one) => addRootSync(one, 'apps', {}, ['billing'])],
  ['what a hand-made sync has handed over', (one) => addTarget(one, { root: 'by-hand' })],
])('a cluster can be shared with %s', async (_, prepare) => {
  expect(await problemsWith(prepare)).toEqual([]);
});

test.each([
  ['workload', false, undefined],
  ['namespace', true, undefined],
  ['workload', false, 'elsewhere'],
] as const)(
  'a %s that another installation has left is not taken over',
  async (noun, isRetired, east) => {
    const problems = await problemsWith((one) => addTarget(one, { isRetired }), east);
    expect(problems).toEqual(taken(`${noun} ${SHOP}`));
  },
);

test.each(['here', 'reported'] as const)(
  'what a member of this installation has left is taken over (%s)',
  async (east) => expect(await problemsWith((one) => addTarget(one), east)).toEqual([]),
);
