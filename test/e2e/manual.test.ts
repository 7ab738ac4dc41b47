import { beforeAll, describe, expect, test } from '@jest/globals';
import { stringify } from 'yaml';
import { eventually } from '../lab/eventually.js';
import { commandsUnder, paste } from './pages.js';
import { ON_CONTEXT, readWorkFile, report, sharedLab, succeed } from './support.js';

const GITOPS = 'lab-user/kalypso-gitops';
const NAMESPACE = 'dev-default-sample-web';

/** What the scheduler would propose. The stand-in schedules nothing. */
const PROPOSAL = [
  { apiVersion: 'v1', kind: 'Namespace', metadata: { name: NAMESPACE } },
  {
    ...{ apiVersion: 'source.toolkit.fluxcd.io/v1', kind: 'GitRepository' },
    metadata: { name: NAMESPACE, namespace: 'flux-system' },
    spec: {
      interval: '1m',
      url: 'https://github.com/lab-user/kalypso-control-plane',
      ref: { branch: 'kalypso/sample' },
      secretRef: { name: 'gh-repo-secret' },
    },
  },
  {
    ...{ apiVersion: 'kustomize.toolkit.fluxcd.io/v1', kind: 'Kustomization' },
    metadata: { name: NAMESPACE, namespace: 'flux-system' },
    spec: {
      interval: '1m',
      sourceRef: { kind: 'GitRepository', name: NAMESPACE },
      path: './manifests',
      targetNamespace: NAMESPACE,
      prune: true,
    },
  },
];

describe('a running installation', () => {
  const lab = sharedLab();
  const kubectl = (args: string) => lab.run('kubectl', args.split(' '));

  const follow = async (heading: string) =>
    paste(lab, commandsUnder(await readWorkFile(lab, 'KALYPSO.md'), heading));

  beforeAll(async () => {
    const expiresAt = new Date(Date.now() + 5 * 86_400_000).toISOString();
    await succeed(lab, `up ${ON_CONTEXT}`, {
      env: { KALYPSO_SCHEDULER_TOKEN: lab.addToken({ scopes: ['repo'], expiresAt }) },
    });
  });

  test('status links the pull request, and warns of a token near expiry', async () => {
    const { sha } = (await lab.github('GET', `/repos/${GITOPS}/git/ref/heads/dev`)).body.object;
    await lab.github('POST', `/repos/${GITOPS}/git/refs`, { ref: 'refs/heads/deployment/1', sha });
    const manifests = PROPOSAL.map((one) => stringify(one)).join('---\n');
    // The scheduler gives every cluster type a folder, also one that runs nothing.
    const proposed = { 'arc/README.md': '', 'default/sample-web/reconciler.yaml': manifests };
    const branches = { 'deployment/1': proposed };
    await lab.setRepository({
      name: GITOPS,
      branches,
      pullRequests: [{ base: 'dev', head: 'deployment/1' }],
    });

    const status = await report(lab, 'status');
    expect(status).toMatchObject({ exitCode: 0, healthy: true, warnings: ['TOKEN_EXPIRES'] });
    expect(status.links.slice(-2)).toMatchObject([
      { id: 'dev:pull-request', url: `https://github.com/${GITOPS}/pull/1` },
      { id: 'dev:gate', state: 'ok', message: expect.stringContaining('not checked') },
    ]);
  });

  test("status names the first broken link, in the controller's words", async () => {
    const policy =
      '/apis/scheduler.kalypso.io/v1alpha1/namespaces/dev/schedulingpolicies/sample/status';
    const failure = {
      type: 'Ready',
      status: 'False',
      reason: 'UpdateFailed',
      message: 'no such template',
      lastTransitionTime: new Date().toISOString(),
    };
    await lab.kubernetes.patch(policy, { status: { conditions: [failure] } });
    expect(await report(lab, 'status')).toMatchObject({
      exitCode: 4,
      said: expect.stringContaining(
        'dev: assignments is not working. SchedulingPolicy sample: no such template',
      ),
    });

    expect(await report(lab, 'up')).toMatchObject({
      exitCode: 0,
      said: expect.stringContaining('dev gets no pull request. SchedulingPolicy sample'),
    });

    await kubectl('--namespace kalypso-system scale deployment --all --replicas 0');
    expect((await report(lab, 'status')).said).toMatch(
      /Scheduler is not working.*scaled to zero.*--replicas 1/,
    );
    await kubectl('--namespace kalypso-system scale deployment --all --replicas 1');
    const { exitCode, links } = await report(lab, 'status --kube-context gone');
    expect([exitCode, links[0]]).toMatchObject([4, { id: 'cluster', state: 'stopped' }]);
    expect(links).toContainEqual(expect.objectContaining({ id: 'dev:gate' }));
  });

  test("the manual's first-workload commands run as they stand", async () => {
    const output = await follow('A first workload');
    expect(output).toMatch(/^first +dev +default .* healthy$/m);
    expect(output).toContain('deployment "sample" successfully rolled out');
  });

  test("the manual's teardown leaves no namespace behind", async () => {
    await follow('Tearing down');
    await eventually(async () => {
      const { cluster } = await lab.snapshot();
      expect(Object.keys(cluster).filter((key) => key.startsWith('Namespace/'))).toEqual([
        'Namespace/default',
      ]);
    });
  });
});
