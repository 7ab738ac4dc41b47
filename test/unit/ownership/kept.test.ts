import { gzipSync } from 'node:zlib';
import { describe, expect, test } from '@jest/globals';
import { parseAllDocuments } from 'yaml';
import { KEPT_LABELS } from '../../../constructs/member-layout.js';
import './instant-sleep.js';
import { addRootSync, addTarget, apply, type TargetOptions } from './targets.js';
import { found } from './wire.js';
import type { World, WorldOptions } from './world.js';

const { installed } = await import('./worlds.js');
const { Removal } = await import('../../../lib/bootstrap/remove/remove.js');
const { leftByMember, targetsAfter } =
  await import('../../../lib/fleet/members/remove/left-on-members.js');
const { keptLine } = await import('../../../lib/bootstrap/remove/kept.js');
const { policiesOf } = await import('../../../lib/fleet/members/resources/admission-policies.js');
const { markAsKept, revisionsOf } =
  await import('../../../lib/bootstrap/resources/cluster/helm-records.js');
const { keptWorkloads } = await import('../../../lib/fleet/members/resources/workloads.js');
const { readTargets } = await import('../../../lib/fleet/members/resources/targets.js');

const SHOP = 'dev-default-shop';
const PRUNE = { 'kustomize.toolkit.fluxcd.io/prune': 'disabled' };
const line = (pattern: RegExp) => expect.stringMatching(pattern);

async function withTarget(target?: TargetOptions, options?: WorldOptions) {
  const world = await installed(options);
  const cluster = found(world.cluster());
  addTarget(cluster, target);
  return { world, cluster };
}

function openPullRequest({ github, ledger }: World, ref: string): void {
  const data = { html_url: `https://github.com/acme/fleet-gitops/pull/${ref}`, base: { ref } };
  ledger.add(found(github.repository('fleet-gitops')), 'pull', ref, data);
}

describe('destroy', () => {
  test.each([
    ['workload', {}],
    ['namespace', { isRetired: true }],
  ])('keeps the cluster for a %s, and still removes the scheduler', async (noun, target) => {
    const { world, cluster } = await withTarget(target);
    const { exitCode, kept, removed } = await world.run({ name: 'destroy' });

    expect(exitCode).toBe(0);
    expect(world.cluster()).toBeDefined();
    expect(cluster.find('Namespace', SHOP)).toBeDefined();
    expect(kept).toContainEqual(line(new RegExp(`^AKS cluster .*the ${noun} ${SHOP}`)));
    expect(kept).toContainEqual(line(new RegExp(`^${noun} ${SHOP}: `)));
    expect(removed).toContain('Helm release kalypso-scheduler');
  });

  test('keeps a cluster that gains a workload while the user reads the plan', async () => {
    const world = await installed();
    const atPrompt = (): void => addTarget(found(world.cluster()));
    const { kept } = await world.run({ name: 'destroy', answer: 'yes', atPrompt });

    expect(world.cluster()).toBeDefined();
    expect(kept).toContainEqual(line(/^AKS cluster /));
  });

  test('--delete-workloads names what goes with the cluster, and calls none of it kept', async () => {
    const { world } = await withTarget({ secret: 'gh-repo-secret' });
    const run = await world.run({ name: 'destroy', deleteWorkloads: true, deletesMore: true });

    expect(run).toMatchObject({ exitCode: 0, kept: [] });
    expect(run.removed).toContain(`workload ${SHOP}, with the AKS cluster fleet-cluster`);
    expect(world.cluster()).toBeUndefined();
  });

  test("--delete-workloads keeps a cluster that is another installation's member", async () => {
    const { world, cluster } = await withTarget();
    addRootSync(cluster, 'kalypso-east-dev', {}, [SHOP]);
    const { kept } = await world.run({ name: 'destroy', deleteWorkloads: true });

    expect(world.cluster()).toBeDefined();
    expect(kept).toContainEqual(line(/^AKS cluster .*member east/));
  });

  test('--delete-repos keeps the repository of a workload that stays, and not its token', async () => {
    const url = 'https://github.com/acme/fleet-gitops';
    const { world } = await withTarget({ url }, { bringsCluster: true });
    const { kept, removed } = await world.run({ name: 'destroy', deletesMore: true });

    expect(world.github.repository('fleet-gitops')).toBeDefined();
    expect(world.github.repository('fleet-control-plane')).toBeUndefined();
    expect(kept).toContainEqual(line(/^repository acme\/fleet-gitops: .*dev-default-shop/));
    expect(removed).toContain('secret CONTROL_PLANE_TOKEN in acme/fleet-gitops');
  });

  test('--delete-repos keeps the repositories of a member that it cannot remove', async () => {
    const world = await installed();
    const gitops = found(world.github.repository('fleet-gitops'));
    world.github.create(gitops, 'variable', 'KALYPSO_MEMBER_WEST', { value: '{}' });
    const { kept } = await world.run({ name: 'destroy', deletesMore: true });

    expect(world.github.repository('fleet-gitops')).toBeDefined();
    expect(kept).toContainEqual(line(/^repository acme\/fleet-gitops: .*member west/));
  });

  test('keeps a cluster that cannot be read, for a member that the file lacks', async () => {
    const world = await installed();
    const gitops = found(world.github.repository('fleet-gitops'));
    world.github.create(gitops, 'variable', 'KALYPSO_MEMBER_WEST', { value: '{}' });
    const { kept } = await world.run({ name: 'destroy', outage: /version$/, allowDestroy: true });

    expect(world.cluster()).toBeDefined();
    expect(kept).toContainEqual(line(/^AKS cluster .*may run the workloads of west/));
  });

  test('keeps the scheduler running while a workload fetches with its Secret', async () => {
    const { world, cluster } = await withTarget({ secret: 'gh-repo-secret' });
    const { exitCode, kept } = await world.run({ name: 'destroy', deletesMore: true });

    expect(exitCode).toBe(0);
    expect(world.github.repository('fleet-gitops')).toBeDefined();
    expect(cluster.find('Secret', 'gh-repo-secret', 'flux-system')).toBeDefined();
    expect(kept).toContainEqual(line(/^Helm release kalypso-scheduler: .*dev-default-shop/));
    expect(cluster.all('Deployment', 'kalypso-system')[0]?.data.spec.replicas).toBe(1);
    expect((await world.run({ name: 'up' })).exitCode).toBe(0);
  });

  test("names a source of the team's that loses the scheduler's Secret", async () => {
    const world = await installed({ bringsCluster: true });
    const metadata = { name: 'apps', namespace: 'flux-system' };
    const spec = { url: 'https://github.com/acme/apps', secretRef: { name: 'gh-repo-secret' } };
    found(world.cluster()).create({ kind: 'GitRepository', metadata, spec }, 'kubectl-create');

    const { kept } = await world.run({ name: 'destroy' });
    expect(kept).toContainEqual(line(/^source apps: it needs another Secret/));
  });

  test.each([
    ['kept', 'removed', false],
    ['removed', 'kept', true],
  ] as const)(
    'lists pull requests and ephemeral branches as %s',
    async (listed, other, deletesMore) => {
      const world = await installed();
      const { github } = world;
      github.push(
        found(github.repository('fleet-control-plane')),
        'main',
        '.environments/pr7.yaml',
        '',
      );
      github.createBranch(found(github.repository('fleet-gitops')), 'pr7', 'main');
      openPullRequest(world, 'dev');
      const run = await world.run({ name: 'destroy', deletesMore });

      for (const entry of [line(/^pull request .*pull\/dev/), line(/^branch pr7 in .*gitops/)]) {
        expect(run[listed]).toContainEqual(entry);
        expect(run[other]).not.toContainEqual(entry);
      }
    },
  );
});

