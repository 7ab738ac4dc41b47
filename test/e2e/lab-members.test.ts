/** Runs alike on the stand-ins and, with LAB_CONTROLLERS, on Flux itself. */
import { randomUUID } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { beforeAll, expect, test } from '@jest/globals';
import { parse, stringify } from 'yaml';
import { parseTemplate, render, stringMap, struct } from '../../lib/go-template/index.js';
import { eventually } from '../lab/eventually.js';
import {
  DEPLOYMENTS,
  GIT_REPOSITORIES,
  KUSTOMIZATIONS,
  NAMESPACES,
  pathIn,
} from '../lab/kubernetes/client.js';
import { conditionOf } from '../lab/kubernetes/status.js';
import { PROJECT } from '../lab/tools.js';
import { sharedLab } from './support.js';

const RELEASE = 'kalypso-member-east1';
const ROOT = 'kalypso-east1-dev';
const TENANT = 'dev-small-shop-web';
const REPORT = 'kalypso/member/east1/dev';
const APP = pathIn(DEPLOYMENTS, { namespace: TENANT, name: 'web' });

const lab = sharedLab();
const east = () => lab.cluster('east1');
const inFlux = (collection: string, name: string) =>
  pathIn(collection, { namespace: 'flux-system', name });

async function rendered(template: string) {
  const file = join(PROJECT, `templates/control-plane/main/templates/${template}.yaml`);
  const data = struct('scheduler.dataType', {
    Namespace: TENANT,
    Environment: 'dev',
    ClusterType: 'small',
    Workspace: 'team',
    Workload: 'shop',
    DeploymentTargetName: 'shop-web',
    Manifests: stringMap([['repo', 'https://github.com/lab-org/shop']]),
  });
  const { manifests } = parse(await readFile(file, 'utf8')).spec;
  return manifests.map((text: string) => render(parseTemplate(text), data)).join('---\n');
}

const deployment = (tag: string, spec = {}) =>
  stringify({
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { name: 'web' },
    spec: {
      ...spec,
      selector: { matchLabels: { app: 'web' } },
      template: {
        metadata: { labels: { app: 'web' } },
        spec: { containers: [{ name: 'web', image: `lab.invalid/web:${tag}` }] },
      },
    },
  });

/** As `flux reconcile` does, since the real controllers keep their intervals. */
const reconcile = (path: string) =>
  east().patch(path, {
    metadata: { annotations: { 'reconcile.fluxcd.io/requestedAt': randomUUID() } },
  });

async function push(name: string, branch: string, files: Record<string, string | null>) {
  await lab.setRepository({ name: `lab-org/${name}`, branches: { [branch]: files } });
  for (const { metadata } of await east().list(GIT_REPOSITORIES)) {
    await reconcile(pathIn(GIT_REPOSITORIES, metadata));
  }
}

/** The latest status in each context, on the head of the GitOps branch. */
async function reports() {
  const { body } = await lab.github('GET', '/repos/lab-org/gitops/commits/dev/status');
  return Object.fromEntries(
    body.statuses.map((one: any) => [one.context, `${one.state}: ${one.description}`]),
  );
}

const reported = (expected: object) =>
  eventually(async () => expect(await reports()).toEqual(expect.objectContaining({ ...expected })));

const tenantSays = (message: RegExp) =>
  eventually(async () => {
    const sync = await east().get(inFlux(KUSTOMIZATIONS, TENANT));
    expect(conditionOf(sync!, 'Ready')?.message).toMatch(message);
  });

const eventsOf = async (name: string) =>
  (await east().list(`${NAMESPACES}/flux-system/events`))
    .filter(({ involvedObject }) => involvedObject.name === name)
    .map(({ type, reason, message }) => `${type} ${reason}: ${message}`);

const allowReports = (statuses: 'read' | 'write') =>
  lab.changeToken({
    secret: lab.env.KALYPSO_MEMBER_TOKEN,
    permissions: { contents: 'read', statuses },
  });

beforeAll(async () => {
  await lab.run`curl --fail ${lab.env.LAB_URL}/addCluster -d {"name":"east1"}`;
  await push('gitops', 'dev', { 'README.md': '' });
  await push('shop', 'main', { 'web.yaml': deployment('1') });
  allowReports('read');

  const helm = (args: string[], values: object) =>
    lab.run({ input: stringify(values) })`helm install ${args} --values -
      --kube-context east1 --namespace flux-system --create-namespace --wait`;
  const additionalArgs = ['--feature-gates=CancelHealthCheckOnNewRevision=true'];
  await helm(['flux', 'flux2', '--repo', lab.env.KALYPSO_FLUX_CHART_REPOSITORY], {
    kustomizeController: { container: { additionalArgs } },
    helmController: { create: false },
    imageAutomationController: { create: false },
    imageReflectionController: { create: false },
  });
  for (const name of [RELEASE, 'gh-repo-secret']) {
    await east().apply({
      apiVersion: 'v1',
      kind: 'Secret',
      metadata: { name, namespace: 'flux-system' },
      stringData: { username: 'kalypso', password: lab.env.KALYPSO_MEMBER_TOKEN },
    });
  }
  await helm([RELEASE, join(PROJECT, 'templates/modules/member/chart')], {
    member: 'east1',
    environments: ['dev'],
    clusterType: 'small',
    url: 'https://github.com/lab-org/gitops',
    timeoutSeconds: 30,
  });
});

