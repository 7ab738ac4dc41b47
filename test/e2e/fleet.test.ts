/** The tutorial's journey, on the stand-ins or on the real controllers of LAB_CONTROLLERS. */
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { chainOf } from '../lab/chain.js';
import { eventually } from '../lab/eventually.js';
import { givenFolder } from '../lab/lab.js';
import { PROJECT } from '../lab/tools.js';
import { kubectlOn, membersBecome } from './members.js';
import { commandsUnder, paste } from './pages.js';
import { merge } from './proposals.js';
import { report, sharedLab } from './support.js';

const TUTORIAL = readFileSync(join(PROJECT, 'docs/tutorial.md'), 'utf8');
const READER = { OWNER: 'lab-org', FIRST: 'lab', SECOND: 'second' };
const IS_REAL = givenFolder('LAB_CONTROLLERS') !== undefined;
const BINDING = `apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: { name: shop-admin }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin }
subjects: [{ kind: ServiceAccount, name: default, namespace: dev-default-shop-dev }]
`;
const WORKER = `apiVersion: apps/v1
kind: Deployment
metadata: { name: worker }
spec:
  selector: { matchLabels: { app: worker } }
  template:
    metadata: { labels: { app: worker } }
    spec:
      containers:
        - name: worker
          image: nginx:1.28
          env: [{ name: QUEUE, valueFrom: { configMapKeyRef: { name: platform-config, key: QUEUE } } }]
`;
const configWith = (key: string) => ({
  'configs/shop.yaml': `apiVersion: v1
kind: ConfigMap
metadata: { name: shop, labels: { platform-config: "true", workload: shop } }
data: { ${key}: orders }
`,
});