test.each([
  ['kept', false],
  ['removed', true],
] as const)('env remove lists only its own pull request, as %s', async (listed, deletesMore) => {
  const world = await installed();
  for (const environment of ['dev', 'prod']) openPullRequest(world, environment);
  const run = await world.run({ name: 'env remove', environment: 'prod', deletesMore });

  const pulls = [...(run.kept ?? []), ...(run.removed ?? [])].filter((one) => /^pull/.test(one));
  expect(pulls).toEqual([line(/pull\/prod/)]);
  expect(run[listed]).toContain(pulls[0]);
});

describe("deleting a member's workloads", () => {
  const deleteWorkloads = (world: World) =>
    world.inspect(async (live) => {
      const resources = [
        ...(await keptWorkloads(live, { name: 'east', environments: ['dev'] })),
        ...(await policiesOf(live, 'kalypso-member-east')),
      ];
      const removal = await Removal.plan(live, resources);
      const all = await readTargets(found(await live.kubernetes()));
      const own = all.filter(({ member }) => member === 'east');
      const targets = await targetsAfter(live, own, removal.going);
      const left = await leftByMember(live, targets, removal, true);
      const planned = removal.changes.map(({ description }) => description);
      await removal.run((_, work) => work());
      expect(removal.report.failed).toEqual([]);
      return { planned, kept: [...removal.report.kept, ...left.map(keptLine)] };
    });

  async function withPolicy(target?: TargetOptions) {
    const { world, cluster } = await withTarget(target);
    const annotations = {
      'meta.helm.sh/release-name': 'kalypso-member-east',
      'meta.helm.sh/release-namespace': 'flux-system',
    };
    const metadata = { name: 'tenants', annotations };
    cluster.create({ kind: 'ValidatingAdmissionPolicy', metadata }, 'helm');
    return { world, cluster };
  }

  const claim = (name: string, more: object) => ({
    kind: 'PersistentVolumeClaim',
    metadata: { name, namespace: SHOP, ...more },
  });

  test('takes what has our keep label, names the claims, and lists CRDs and volumes', async () => {
    const { world, cluster } = await withPolicy();
    apply(cluster, SHOP, claim('data', { labels: KEPT_LABELS }));
    for (const kind of ['CustomResourceDefinition', 'PersistentVolume'])
      apply(cluster, SHOP, { kind, metadata: { name: 'shared', labels: KEPT_LABELS }, spec: {} });
    const { planned, kept } = await deleteWorkloads(world);

    expect(planned).toContain(`volume claim data in ${SHOP}`);
    expect(kept).toEqual([line(/^CRD shared: /), line(/^volume shared: /)]);
    expect(cluster.find('Namespace', SHOP)).toBeUndefined();
    expect(cluster.find('ServiceAccount', SHOP, 'flux-system')).toBeUndefined();
    expect(cluster.all('ValidatingAdmissionPolicy')).toEqual([]);
    expect(cluster.all('PersistentVolume')).toHaveLength(1);
  });

  test.each([
    ["with the team's own label", { labels: PRUNE }],
    ["with the team's own annotation", { labels: KEPT_LABELS, annotations: PRUNE }],
    ['that has left the manifests', { labels: KEPT_LABELS }],
  ])('keeps a claim %s, its namespace and the policy', async (_, more) => {
    const { world, cluster } = await withPolicy();
    apply(cluster, SHOP, claim('precious', more));
    apply(cluster, SHOP, claim('cache', { labels: KEPT_LABELS }));

    expect((await deleteWorkloads(world)).kept).toEqual([
      `namespace ${SHOP}: it holds persistentvolumeclaims/precious`,
      `admission policy tenants: it applies to the namespace ${SHOP}`,
    ]);
    expect(cluster.all('PersistentVolumeClaim').map(({ name }) => name)).toEqual(['precious']);
  });

  test('keeps what a retired workload has left behind', async () => {
    const { world, cluster } = await withPolicy({ isRetired: true });
    apply(cluster, SHOP, claim('data', { labels: KEPT_LABELS }));
    const { planned, kept } = await deleteWorkloads(world);

    expect(planned).toEqual([]);
    expect(kept).toEqual([line(/^admission policy/), line(/^namespace dev-default-shop: /)]);
  });

  test('leaves its source and account to a workload that Flux is told not to prune', async () => {
    const { world, cluster } = await withPolicy();
    found(cluster.find('Kustomization', SHOP, 'flux-system')).data.metadata.annotations = PRUNE;
    const { planned, kept } = await deleteWorkloads(world);

    expect(planned).toEqual([]);
    expect(kept).toContain(`workload ${SHOP}: Flux is told not to prune it`);
  });

  test("takes neither another member's workloads, nor keeps the policy for them", async () => {
    const root = 'kalypso-east-1-dev';
    const { world, cluster } = await withPolicy({ root });
    addRootSync(cluster, root, {}, [SHOP]);

    expect(await deleteWorkloads(world)).toEqual({
      planned: ['admission policy tenants'],
      kept: [],
    });
  });
});

