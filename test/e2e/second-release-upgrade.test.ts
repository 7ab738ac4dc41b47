/** Runs alike on the stand-ins and, with LAB_CONTROLLERS, on the real scheduler and Flux. */
import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { beforeAll, expect, test } from '@jest/globals';
import { chainOf } from '../lab/chain.js';
import { eventually } from '../lab/eventually.js';
import { givenFolder } from '../lab/lab.js';
import { buildRelease, SECOND_RELEASE, withFirstRelease } from './first-release.js';
import { kubectlOn, membersBecome, SAMPLE } from './members.js';
import { expectNoChangePlanned, INSTALL } from './ownership.js';
import { commitTo, merge } from './proposals.js';
import { report, sharedLab, succeed } from './support.js';

const [SHOP, GATEWAY] = ['dev-default-shop-dev', 'dev-default-gateway-dev'];
const FLUX_TEMPLATE = 'templates/flux.yaml';
const NAMESPACE_TEMPLATE = 'templates/namespace.yaml';

const deployment = (name: string, pod = '') => `{ apiVersion: apps/v1, kind: Deployment,
  metadata: { name: ${name} }, spec: { selector: { matchLabels: { app: ${name} } },
  template: { metadata: { labels: { app: ${name} } },
  spec: { ${pod} containers: [{ name: main, image: nginx }] } } } }`;
const APPLICATION = {
  'k8s/web.yaml': deployment('web'),
  'k8s/agent.yaml': deployment('agent', 'volumes: [{ name: root, hostPath: { path: / } }],'),
  'k8s/claim.yaml': `{ apiVersion: v1, kind: PersistentVolumeClaim, metadata: { name: data },
    spec: { accessModes: [ReadWriteOnce], resources: { requests: { storage: 1Gi } } } }`,
};
/** Kubernetes deletes this one's claim together with it. */
const DATABASE = `{ apiVersion: apps/v1, kind: StatefulSet, metadata: { name: db },
  spec: { selector: { matchLabels: { app: db } },
  persistentVolumeClaimRetentionPolicy: { whenDeleted: Delete },
  template: { metadata: { labels: { app: db } }, spec: { containers: [{ name: main, image: db }] } },
  volumeClaimTemplates: [{ metadata: { name: rows },
  spec: { accessModes: [ReadWriteOnce], resources: { requests: { storage: 1Gi } } } }] } }`;
const CLUSTER_WIDE = {
  'k8s/namespace.yaml': '{ apiVersion: v1, kind: Namespace, metadata: { name: gateway } }',
  'k8s/role.yaml': `{ apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole,
    metadata: { name: gateway } }`,
  'k8s/crd.yaml': `{ apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition,
    metadata: { name: routes.example.com }, spec: { group: example.com, scope: Namespaced,
    names: { kind: Route, plural: routes }, versions: [{ name: v1, served: true, storage: true,
    schema: { openAPIV3Schema: { type: object } } }] } }`,
};

