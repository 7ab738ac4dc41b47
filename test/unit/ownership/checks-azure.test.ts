/** What the checks refuse in Azure and in the charts, before anything is written. */
import { gzipSync } from 'node:zlib';
import { expect, test } from '@jest/globals';
import { stringify } from 'yaml';
import { DEFAULTS } from '../../../constructs/defaults.js';
import { NEW, ON_CONTEXT, outside, refused, succeed } from './checking.js';

const aks = (name: string) => `--cluster-name ${name} --resource-group theirs --create-repos`;

/** Returns the variable that has the checks fetch this build of the scheduler's chart. */
function publishScheduler(content: string) {
  const entry = {
    version: DEFAULTS.scheduler.chartVersion,
    digest: 'b'.repeat(64),
    urls: ['chart.tgz'],
  };
  const index = stringify({ entries: { 'kalypso-scheduler': [entry] } });
  const files = { 'index.yaml': index, 'chart.tgz': gzipSync(content) };
  return { KALYPSO_SCHEDULER_CHART_REPOSITORY: outside.serveChart(files) };
}

test.each([
  ['stopped', { state: 'stopped' }, 'CLUSTER_NOT_RUNNING', 'is Stopped'],
  ['automatic', { automatic: true }, 'CLUSTER_UNSUPPORTED', 'AKS Automatic'],
] as const)('a brought cluster that is %s', async (name, setup, code, words) => {
  outside.addAksCluster({ name, resourceGroup: 'theirs', ...setup });
  expect(await refused(aks(name), [code])).toContain(words);
});

test('problems of GitHub, Azure and the charts are reported together', async () => {
  const KALYPSO_FLUX_CHART_REPOSITORY = outside.serveChart({});
  const GITHUB_TOKEN = outside.addToken({ scopes: ['repo'], rateLimitRemaining: 50 });
  const codes = [
    'AZURE_REGION_UNKNOWN',
    'CHART_UNAVAILABLE',
    'GITHUB_OWNER_UNUSABLE',
    'GITHUB_RATE_LIMIT_LOW',
    'GITHUB_TOKEN_SCOPE',
  ];
  await refused(`${NEW} --org lab-orgg --location moonbase`, codes, {
    GITHUB_TOKEN,
    KALYPSO_FLUX_CHART_REPOSITORY,
  });
});

test('a size that is restricted or has no quota, with one that works', async () => {
  outside.setSubscription({ restrictedSizes: ['Standard_DS2_v2'] });
  const offered = /--node-size (\w+)/.exec(await refused(NEW, ['AZURE_SIZE_UNAVAILABLE']))![1];
  expect((await outside.cli(`check ${NEW} --node-size ${offered}`)).exitCode).toBe(0);
  await refused(`${NEW} --node-size ${offered} --node-count 90`, ['AZURE_SIZE_UNAVAILABLE']);
  outside.setSubscription({ restrictedSizes: [] });
});

test('a cluster whose last operation failed still runs', async () => {
  outside.addAksCluster({ name: 'failed', resourceGroup: 'theirs', state: 'failed' });
  expect(await outside.cli(`check ${aks('failed')}`)).toMatchObject({
    exitCode: 0,
    warned: ['CLUSTER_OPERATION_FAILED'],
  });
});

test('a Reader is told which role to ask for', async () => {
  outside.setSubscription({ role: 'Reader' });
  expect(await refused(NEW, ['AZURE_ROLE_INSUFFICIENT'])).toContain('Contributor');
  outside.setSubscription({ role: 'Contributor' });
  await succeed(`check ${NEW}`);
});

test('a quota with no room for the surge node is a warning', async () => {
  outside.setSubscription({ quota: { cores: 4 } });
  const check = () => outside.cli(`check ${NEW} --location eastus --node-count 2`);
  const { warned } = await check();
  outside.setSubscription({ quota: { cores: 6 } });
  const later = await check();
  outside.setSubscription({ quota: {} });
  expect([warned, later.warned]).toEqual([['QUOTA_LOW'], []]);
});

test('a scheduler chart that was published again', async () => {
  const env = publishScheduler('image: scheduler');
  const pin = (chartDigest: string) =>
    outside.world.write('pin.yaml', stringify({ scheduler: { chartDigest } }));
  pin('a'.repeat(64));
  const said = await refused(`${ON_CONTEXT} --config pin.yaml`, ['CHART_UNAVAILABLE'], env);
  pin(/the digest (\w+), not/.exec(said)![1]!);
  await succeed(`check ${ON_CONTEXT} --config pin.yaml`, env);
});

test('a build of the scheduler chart that needs the withdrawn sidecar', async () => {
  const env = publishScheduler('image: gcr.io/kubebuilder/kube-rbac-proxy:v0.13.1');
  expect(await refused(ON_CONTEXT, ['CHART_UNAVAILABLE'], env)).toContain('withdrawn');
});

test('unknown is never taken as absent', async () => {
  const denied = /\/(kalypso-gitops|resourceGroups\/kalypso-rg)$/i;
  await refused(NEW, ['SERVICE_UNAVAILABLE', 'SERVICE_UNAVAILABLE'], {}, denied);
});

test('our tag on something outside state warns that the state is missing', async () => {
  outside.addAksCluster({
    name: 'kalypso-cluster',
    resourceGroup: 'kalypso-rg',
    tags: { 'kalypso-bootstrap': 'kalypso' },
  });
  const result = await outside.cli(`check ${NEW}`);
  expect(result).toMatchObject({
    exitCode: 0,
    warned: ['STATE_MISSING'],
    found: { 'cluster.create': false },
  });
});
