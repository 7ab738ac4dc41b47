/** Clusters that a failed run made, that hold others' work, or that are out of reach. */
import { describe, expect, test } from '@jest/globals';
import './instant-sleep.js';
import { childrenOf } from './ledger.js';
import { addObject, CONTROL_PLANE, entryWith, expectExit, fingerprint, GITOPS } from './support.js';
import { mergeSample, refusing, succeed } from './support.js';
import { found } from './wire.js';
import type { World } from './world.js';

const { installed, newWorld } = await import('./worlds.js');

const inAzure = ({ ledger }: World) => childrenOf(ledger.root, 'group').flatMap(fingerprint);

test("an AKS cluster stays for a member's workloads, under any name, until --delete-workloads", async () => {
  const flux = { chartRepository: 'oci://127.0.0.1/charts', notifications: true };
  const world = await installed({ settings: { environments: ['dev'], flux } });
  // Only the cluster itself shows that the context leads to it.
  world.ledger.add(world.ledger.root, 'cluster', 'own', { frontOf: world.cluster()?.item });
  await succeed(world, 'member add here --env dev --member-context own');
  const sample = mergeSample(world, 'dev');
  const replacing = await world.cli('up --allow-destroy --no-members --cluster-name other');
  expect(expectExit(replacing, 3, 'DESTROY_REFUSED').said).toContain(sample);

  const first = await succeed(world, 'destroy --delete-repos --yes');
  expect(world.cluster()).toBeDefined();
  expect(first.kept).toEqual(entryWith('AKS cluster', sample, '--delete-workloads'));
  expect(first.kept).toEqual(entryWith(`repository acme/${CONTROL_PLANE}`, sample));
  expect(first.kept).toEqual(entryWith(`here: workload ${sample}`));
  expect(first.removed).toContain('Helm release kalypso-scheduler');

  addObject(world.cluster(), 'Secret', `${sample}/by-hand`);
  const second = await succeed(world, 'destroy --delete-repos --delete-workloads --yes');
  expect(second.kept).toEqual([]);
  expect(second.said).toContain(`namespace ${sample}, with the AKS cluster`);
  expect(inAzure(world)).toEqual([]);
});

test("a rollback keeps a new cluster while it is out of reach or holds another's namespace", async () => {
  const world = newWorld();
  world.azure.createGroup('fleet-rg-2');
  world.azure.createCluster('fleet-rg-2', 'fleet-cluster');
  const before = inAzure(world);
  expectExit(await world.cli('up', refusing(/github_branch\.this/)), 1, 'GITHUB_DENIED');
  const cluster = found(world.cluster());
  const leftByRollback = async () => {
    const { kept = [], failed = [] } = expectExit(
      await world.cli('rollback'),
      1,
      'REMOVAL_INCOMPLETE',
    );
    expect(world.cluster()?.item).toBe(cluster.item);
    expect([...kept, ...failed]).toEqual(entryWith('fleet-cluster'));
    return [...kept, ...failed];
  };

  cluster.item.data.refusesCredentials = true;
  await leftByRollback();
  cluster.item.data.refusesCredentials = false;

  // It is named like the system's namespaces.
  const billing = addObject(cluster, 'Namespace', 'billing-system');
  expect(await leftByRollback()).toEqual(entryWith('billing-system'));
  expect(cluster.find('Namespace', 'billing-system')).toBe(billing);

  cluster.remove(billing);
  expect((await succeed(world, 'rollback')).shown).toContain('fleet-cluster');
  expect(inAzure(world)).toEqual(before);
});

describe('destroy after two failed runs with different cluster names', () => {
  const NAMES = ['blue', 'green'];

  /** Also returns the tags of the first cluster that a teammate could give another by convention. */
  async function failTwice() {
    const world = newWorld();
    const fault = { how: 'lost reply', at: /^create azurerm_kubernetes_cluster/ } as const;
    for (const name of NAMES) {
      expectExit(await world.cli(`up --cluster-name ${name}`, { fault }), 1);
      found(world.azure.cluster('fleet-rg', name)).data.properties.provisioningState = 'Failed';
    }
    const { tags } = found(world.azure.cluster('fleet-rg', 'blue')).data;
    const shared = Object.entries(tags).filter(([, value]) => value === 'fleet');
    expect(shared).not.toEqual([]);
    return { world, tags: Object.fromEntries(shared) };
  }

  test('lists and deletes both, and no cluster of those names in another group', async () => {
    const { world, tags } = await failTwice();
    const payments = world.azure.createGroup('payments');
    for (const name of NAMES) world.azure.createCluster('payments', name, tags);
    const theirs = fingerprint(payments);
    const { shown, removed } = await succeed(world, 'destroy --yes');

    expect(inAzure(world)).toEqual(theirs);
    for (const name of NAMES) {
      expect(shown).toContain(name);
      expect(removed).toEqual(entryWith('cluster', name));
    }
  });

  test("keeps a teammate's cluster that has taken the place of one", async () => {
    const { world, tags } = await failTwice();
    world.ledger.remove(world.azure.cluster('fleet-rg', 'green'));
    const theirs = fingerprint(world.azure.createCluster('fleet-rg', 'green', tags));
    const { shown, removed } = await succeed(world, 'destroy --yes');

    expect(fingerprint(world.azure.cluster('fleet-rg', 'green'))).toEqual(theirs);
    expect(world.azure.cluster('fleet-rg', 'blue')).toBeUndefined();
    expect(shown).toContain('blue');
    expect(removed).not.toEqual(entryWith('green'));
  });
});

test('up changes nothing where the context has come to mean another cluster', async () => {
  const world = await installed({ bringsCluster: true });
  found(world.cluster()).item.data.frontOf = world.addContext('other').item;
  expect(expectExit(await world.cli('up --yes'), 3).said).toContain('--allow-destroy');
});

test('destroy goes on without a cluster that is gone only with --allow-destroy', async () => {
  const world = await installed({ bringsCluster: true });
  const other = world.addContext('other').item;
  const before = fingerprint(other);
  world.ledger.remove(world.cluster()?.item);
  expect(expectExit(await world.cli('destroy --yes'), 3).said).toContain('--allow-destroy');

  await succeed(world, 'destroy --yes --allow-destroy');
  expect(fingerprint(other)).toEqual(before);
  expect(childrenOf(world.github.repository(GITOPS), 'secret')).toEqual([]);
  expect(world.state.addresses.map(({ type }) => type)).not.toContain('helm_release');
});
