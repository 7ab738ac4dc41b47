import { afterEach, beforeAll, describe, expect, test } from '@jest/globals';
import { eventually } from '../lab/eventually.js';
import type { Lab } from '../lab/lab.js';
import { mergeProposal, SAMPLE } from './members.js';
import {
  attempt,
  entryWith,
  expectExit,
  expectNoChangePlanned,
  failOnGitHub,
  killDuring,
  namespaceUid,
} from './ownership.js';
import {
  freshLabs,
  resourcesInState,
  sharedLab,
  succeed,
  writeConfig,
  writesDuring,
} from './support.js';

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
  const lab = sharedLab();
  const cluster = () => clusterIn(lab, 'kalypso-rg', 'kalypso-cluster');
  const reaches = (state: string) =>
    eventually(async () => expect((await cluster())?.properties.provisioningState).toBe(state));

  // Only the cluster itself shows that the context lab leads to it.
  beforeAll(() => writeConfig(lab, { flux: { notifications: true } }));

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

  test("stays for a member's workloads, under any name, until --delete-workloads", async () => {
    await lab.enablePullRequests();
    await succeed(lab, 'member add here --env dev --member-context lab');
    await mergeProposal(
      lab,
      'lab-user/kalypso-gitops',
      'dev',
      'default/sample-web/reconciler.yaml',
    );
    await eventually(() => lab.run`kubectl --namespace ${SAMPLE} get deployment sample`, 120);
    const replacing = await attempt(lab, 'up --allow-destroy --no-members --cluster-name other');
    expectExit(replacing, 3, 'DESTROY_REFUSED');
    expect(replacing.said).toContain(SAMPLE);
    const first = await attempt(lab, 'destroy --delete-repos --yes');

    expectExit(first, 0);
    expect(await cluster()).toBeDefined();
    expect(first.kept).toEqual(entryWith('AKS cluster', SAMPLE, '--delete-workloads'));
    expect(first.kept).toEqual(entryWith('repository lab-user/kalypso-control-plane', SAMPLE));
    expect(first.kept).toEqual(entryWith(`here: workload ${SAMPLE}`));
    expect(first.removed).toContain('Helm release kalypso-scheduler');

    await lab.run`kubectl --namespace ${SAMPLE} create secret generic by-hand --from-literal=a=b`;
    const second = await attempt(lab, 'destroy --delete-repos --delete-workloads --yes');

    expect(second).toMatchObject({ exitCode: 0, kept: [] });
    expect(second.announced).toContain(`namespace ${SAMPLE}, with the AKS cluster`);
    expect((await lab.snapshot()).azure).toEqual({});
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
