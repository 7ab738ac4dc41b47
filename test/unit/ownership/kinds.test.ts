import { describe, expect, test } from '@jest/globals';
import type { LiveInstallation } from '../../../lib/bootstrap/stack/live-installation.js';
import type { ManagedResource } from '../../../lib/bootstrap/resources/managed-resource.js';
import './instant-sleep.js';
import { child } from './ledger.js';
import { act, type Action, type Target } from './teammate.js';
import { found } from './wire.js';
import type { World } from './world.js';

const { installed } = await import('./worlds.js');
const { Removal } = await import('../../../lib/bootstrap/remove/remove.js');
const { withDependents } = await import('../../../lib/bootstrap/remove/dependents.js');
const { markedNamespaces } =
  await import('../../../lib/bootstrap/resources/cluster/namespaces-and-crds.js');
const { KINDS } = await import('../../../lib/bootstrap/resources/kinds.js');

const HOME = 'in acme/fleet-control-plane';
const GITOPS = { repository: 'fleet-gitops' };

async function everything(live: LiveInstallation): Promise<ManagedResource[]> {
  return withDependents(live, [...live.inState, ...(await markedNamespaces(live))]);
}

/** What a removal of everything decides about one resource. A repository would hide its branches. */
function outcomeOf(world: World, description: string, outage?: RegExp) {
  return world.inspect(async (live) => {
    const all = (await everything(live)).filter(
      ({ kind }) => kind !== 'github_repository' || description.startsWith('repository'),
    );
    const { outcomes } = await Removal.plan(live, all);
    return outcomes.get(found(all.find((one) => KINDS.describe(one) === description)));
  }, outage);
}

test('whatever up made and nobody touched is ours, and holds nothing else', async () => {
  const removal = await (
    await installed()
  ).inspect(async (live) => Removal.plan(live, await everything(live)));
  expect(removal.report).toEqual({ removed: [], kept: [], failed: [] });
  expect(new Set([...removal.outcomes.values()].map(({ is }) => is))).toEqual(
    new Set(['to-delete']),
  );
});

describe('a name is no proof', () => {
  test.each<[string, Action, Partial<Target>?]>([
    ['repository acme/fleet-control-plane', 'reuse a repository name'],
    ['repository acme/fleet-control-plane', 'rename a repository'],
    [`variable FIRST_ENVIRONMENT ${HOME}`, 'reuse a repository name'],
    [`branch dev ${HOME}`, 'reuse a branch name'],
    [`file README.md on main ${HOME}`, 'push to main'],
    ['secret CONTROL_PLANE_TOKEN in acme/fleet-gitops', 'set the secret', GITOPS],
    ['label promoted in acme/fleet-gitops', 'make the label', GITOPS],
    ['namespace kalypso-system', 'reuse a namespace name', { namespace: 'kalypso-system' }],
    ['Helm release flux', 'install Flux again'],
    ['AKS cluster fleet-cluster', 'reuse the cluster name'],
    ['resource group fleet-rg', 'reuse the group name'],
  ])("%s is the team's when they %s", async (description, action, target = {}) => {
    const world = await installed();
    act(world, action, target);
    expect((await outcomeOf(world, description))?.is).toBe('theirs');
  });

  test('a namespace that is put back with its mark is still ours', async () => {
    const world = await installed();
    const cluster = found(world.cluster());
    const { labels } = found(cluster.find('Namespace', 'kalypso-system')).data.metadata;
    act(world, 'reuse a namespace name', { namespace: 'kalypso-system' });
    found(cluster.find('Namespace', 'kalypso-system')).data.metadata.labels = labels;
    expect((await outcomeOf(world, 'namespace kalypso-system'))?.is).not.toBe('theirs');
  });

  test("a copy of a namespace's labels under another name is not marked", async () => {
    const world = await installed();
    const cluster = found(world.cluster());
    const { labels } = found(cluster.find('Namespace', 'dev')).data.metadata;
    cluster.create({ kind: 'Namespace', metadata: { name: 'copy', labels } }, 'kubectl-create');
    const marked = (await world.inspect(markedNamespaces)).map(({ name }) => name);
    expect(marked.sort()).toEqual(['dev', 'flux-system', 'kalypso-system', 'prod']);
  });
});

describe("a container stays for the team's content", () => {
  test.each<[string, Action, RegExp]>([
    ['repository acme/fleet-control-plane', 'push to a branch', /branch dev has someone else's/],
    ['repository acme/fleet-control-plane', 'open an issue', /A question/],
    ['repository acme/fleet-control-plane', 'set a variable', /variable TEAM/],
    [`branch dev ${HOME}`, 'push to a branch', /someone else's commits/],
    [`GitHub environment dev ${HOME}`, 'fill a GitHub environment', /DEPLOY_KEY/],
    ['namespace dev', 'add a Secret', /secrets\/team-/],
    ['namespace dev', 'add an Ingress', /ingresses\/team-/],
    ['Helm release flux', 'add a sync', /Flux also syncs team-/],
    ['AKS cluster fleet-cluster', 'add a Secret', /namespaces\/dev/],
    ['resource group fleet-rg', 'add a disk to the group', /data/],
  ])('%s, when they %s', async (description, action, reason) => {
    const world = await installed();
    act(world, action);
    expect(await outcomeOf(world, description)).toEqual({
      is: 'kept',
      reason: expect.stringMatching(reason),
    });
  });
});

test.each([
  ['can_admins_bypass', { can_admins_bypass: false }],
  ['branch_policy', { protection_rules: [{ type: 'branch_policy' }] }],
  ['wait_timer', { protection_rules: [{ type: 'wait_timer', wait_timer: 5 }] }],
  [
    'prevent_self_review',
    { protection_rules: [{ type: 'required_reviewers', prevent_self_review: true }] },
  ],
])("a GitHub environment stays for the team's %s rule", async (rule, settings) => {
  const world = await installed();
  const repository = found(world.github.repository('fleet-control-plane'));
  world.ledger.update(found(child(repository, 'environment', 'dev')), settings);
  expect(await outcomeOf(world, `GitHub environment dev ${HOME}`)).toEqual({
    is: 'kept',
    reason: expect.stringContaining(rule),
  });
});

describe('unknown is not empty', () => {
  test.each([
    ['repository acme/fleet-control-plane', /\/hooks$/],
    [`branch dev ${HOME}`, /\/pulls$/],
    [`GitHub environment dev ${HOME}`, /dev\/secrets$/],
    ['namespace dev', /ingresses$/],
    ['namespace dev', /\/apis\/networking.k8s.io\/v1$/],
    ['AKS cluster fleet-cluster', /GET \/api\/v1\/persistentvolumeclaims$/],
    ['resource group fleet-rg', /\/resources$/],
  ])('%s stays while %s fails', async (description, outage) => {
    expect(await outcomeOf(await installed(), description, outage)).toMatchObject({
      is: 'failed',
      reason: expect.stringContaining('Service Unavailable'),
    });
  });
});