test('an added cluster has objects of its own, and can be behind AKS or a front', async () => {
  const { cluster, clusters } = await lab.snapshot();
  expect(clusters!.east1).toHaveProperty(['Namespace/flux-system']);
  expect(cluster).not.toHaveProperty(['Namespace/flux-system']);
  await expect(lab.addCluster({ name: 'east1' })).rejects.toThrow('already has');

  const context = await lab.startKubernetesFront({ cluster: 'east1' });
  await lab.run`kubectl --context ${context} get namespace flux-system`;
  lab.addAksCluster({ resourceGroup: 'fleet', name: 'aks', cluster: 'east1' });
  const id = Object.keys((await lab.snapshot()).azure).find((id) => id.endsWith('/aks'));
  const { body } = await lab.azure(
    'POST',
    `${id}/listClusterUserCredential?api-version=2025-01-01`,
  );
  expect(parse(atob(body.kubeconfigs[0].value)).clusters[0].cluster.server).toBe(east().url);
});

test('a token that may not write statuses leaves only a warning on the Alert', async () => {
  await eventually(async () =>
    expect(await eventsOf(`${ROOT}.member`)).toContainEqual(
      expect.stringMatching(/^Warning NotificationDispatchFailed: .*create commit status.* 403 /),
    ),
  );
  expect(await reports()).toEqual({});
});

test('a missing folder is reported as a failure', async () => {
  allowReports('write');
  await reconcile(inFlux(KUSTOMIZATIONS, ROOT));
  await reported({ [REPORT]: 'failure: artifact failed' });
});

test('a healthy application is reported as a success, and nothing else is', async () => {
  await push('gitops', 'dev', {
    'small/shop-web/namespace.yaml': await rendered('namespace'),
    'small/shop-web/reconciler.yaml': await rendered('flux'),
  });
  await reported({ [REPORT]: 'success: reconciliation succeeded' });
  expect((await east().get(APP))!.status.availableReplicas).toBe(1);
  const { body } = await lab.github('GET', '/repos/lab-org/gitops/commits/dev/statuses');
  expect(body.map(({ description }: any) => description)).not.toContain('progressing');
});

test('a broken application is reported with its cause, and so is its recovery', async () => {
  await push('shop', 'main', { 'web.yaml': deployment('missing', { progressDeadlineSeconds: 1 }) });
  await tenantSays(
    /^health check failed after \S+: failed early due to stalled resources: \[Deployment\/dev-small-shop-web\/web status: 'Failed'\]$/,
  );
  lab.setHealthTimeout({ seconds: 1 });
  await reconcile(inFlux(KUSTOMIZATIONS, ROOT));
  await reported({
    [REPORT]: 'failure: health check failed',
    [`kalypso/cause/east1/dev: Kustomization/flux-system/${TENANT}`]:
      'failure: health check failed',
  });
  expect(await eventsOf(ROOT)).toContainEqual(
    expect.stringMatching(
      /^Warning HealthCheckFailed: .* timeout waiting for: \[Kustomization\/\S+ status: 'InProgress'\]$/,
    ),
  );
  lab.setHealthTimeout();

  // This version would keep the sync waiting for three minutes, but the fix cancels its check.
  await push('shop', 'main', { 'web.yaml': deployment('missing-too') });
  await eventually(async () => {
    const { spec } = (await east().get(APP))!;
    expect(spec.template.spec.containers[0].image).toMatch(/missing-too$/);
  });
  await tenantSays(/^Reconciliation in progress$/);
  await push('shop', 'main', { 'web.yaml': deployment('2') });
  await tenantSays(/^Applied revision/);
  await reconcile(inFlux(KUSTOMIZATIONS, ROOT));
  await reported({ [REPORT]: 'success: reconciliation succeeded' });
});

test('a tenant can neither bind a cluster role nor have Flux apply with its own rights', async () => {
  const binding = `{ apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding,
    metadata: { name: more }, roleRef: { kind: ClusterRole, name: cluster-admin } }`;
  await push('shop', 'main', { 'more.yaml': binding });
  await tenantSays(
    /^ClusterRoleBinding\/more dry-run failed \(Forbidden\): .* User "system:serviceaccount:flux-system:dev-small-shop-web" cannot patch/,
  );

  const sync = `{ apiVersion: kustomize.toolkit.fluxcd.io/v1,
    kind: Kustomization, metadata: { name: more }, spec: { interval: 5m, prune: true,
    sourceRef: { kind: GitRepository, name: more } } }`;
  await push('shop', 'main', { 'more.yaml': sync });
  await tenantSays(/dry-run failed \(Invalid\): .* spec.serviceAccountName must name an account/);
  await push('shop', 'main', { 'more.yaml': null });
  await tenantSays(/^Applied revision/);
});

test('deleting the root sync keeps the workloads, unlike deleting a pruning sync', async () => {
  const remove = async (name: string) => {
    await east().delete(inFlux(KUSTOMIZATIONS, name));
    await eventually(async () =>
      expect(await east().get(inFlux(KUSTOMIZATIONS, name))).toBeUndefined(),
    );
  };
  await remove(ROOT);
  for (const path of [`${NAMESPACES}/${TENANT}`, inFlux(KUSTOMIZATIONS, TENANT), APP]) {
    expect((await east().get(path))!.metadata).not.toHaveProperty('deletionTimestamp');
  }
  await remove(TENANT);
  expect(await east().get(APP)).toBeUndefined();
});