describe('the tutorial', () => {
  let isMerging = true;
  let merging: Promise<void> | undefined;
  // Before the lab stops.
  afterAll(() => stopMerging());
  const lab = sharedLab();
  const chain = chainOf(lab, READER.OWNER);
  const [first, second] = [kubectlOn(lab, READER.FIRST), kubectlOn(lab, READER.SECOND)];
  const printed: string[] = [];

  async function follow(...headings: string[]) {
    const blocks = headings.map((one) => commandsUnder(TUTORIAL, one));
    printed.push(await paste(lab, blocks.join(''), READER));
    return printed.at(-1)!;
  }

  const mergeProposals = () => merge(lab, chain.controlPlane, 'merge');

  /** Waits until main's newest commit has this state in an environment, and returns its description. */
  const awaiting = (environment: string, state: string): Promise<string> =>
    eventually(async () => {
      const { statuses } = await chain.github('GET', `${chain.controlPlane}/commits/main/status`);
      const found = statuses.find(({ context }: any) => context === `kalypso/${environment}`);
      expect(found).toMatchObject({ state });
      return found.description;
    }, 570);

  /** Merges each of the scheduler's pull requests the moment that it opens. */
  async function mergeAtOnce() {
    while (isMerging) {
      for (const { number } of await chain.github('GET', `${chain.gitops}/pulls`))
        await lab.github('PUT', `/repos/${chain.gitops}/pulls/${number}/merge`, {});
      await sleep(250);
    }
  }

  function stopMerging() {
    isMerging = false;
    return merging;
  }

  const imageIn = (environment: string, kubectl: typeof first) =>
    kubectl(
      `--namespace ${environment}-default-shop-${environment} get deployment shop --output jsonpath={..image}`,
    );
  const imageInProd = () => imageIn('prod', second);
  const newest = async () => (await chain.github('GET', `${chain.controlPlane}/commits/main`)).sha;

  beforeAll(async () => {
    await lab.addCluster({ name: READER.SECOND });
    lab.enableWorkflows();
    // The real scheduler names a branch by the second, so two environments could share one.
    if (IS_REAL) lab.fault({ service: 'github', method: 'POST', path: '/pulls$', delayMs: 1000 });
    else await lab.enablePullRequests();
  });

  test('installs, and attaches two clusters', async () => {
    await follow('Install', 'Attach the clusters');

    await membersBecome(lab, [
      { name: 'first', environment: 'dev', state: 'waiting' },
      { name: 'second', environment: 'prod', state: 'waiting' },
    ]);
  });

  test('brings an application to prod with no YAML typed', async () => {
    merging = mergeAtOnce();
    await follow('Make an application', 'Add it');
    await mergeProposals();

    expect(await awaiting('dev', 'success')).toBe('Healthy on 1 member');
    await awaiting('prod', 'success');
    expect(await follow('Promote it')).toMatch(/^shop +(\w{7}) +healthy +\1 +healthy$/m);
    expect((await report(lab, 'member list')).members[1]).toMatchObject({
      name: 'second',
      promotedCommit: await newest(),
    });
    expect(await imageInProd()).toBe('nginx:1.28');
    expect(await first('get namespaces')).not.toContain('prod-default');
  });

  test('stops a broken version in dev, and status names it', async () => {
    const working = await newest();
    if (!IS_REAL) await lab.setHealthTimeout({ seconds: 10 });
    await follow('Release a broken version');
    await mergeProposals();

    expect(await awaiting('dev', 'failure')).toMatch(/first: health check failed: shop at \w{7}/);
    const output = await follow('See it stop');
    expect(output).toContain('workload rollback shop --env dev');
    expect(output).toMatch(/member first is not working.*shop-dev.*nginx:missing.*exit code 4/s);
    await lab.workflowRuns();
    expect(await chain.states(await newest())).toEqual({ dev: 'failure' });
    expect(await chain.pin('prod')).toBe(working);
    expect(await imageInProd()).toBe('nginx:1.28');
  });

  test('rolls it back in dev, and the commit then passes prod without it', async () => {
    await follow('Roll it back');
    await mergeProposals();

    await awaiting('prod', 'success');
    expect([await imageIn('dev', first), await imageInProd()]).toEqual([
      'nginx:1.28',
      'nginx:1.28',
    ]);
    expect(
      await second('--namespace prod-default-shop-prod get replicasets --output yaml'),
    ).not.toContain('nginx:missing');
    const { waiting } = await report(lab, 'workload list');
    expect(waiting.holds.map(({ environment }: any) => environment)).toEqual(['dev', 'prod']);
  });

  test('lets the tagged fix through dev to prod', async () => {
    // The fix also brings a pod that needs configuration, for the next test.
    await chain.push(configWith('QUEUE'));
    writeFileSync(join(lab.dir, 'shop/k8s/worker.yaml'), WORKER);
    await lab.run`git -C shop add k8s`;
    await follow('Fix it');
    await mergeProposals();
    await awaiting('prod', 'success');

    expect(await imageIn('dev', first)).toBe('nginx:1.29');
    expect(await imageInProd()).toBe('nginx:1.29');
    expect(await report(lab, 'status')).toMatchObject({ exitCode: 0, warnings: [] });
  });

  test("stops a broken configuration in dev, while a push to the team's main changes nothing", async () => {
    const working = await newest();
    await lab.setRepository({
      name: 'lab-org/shop',
      branches: { main: { 'k8s/shop.yaml': null, 'k8s/all.yaml': BINDING } },
    });
    await chain.push(configWith('QUEUE_NAME'));

    expect(await awaiting('dev', 'failure')).toMatch(/first: health check failed: shop/);

    expect(await first('--namespace dev-default-shop-dev get pods')).toContain(
      'CreateContainerConfigError',
    );
    expect(await chain.pin('prod')).toBe(working);
    expect(
      await second(
        '--namespace prod-default-shop-prod get configmap platform-config --output yaml',
      ),
    ).toContain('QUEUE: orders');
    expect(await imageIn('dev', first)).toBe('nginx:1.29');
    expect(await imageInProd()).toBe('nginx:1.29');
  });

  test("refuses a tenant's ClusterRoleBinding", async () => {
    await chain.push(configWith('QUEUE'));
    const { warnings, pullRequests } = await report(lab, 'workload release shop');
    expect(warnings).toContain('CONTROL_PLANE_DOUBTFUL');
    await chain.github(
      'PUT',
      `${chain.controlPlane}/pulls/${pullRequests[0].url.split('/').at(-1)}/merge`,
      {},
    );

    await awaiting('dev', 'failure');

    const refused = { state: 'failed', message: expect.stringMatching(/shop-admin.*forbidden/is) };
    await membersBecome(lab, [refused, { state: 'ok' }]);
    for (const kubectl of [first, second])
      expect(await kubectl('get clusterrolebindings')).not.toContain('shop-admin');
  });

  test('cleans up, keeps the application, and has never printed the member token', async () => {
    await stopMerging();
    await follow('Clean up');

    for (const kubectl of [first, second]) {
      await eventually(async () =>
        expect(await kubectl('get namespaces')).not.toMatch(/flux|kalypso|dev|prod/),
      );
    }
    expect(Object.keys((await lab.snapshot()).github)).toEqual(['lab-org/shop']);
    expect(printed.join('')).not.toContain(lab.env.KALYPSO_MEMBER_TOKEN);
  });
});
