/** What `upgrade` proposes for the registrations of earlier releases. It needs no Terraform. */
import { beforeAll, expect, test } from '@jest/globals';
import { parseAllDocuments } from 'yaml';
import { commitTo, DEPLOYMENT, firstReleaseFolder, install, merge, pullsOf } from './proposals.js';
import { report, sharedLab, succeed, withEdit } from './support.js';

const PLANE = 'lab-user/plane';
const EARLIER = '# Tells the scheduler where a team keeps its Workload.\n';
const lab = sharedLab();

const object = (kind: string, name: string, spec: object) =>
  `${JSON.stringify({ apiVersion: 'scheduler.kalypso.io/v1alpha1', kind, metadata: { name }, spec })}\n`;
const headOf = async (repository: string, branch: string) =>
  (await lab.github('GET', `/repos/${repository}/commits/${branch}`)).body.sha as string;

/** Registers a team's repository, with a target in dev from main and one in prod from stable. */
async function register(name: string, { comment = EARLIER, files = {}, prod = {} } = {}) {
  const repo = `https://github.com/lab-user/${name}`;
  const manifests = (branch: string) => ({ repo, branch, path: './k8s' });
  const deploymentTargets = [
    { name: 'test', environment: 'dev', labels: { tier: 'web' }, manifests: manifests('main') },
    { name: 'live', environment: 'prod', manifests: manifests('stable'), ...prod },
  ];
  const main = { 'kalypso/w.yaml': object('Workload', name, { deploymentTargets }), ...files };
  const k8s = { 'k8s/app.yaml': DEPLOYMENT };
  await lab.setRepository({ name, branches: { main: { ...main, ...k8s }, stable: k8s } });
  const workload = { repo, branch: 'main', path: './kalypso' };
  const registration = object('WorkloadRegistration', name, { workspace: 'retail', workload });
  await commitTo(lab, PLANE, 'main', { [`workloads/${name}.yaml`]: comment + registration });
}

beforeAll(async () => {
  await install(lab, firstReleaseFolder, ['dev', 'prod']);
  await register('shop', { comment: `${EARLIER}# Ask retail before you change this.\n` });
  await register('trusted', { comment: '' });
  await register('twin', { prod: { name: 'test' } });
  await register('away', {
    prod: { manifests: { repo: 'https://git.example.test/a', path: '.' } },
  });
  const settings = 'apiVersion: v1\nkind: ConfigMap\nmetadata: { name: settings }\n';
  await register('busy', { files: { 'kalypso/settings.yaml': settings } });
  const policy = object('SchedulingPolicy', 'retail', {
    deploymentTargetSelector: { workspace: 'retail', labelSelector: {} },
    clusterTypeSelector: { labelSelector: {} },
  });
  for (const branch of ['dev', 'prod'])
    await commitTo(lab, PLANE, branch, { 'scheduling-policies/retail.yaml': policy });
});

const onMain = () => lab.files({ repository: PLANE, branch: 'main' });

test('asks before it proposes workflows that the configured Flux cannot serve', async () => {
  const older = (config: any) => (config.flux = { chartVersion: '2.16.0' });
  expect(await withEdit(lab, older, () => report(lab, 'upgrade'))).toMatchObject({
    errors: ['NOT_CONFIRMED'],
    said: expect.stringContaining('lacks readyExpr'),
  });
});

test('keeps a registration while the template that would ignore its commit is in conflict', async () => {
  const path = 'templates/flux.yaml';
  const original = (await onMain())[path]!;
  await commitTo(lab, PLANE, 'main', { [path]: original.replace(/^ +branch: .*/m, '$& # Ours.') });
  const { pinned, said } = await report(lab, 'upgrade');
  await commitTo(lab, PLANE, 'main', { [path]: original });

  expect(pinned).toEqual([]);
  expect(/^shop stays registered.*/m.exec(said)?.[0]).toMatch(/ignores manifests\.commit/);
});

test('pins each target at the head of its own branch, and says why the others stay', async () => {
  const before = await onMain();
  const { pinned, pullRequests, said } = await report(lab, 'upgrade');
  await merge(lab, 'lab-user/gitops', 'merge');
  await merge(lab, PLANE, 'squash');
  const after = await onMain();

  expect(pinned).toEqual(['shop']);
  expect(after['workloads/shop.yaml']).toContain('\n# Ask retail before you change this.\n');
  expect(after['workloads/shop.yaml']).not.toContain(EARLIER);
  const targets = [...parseAllDocuments(after['workloads/shop.yaml']!)].map((one) => one.toJS());
  const labels = { workload: 'shop', workspace: 'retail' };
  const ownerReferences = [{ kind: 'KeepTarget' }];
  expect(targets).toMatchObject([
    {
      metadata: { name: 'shop-test', labels: { ...labels, tier: 'web' }, ownerReferences },
      spec: { environment: 'dev', manifests: { commit: await headOf('lab-user/shop', 'main') } },
    },
    {
      metadata: { name: 'shop-live', labels, ownerReferences },
      spec: { environment: 'prod', manifests: { commit: await headOf('lab-user/shop', 'stable') } },
    },
  ]);
  for (const name of ['sample', 'trusted', 'twin', 'away', 'busy'])
    expect(after[`workloads/${name}.yaml`]).toBe(before[`workloads/${name}.yaml`]);
  expect(said.match(/^\w+ stays registered.*/gm)).toEqual([
    expect.stringMatching(/^away .*away-live could not be read/),
    expect.stringMatching(/^busy .*ConfigMap settings/),
    expect.stringMatching(/^twin .*a target named twin-test/),
  ]);
  expect(pullRequests.at(-1).note).toMatch(/pods are replaced once.*It pins shop at/);
});

test('a release keeps the owner that protects those targets', async () => {
  await commitTo(lab, 'lab-user/shop', 'main', { 'NEWS.md': 'New' });
  await succeed(lab, 'workload release shop');
  await merge(lab, PLANE, 'squash');
  const text = (await onMain())['workloads/shop.yaml']!;

  expect(text).toContain(await headOf('lab-user/shop', 'main'));
  expect(text.match(/kind: KeepTarget/g)).toHaveLength(2);
});

test('proposes nothing more once that is merged', async () => {
  expect(await report(lab, 'upgrade')).toMatchObject({ pinned: [], pullRequests: [] });
  expect(await pullsOf(lab, PLANE)).toEqual([]);
});
