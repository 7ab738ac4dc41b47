/** Runs alike on the stand-ins and, with LAB_CONTROLLERS, on Flux itself. */
import { randomUUID } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { beforeAll, expect, test } from '@jest/globals';
import { parse, stringify } from 'yaml';
import { dict, parseTemplate, render, stringMap, struct } from '../../lib/go-template/index.js';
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
import { POD_SECURITY_CASES } from '../pod-security-cases.js';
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
    ConfigData: dict(),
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

/** What the API server answers to a dry run in the tenant's namespace. */
async function answerTo(args: string, input?: object) {
  const flags = `--context east1 --namespace ${TENANT} --dry-run=server`;
  const options = { input: input && stringify(input), reject: false, all: true } as const;
  const { failed, all } = await lab.run(options)('kubectl', `${args} ${flags}`.split(' '));
  return failed ? all : 'admitted';
}

test("a tenant's pods are held to the baseline", async () => {
  for (const [pod, fault] of POD_SECURITY_CASES) {
    const expected = fault ? /violates PodSecurity "baseline/ : /^admitted$/;
    expect(await answerTo('create --filename -', pod)).toMatch(expected);
  }
});

test("a tenant can use neither another namespace's source nor its events", async () => {
  const create = (apiVersion: string, kind: string, spec: object) =>
    answerTo('create --filename -', { apiVersion, kind, metadata: { name: 'more' }, spec });
  const sync = (namespace: string, more = {}) =>
    create('kustomize.toolkit.fluxcd.io/v1', 'Kustomization', {
      ...{ interval: '5m', prune: true, serviceAccountName: 'default', ...more },
      sourceRef: { kind: 'GitRepository', name: ROOT, namespace },
    });
  const alert = (namespace: string) =>
    create('notification.toolkit.fluxcd.io/v1beta3', 'Alert', {
      providerRef: { name: 'more' },
      eventSources: [{ kind: 'Kustomization', name: '*', namespace }],
    });
  for (const object of [sync, alert]) {
    expect(await object(TENANT)).toBe('admitted');
    expect(await object('flux-system')).toMatch(/cannot refer to another namespace/);
  }
  expect(await sync(TENANT, { kubeConfig: { configMapRef: { name: 'elsewhere' } } })).toMatch(
    /configMapRef is not allowed/,
  );
});

test('a claim is deleted by a person, and not by Flux, by Helm or with its owner', async () => {
  const collector = 'system:serviceaccount:kube-system:generic-garbage-collector';
  const helm = `system:serviceaccount:${TENANT}:helm`;
  await lab.run`kubectl --context east1 --namespace ${TENANT} create rolebinding helm
    --clusterrole admin --user ${helm}`;
  const { uid } = (await east().get(APP))!.metadata;
  const deletion = async (user: string | undefined, metadata: object) => {
    const name = `claim-${randomUUID()}`;
    await east().apply({
      apiVersion: 'v1',
      kind: 'PersistentVolumeClaim',
      metadata: { name, namespace: TENANT, ...metadata },
      spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } },
    });
    return answerTo(`delete pvc ${name}${user ? ` --as ${user}` : ''}`);
  };
  const app = { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web', uid };
  const [{ metadata: pod }] = (await east().list(`${NAMESPACES}/${TENANT}/pods`)) as [any];
  const ofPod = { apiVersion: 'v1', kind: 'Pod', name: pod.name, uid: pod.uid };
  const ofRelease = { 'helm.toolkit.fluxcd.io/name': 'db' };
  const refused = /outlives its workload/;

  expect(await deletion(`system:serviceaccount:flux-system:${TENANT}`, {})).toMatch(refused);
  expect(await deletion(helm, { labels: ofRelease })).toMatch(refused);
  const ofOwnSync = { 'kustomize.toolkit.fluxcd.io/namespace': TENANT };
  expect(await deletion(helm, { labels: ofOwnSync })).toMatch(refused);
  expect(await deletion(collector, { ownerReferences: [app] })).toMatch(refused);

  expect(await deletion(undefined, { labels: ofRelease, ownerReferences: [app] })).toBe('admitted');
  expect(await deletion(helm, {})).toBe('admitted');
  expect(await deletion(collector, { ownerReferences: [ofPod] })).toBe('admitted');
  const labels = { 'kalypso-bootstrap/keep': 'false' };
  expect(await deletion(collector, { labels, ownerReferences: [app] })).toBe('admitted');
});

test("a platform service's own sync deletes no namespace that it has made elsewhere", async () => {
  const [installer, stranger] = [TENANT, 'team-a-prod'].map(
    (home) => `system:serviceaccount:${home}:flux`,
  );
  await lab.run`kubectl --context east1 create clusterrolebinding installers
    --clusterrole cluster-admin --user ${installer!} --user ${stranger!}`;
  const deletion = async (user: string, labels?: object) => {
    const name = `made-${randomUUID()}`;
    await east().apply({ apiVersion: 'v1', kind: 'Namespace', metadata: { name, labels } });
    return answerTo(`delete namespace ${name} --as ${user}`);
  };
  const madeBy = (controller: string, home: string) => ({
    [`${controller}.toolkit.fluxcd.io/namespace`]: home,
  });

  for (const controller of ['kustomize', 'helm'])
    expect(await deletion(installer!, madeBy(controller, TENANT))).toMatch(/data outlives/);
  expect(await deletion(installer!)).toBe('admitted');
  expect(await deletion(stranger!, madeBy('kustomize', 'team-a-prod'))).toBe('admitted');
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
