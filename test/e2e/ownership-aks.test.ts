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
} from './ownership.js';
import { resourcesInState, sharedLab, writesDuring } from './support.js';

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

  beforeAll(async () => {
    lab.addAksCluster({ resourceGroup: 'kalypso-rg-2', name: 'kalypso-cluster' });
    azureBefore = (await lab.snapshot()).azure;
    await failOnGitHub(lab, INSTALL, NO_BRANCHES);
    expect(await clusterIn(lab, 'kalypso-rg', 'kalypso-cluster')).toBeDefined();
  });
  afterEach(() => lab.clearFaults());

  test('keeps it when it cannot be reached', async () => {
    const path = '/listCluster(User|Admin)Credential$';
    lab.fault({ service: 'azure', method: 'POST', path, status: 403 });
    const outcome = await attempt(lab, 'rollback');

    expect(await clusterIn(lab, 'kalypso-rg', 'kalypso-cluster')).toBeDefined();
    expectExit(outcome, 1, 'REMOVAL_INCOMPLETE');
    expect([...outcome.kept, ...outcome.failed]).toEqual(entryWith('kalypso-cluster'));
  });

  test('finishes once it is in reach', async () => {
    const outcome = await attempt(lab, 'rollback');

    expect((await lab.snapshot()).azure).toEqual(azureBefore);
    expectExit(outcome, 0);
    expect(outcome.announced).toContain('kalypso-cluster');
  });
});