withFirstRelease('a tenant and a platform service that the second release installed', () => {
  const lab = sharedLab();
  const chain = chainOf(lab, 'lab-org');
  const { controlPlane, gitops } = chain;
  const kubectl = kubectlOn(lab, 'lab');
  const onBranch = (branch: string) => lab.files({ repository: controlPlane, branch });
  const pods = async () =>
    (
      await kubectl(
        'get pods --all-namespaces --no-headers --output custom-columns=:metadata.namespace,:metadata.uid',
      )
    )
      .split('\n')
      .filter((line) => line.startsWith('dev-'));

  const headOf = async (name: string): Promise<string> =>
    (await chain.github('GET', `lab-org/${name}/commits/main`)).sha;
  /** What would get another UID if it were deleted, even for a moment. The stand-in makes no targets. */
  const identities = async () => {
    const kinds = `namespaces,deployments,statefulsets${givenFolder('LAB_CONTROLLERS') ? ',deploymenttargets' : ''}`;
    const columns = ':kind,:metadata.namespace,:metadata.name,:metadata.uid';
    const listed = await kubectl(`get ${kinds} -A --no-headers --output custom-columns=${columns}`);
    return listed
      .split('\n')
      .map((line) => line.replace(/ +/g, ' '))
      .filter((line) => / dev[ -]/.test(line));
  };

  /** Waits as a person would who runs `flux reconcile`, since the real Flux keeps its intervals. */
  const soon = (check: () => Promise<unknown>) =>
    eventually(async () => {
      await kubectl(
        `-n flux-system annotate gitrepositories --all --overwrite reconcile.fluxcd.io/requestedAt=${randomUUID()}`,
      );
      await check();
    }, 400);

  /** Pins the head of main in dev, in place of the workflows. */
  async function promote() {
    const { sha } = await chain.github('GET', `${controlPlane}/commits/main`);
    const pinned = (await onBranch('dev'))['base-repo.yaml']!.replace(/[0-9a-f]{40}/, sha);
    await commitTo(lab, controlPlane, 'dev', { 'base-repo.yaml': pinned });
  }

  /** Merges the scheduler's pull request once its files satisfy `check`. */
  const mergeWhen = (check: (files: Record<string, string>) => void) =>
    eventually(async () => {
      const [{ number, head }] = await chain.github('GET', `${gitops}/pulls?base=dev`);
      check(await lab.files({ repository: gitops, branch: head.ref }));
      await chain.merge(number);
    }, 300);

  beforeAll(async () => {
    const cli = join(await buildRelease(SECOND_RELEASE, join(lab.dir, 'released')), 'lib/cli.js');
    const released = (args: string) => lab.run('node', [cli, ...args.split(' ')]);
    if (!givenFolder('LAB_CONTROLLERS')) await lab.enablePullRequests();
    await released(`${INSTALL} --environments dev`);
    await released('member add home --env dev --member-context lab');
    const template = (await onBranch('main'))[FLUX_TEMPLATE]!;
    await commitTo(lab, controlPlane, 'main', {
      [FLUX_TEMPLATE]: template.replace(':= list -}}', ':= list "platform" -}}'),
    });
    await commitTo(lab, 'lab-org/shop', 'main', APPLICATION);
    await commitTo(lab, 'lab-org/gateway', 'main', {
      ...APPLICATION,
      ...CLUSTER_WIDE,
      'k8s/db.yaml': DATABASE,
    });
    for (const [name, workspace] of Object.entries({ shop: 'retail', gateway: 'platform' })) {
      await released(`workload add lab-org/${name} --workspace ${workspace}`);
      await merge(lab, `lab-org/${name}`, 'merge');
      await merge(lab, controlPlane, 'merge');
    }
    await promote();
    await mergeWhen((files) => {
      for (const target of ['sample-web', 'shop-dev', 'gateway-dev'])
        expect(files).toHaveProperty([`default/${target}/reconciler.yaml`]);
      expect(files['default/gateway-dev/reconciler.yaml']).toContain('cluster-admin');
    });
    for (const namespace of [SHOP, GATEWAY]) {
      // The lab has no volumes to bind.
      const bound = '--subresource status --type merge --patch {"status":{"phase":"Bound"}}';
      await soon(() => kubectl(`-n ${namespace} patch pvc data ${bound}`));
      await kubectl(`-n ${namespace} create secret generic by-hand --from-literal only=copy`);
    }
    await membersBecome(lab, [{ state: 'ok' }]);
  }, 1_200_000);

  test('status names each way in which the tenant is not confined', async () => {
    const { exitCode, said } = await report(lab, 'status');

    expect(exitCode).toBe(0);
    expect(said).toMatch(
      /remote bases.*forge a health report.*Pod Security is not enforced.*scheduler's token/s,
    );
  });

  // prettier-ignore
  test.each([
    ['a conflict in flux.yaml', FLUX_TEMPLATE, '"cluster-admin" "admin"', '"cluster-admin" "edit"', [FLUX_TEMPLATE, NAMESPACE_TEMPLATE]],
    ['a label that both have added', NAMESPACE_TEMPLATE, '.DeploymentTargetName }}', '.DeploymentTargetName }}\n          kalypso-bootstrap/keep: "false"', [NAMESPACE_TEMPLATE]],
  ])('upgrade leaves namespace.yaml after %s', async (_, path, from, to, conflicts) => {
    const original = (await onBranch('main'))[path]!;
    await commitTo(lab, controlPlane, 'main', { [path]: original.replace(from, to) });
    const { left } = await report(lab, 'upgrade');
    await commitTo(lab, controlPlane, 'main', { [path]: original });

    expect(left.map((one: any) => one.path)).toEqual(conflicts);
  });

  test('up and upgrade confine and pin both, name what will be refused, and stop neither', async () => {
    const before = await identities();
    await succeed(lab, 'up');
    const { pullRequests, left, pinned } = await report(lab, 'upgrade');
    for (const { number, head } of await chain.github('GET', `${gitops}/pulls`))
      if (head.ref.startsWith('kalypso/')) await chain.merge(number);
    await merge(lab, controlPlane, 'squash');
    await promote();

    // Each pull request is merged as it opens, until the Workloads have been gone for a while.
    const merged: Record<string, string>[] = [];
    let goneSince = Infinity;
    await eventually(async () => {
      for (const { number } of await chain.github('GET', `${gitops}/pulls?base=dev`)) {
        await chain.merge(number);
        merged.push(await lab.files({ repository: gitops, branch: 'dev' }));
      }
      expect(await kubectl('-n dev get workloads --output name')).toMatch(/^\S+\/sample$/);
      goneSince = Math.min(goneSince, Date.now());
      expect(Date.now() - goneSince).toBeGreaterThan(givenFolder('LAB_CONTROLLERS') ? 30_000 : 0);
      for (const name of ['shop', 'gateway'])
        expect(merged.at(-1)?.[`default/${name}-dev/reconciler.yaml`]).toContain(
          await headOf(name),
        );
    }, 300);

    for (const target of ['sample-web', 'shop-dev', 'gateway-dev']) {
      for (const files of merged)
        expect(files).toHaveProperty([`default/${target}/namespace.yaml`]);
      expect(merged.at(-1)![`default/${target}/namespace.yaml`]).toContain('prune: disabled');
    }
    expect({ left, pinned }).toEqual({ left: [], pinned: ['gateway', 'shop'] });
    expect(pullRequests.at(-1).note).toContain('These would be refused: shop-dev in dev.');
    await soon(async () => {
      for (const namespace of [SHOP, GATEWAY])
        expect(await kubectl(`-n ${namespace} get pvc --show-labels`)).toContain('prune=disabled');
      expect(await kubectl('-n flux-system get kustomizations --output yaml')).toContain(
        await headOf('gateway'),
      );
      expect(await report(lab, 'status')).toMatchObject({ exitCode: 0, warnings: [] });
    });
    expect(before.filter((line) => line.startsWith('Deployment '))).toHaveLength(5);
    expect(await identities()).toEqual(before);
    await expectNoChangePlanned(lab);
  });

  test("only the platform service may then mount a node, and none fetches with the scheduler's token", async () => {
    const mount = (namespace: string) =>
      kubectl(
        `-n ${namespace} run probe --image nginx --dry-run=server --overrides {"spec":{"volumes":[{"name":"root","hostPath":{"path":"/"}}]}}`,
      );
    await mount(GATEWAY);
    await expect(mount(SHOP)).rejects.toThrow('violates PodSecurity');

    const sources = JSON.parse(await kubectl('-n flux-system get gitrepositories --output json'));
    const secrets = sources.items
      .filter(({ metadata }: any) => metadata.name.startsWith('dev-default-'))
      .map(({ spec }: any) => spec.secretRef.name);
    expect(secrets).toEqual(Array(3).fill('kalypso-member-home'));
    expect(await kubectl(`-n ${GATEWAY} get configmap platform-config --output yaml`)).not.toMatch(
      /PlatformService/,
    );
  });

  test("deleting a Namespace or a claim from a workload's manifests deletes neither", async () => {
    const gone = { 'k8s/namespace.yaml': null, 'k8s/claim.yaml': null, 'k8s/agent.yaml': null };
    const [path, earlier] = ['workloads/gateway.yaml', await headOf('gateway')];
    await commitTo(lab, 'lab-org/gateway', 'main', gone);
    const version = await headOf('gateway');
    await chain.push({ [path]: (await onBranch('main'))[path]!.replace(earlier, version) });
    await promote();
    await mergeWhen((files) =>
      expect(files['default/gateway-dev/reconciler.yaml']).toContain(version),
    );

    await soon(async () => expect(await kubectl(`-n ${GATEWAY} get pods`)).not.toContain('agent'));
    await expectData(GATEWAY);
  });

  async function expectData(namespace: string) {
    const objects = `namespace/${namespace} pvc/data secret/by-hand${namespace === GATEWAY ? ' pvc/rows-db-0' : ''}`;
    const found = await kubectl(`-n ${namespace} get ${objects} --output yaml`);
    expect(found).not.toContain('deletionTimestamp');
  }

  test('a mistyped policy and a deleted one stop both, as preview says, and keep their data', async () => {
    const policies = await onBranch('dev');
    const fileOf = (name: string) =>
      Object.keys(policies).find((path) => path.endsWith(`policies/${name}.yaml`))!;
    await commitTo(lab, controlPlane, 'dev', {
      [fileOf('shop')]: policies[fileOf('shop')]!.replace('workload: shop', 'workload: shoq'),
      [fileOf('gateway')]: null,
    });
    const { stdout } = await succeed(lab, 'preview');
    await mergeWhen((files) => expect(Object.keys(files).join()).not.toMatch(/shop|gateway/));

    for (const target of ['shop-dev', 'gateway-dev'])
      expect(stdout.replaceAll('\n', ' ')).toContain(
        `${target} stops on the default clusters of dev. Its namespace and volume claims stay.`,
      );
    await soon(async () => {
      expect(await pods()).toEqual([expect.stringContaining(SAMPLE)]);
      expect(await kubectl('-n flux-system get kustomizations')).not.toMatch(
        /default-(shop|gateway)/,
      );
    });
    await expectData(SHOP);
    await expectData(GATEWAY);
    expect(await kubectl('get clusterroles,clusterrolebindings')).not.toContain('gateway');
    expect(await kubectl('get crd routes.example.com --output yaml')).not.toContain(
      'deletionTimestamp',
    );
  });

  test('status lists what is left, with a command that deletes it', async () => {
    await membersBecome(lab, [{ state: 'ok' }]);
    const { exitCode, warnings, said } = await report(lab, 'status');

    expect({ exitCode, warnings }).toEqual({
      exitCode: 0,
      warnings: Array(2).fill('NAMESPACE_LEFT'),
    });
    const [, command] = new RegExp(`${SHOP} is left .* 1 volume claim\\. .*?\`(.*?)\``).exec(said)!;
    await lab.run('sh', ['-c', command!]);
    expect(await kubectl('get namespaces,serviceaccounts --all-namespaces')).not.toContain(SHOP);
    await expectData(GATEWAY);
  });

  test('the last workload of a cluster type stops too', async () => {
    await commitTo(lab, controlPlane, 'dev', { 'scheduling-policies/sample.yaml': null });
    await mergeWhen((files) => expect(Object.keys(files).join()).not.toContain('sample'));

    await soon(async () => expect(await pods()).toEqual([]));
    await membersBecome(lab, [{ state: 'ok' }]);
  });
});