test("a member's policies outlive a release whose chart did not mark them as kept", async () => {
  const world = await installed();
  const cluster = found(world.cluster());
  const documents = ['ValidatingAdmissionPolicy', 'ValidatingAdmissionPolicyBinding', 'Alert'];
  const manifest = documents.map((kind) => `---\nkind: ${kind}\nmetadata:\n  name: a\n`).join('');
  const info = { status: 'deployed', first_deployed: '2026-01-01T00:00:00Z' };
  const release = btoa(gzipSync(JSON.stringify({ info, manifest, chart: {} })).toString('base64'));
  const metadata = { name: 'record', namespace: 'dev', labels: { owner: 'helm', name: 'east' } };
  cluster.create({ kind: 'Secret', metadata, data: { release } }, 'helm');

  const [marked] = await world.inspect(async (live) => {
    const kubernetes = found(await live.kubernetes());
    const read = async () => found((await revisionsOf(kubernetes, 'dev', 'east'))[0]);
    await markAsKept(kubernetes, await read(), /^ValidatingAdmissionPolicy/);
    return (await read()).manifests;
  });
  const kept = { 'helm.sh/resource-policy': 'keep' };
  const annotations = parseAllDocuments(marked ?? '').map((one) => one.toJS().metadata.annotations);
  expect(annotations).toEqual([kept, kept, undefined]);
});

describe('with a configuration file that differs from the state', () => {
  test('up names the pull request that a dropped environment leaves', async () => {
    const world = await installed();
    openPullRequest(world, 'prod');
    world.listEnvironments(['dev']);

    const { exitCode, shown } = await world.run({ name: 'up', allowDestroy: true });

    expect(exitCode).toBe(0);
    expect(shown).toContain('fleet-gitops/pull/prod');
  });

  test('env remove links past no other environment', async () => {
    const world = await installed();
    world.listEnvironments(['dev', 'qa', 'stage', 'prod']);
    await world.run({ name: 'up' });
    world.listEnvironments(['dev', 'qa', 'prod', 'stage']);

    const run = await world.run({ name: 'env remove', environment: 'qa' });

    expect(run).toMatchObject({ exitCode: 3, hasChanged: false });
    expect(run.errors).toMatchObject([{ remedy: expect.stringContaining('stale') }]);
  });
});
