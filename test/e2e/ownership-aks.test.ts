import { afterEach, beforeAll, describe, expect, test } from '@jest/globals';
import { eventually } from '../lab/eventually.js';
import type { Lab } from '../lab/lab.js';
import {
  attempt,
  entryWith,
  expectExit,
  expectNoChangePlanned,
  failOnGitHub,
  killDuring,
  namespaceUid,
} from './ownership.js';
import { freshLabs, resourcesInState, sharedLab, writesDuring } from './support.js';

const INSTALL = 'up --create-cluster --create-repos';
/** These tests are about the cluster, and a run that cannot seed its repositories is shorter. */
const NO_BRANCHES = { method: 'POST', path: '/git/refs$' };
const VERSION = '?api-version=2025-02-01';

async function clusterIn(lab: Lab, group: string, name: string) {
  const { azure } = await lab.snapshot();
  return Object.values(azure).find(
    ({ id }) => id.includes(`/${group}/`) && id.endsWith(`/managedClusters/${name}`),
  );
}

describe('a cluster that a killed run made', () => {
  const lab = freshLabs();
  const cluster = () => clusterIn(lab, 'kalypso-rg', 'kalypso-cluster');
  const reaches = (state: string) =>
    eventually(async () => expect((await cluster())?.properties.provisioningState).toBe(state));

  test('is imported and updated in place after a later operation left it Failed', async () => {
    const held = { service: 'azure', method: 'PUT', path: '/managedClusters/' } as const;
    await killDuring(lab, INSTALL, held, cluster);
    await reaches('Succeeded');
    await lab.run`kubectl create namespace shop`;
    const made = (await cluster())!;
    lab.failOperation({ action: 'update' });
    await lab.azure('PUT', made.id + VERSION, made);
    await reaches('Failed');

    const running = attempt(lab, INSTALL);
    const writes = await writesDuring(lab, () => running);

    expect(writes.filter((write) => write.startsWith('DELETE /subscriptions/'))).toEqual([]);
    expectExit(await running, 0);
    expect((await cluster())!.properties.provisioningState).toBe('Succeeded');
    expect(await resourcesInState(lab)).toContainEqual(
      expect.objectContaining({ mode: 'managed', type: 'azurerm_kubernetes_cluster' }),
    );
    await expectNoChangePlanned(lab);
  });
});

describe('rollback of the run that made a cluster', () => {
  const lab = sharedLab();
  let azureBefore: object;

  async function expectClusterKept() {
    const outcome = await attempt(lab, 'rollback');
    expect(await clusterIn(lab, 'kalypso-rg', 'kalypso-cluster')).toBeDefined();
    expectExit(outcome, 1, 'REMOVAL_INCOMPLETE');
    const left = [...outcome.kept, ...outcome.failed];
    expect(left).toEqual(entryWith('kalypso-cluster'));
    return left;
  }

  beforeAll(async () => {
    lab.addAksCluster({ resourceGroup: 'kalypso-rg-2', name: 'kalypso-cluster' });
    azureBefore = (await lab.snapshot()).azure;
    await failOnGitHub(lab, INSTALL, NO_BRANCHES);
    expect(await clusterIn(lab, 'kalypso-rg', 'kalypso-cluster')).toBeDefined();
  });
  afterEach(async () => {
    lab.clearFaults();
    await lab.run`kubectl delete namespace billing-system --ignore-not-found`;
  });

  test('keeps it when it cannot be reached', async () => {
    const path = '/listCluster(User|Admin)Credential$';
    lab.fault({ service: 'azure', method: 'POST', path, status: 403 });
    await expectClusterKept();
  });

  test("keeps it when it holds a namespace that is named like the system's", async () => {
    await lab.run`kubectl create namespace billing-system`;
    expect(await expectClusterKept()).toEqual(entryWith('billing-system'));
    expect(await namespaceUid(lab, 'billing-system')).toBeDefined();
  });

  test('finishes once it is in reach and empty', async () => {
    const outcome = await attempt(lab, 'rollback');

    expect((await lab.snapshot()).azure).toEqual(azureBefore);
    expectExit(outcome, 0);
    expect(outcome.announced).toContain('kalypso-cluster');
  });
});

describe('destroy after two failed runs with different cluster names', () => {
  const lab = freshLabs();
  const NAMES = ['blue', 'green'];

  /** Returns the tags of the first cluster that a teammate could give another by convention. */
  async function failTwice() {
    lab.fault({ service: 'github', status: 403, ...NO_BRANCHES });
    for (const name of NAMES) {
      lab.failOperation();
      expectExit(await attempt(lab, `${INSTALL} --cluster-name ${name}`), 1);
    }
    lab.clearFaults();
    for (const name of NAMES) expect(await clusterIn(lab, 'kalypso-rg', name)).toBeDefined();
    const { tags } = (await clusterIn(lab, 'kalypso-rg', 'blue'))!;
    const shared = Object.entries<string>(tags ?? {}).filter(([, value]) => value === 'kalypso');
    expect(shared).not.toEqual([]);
    return Object.fromEntries(shared);
  }

  test('lists and deletes both, and no cluster of those names in another group', async () => {
    const tags = await failTwice();
    for (const name of NAMES) lab.addAksCluster({ resourceGroup: 'payments', name, tags });
    const theirs = Object.values((await lab.snapshot()).azure).filter(({ id }) =>
      id.includes('/payments'),
    );
    const outcome = await attempt(lab, 'destroy --yes');

    expect(Object.values((await lab.snapshot()).azure)).toEqual(theirs);
    expectExit(outcome, 0);
    for (const name of NAMES) {
      expect(outcome.announced).toContain(name);
      expect(outcome.removed).toEqual(entryWith('cluster', name));
    }
  });

  test("keeps a teammate's cluster that has taken the place of one", async () => {
    const tags = await failTwice();
    await lab.azure('DELETE', (await clusterIn(lab, 'kalypso-rg', 'green'))!.id + VERSION);
    await eventually(async () =>
      expect(await clusterIn(lab, 'kalypso-rg', 'green')).toBeUndefined(),
    );
    lab.addAksCluster({ resourceGroup: 'kalypso-rg', name: 'green', tags });
    const theirs = await clusterIn(lab, 'kalypso-rg', 'green');
    const outcome = await attempt(lab, 'destroy --yes');

    expect(await clusterIn(lab, 'kalypso-rg', 'green')).toEqual(theirs);
    expect(await clusterIn(lab, 'kalypso-rg', 'blue')).toBeUndefined();
    expectExit(outcome, 0);
    expect(outcome.announced).toContain('blue');
    expect(outcome.removed).not.toEqual(entryWith('green'));
  });
});
