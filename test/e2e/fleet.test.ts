/** The tutorial's journey, on the stand-ins or on the real controllers of LAB_CONTROLLERS. */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from '@jest/globals';
import { chainOf } from '../lab/chain.js';
import { eventually } from '../lab/eventually.js';
import { givenFolder } from '../lab/lab.js';
import { PROJECT } from '../lab/tools.js';
import { kubectlOn, membersBecome } from './members.js';
import { commandsUnder, paste } from './pages.js';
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

describe('the tutorial', () => {
  const lab = sharedLab();
  const chain = chainOf(lab, READER.OWNER);
  const [first, second] = [kubectlOn(lab, READER.FIRST), kubectlOn(lab, READER.SECOND)];
  const printed: string[] = [];

  async function follow(...headings: string[]) {
    const blocks = ['Three shortcuts', ...headings].map((one) => commandsUnder(TUTORIAL, one));
    printed.push(await paste(lab, blocks.join(''), READER));
    return printed.at(-1)!;
  }

  const imageInProd = () =>
    second('--namespace prod-default-shop-prod get deployment shop --output jsonpath={..image}');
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
    const variables = { SYNC_WAIT_SECONDS: IS_REAL ? '20' : '3' };
    await lab.setRepository({ name: chain.controlPlane, variables });

    await membersBecome(lab, [
      { name: 'first', environment: 'dev', state: 'waiting' },
      { name: 'second', environment: 'prod', state: 'waiting' },
    ]);
  });

  test('brings an application to prod with no YAML typed', async () => {
    const output = await follow('Make an application', 'Register it', 'Promote it');

    expect(output).toContain('kalypso/dev success: Healthy on 1 member');
    expect(output).toMatch(new RegExp(`second +prod +default +${(await newest()).slice(0, 7)}`));
    expect(await imageInProd()).toBe('nginx:1.28');
    expect(await first('get namespaces')).not.toContain('prod-default');
  });

  test('stops a broken version in dev, and status names it', async () => {
    const working = await newest();
    if (!IS_REAL) await lab.setHealthTimeout({ seconds: 10 });
    const output = await follow('Release a broken version');

    expect(output).toMatch(/kalypso\/dev failure: first: health check failed.*default-shop-dev/);
    expect(output).toMatch(/member first is not working.*shop-dev.*nginx:missing.*exit code 4/s);
    await lab.workflowRuns();
    expect(await chain.states(await newest())).toEqual({ dev: 'failure' });
    expect(await chain.pin('prod')).toBe(working);
    expect(await imageInProd()).toBe('nginx:1.28');
  });

  test('lets the fix through', async () => {
    await lab.setHealthTimeout();
    await follow('Fix it');

    expect(await imageInProd()).toBe('nginx:1.29');
    expect(await report(lab, 'status')).toMatchObject({ exitCode: 0, warnings: [] });
  });

  test("refuses a tenant's ClusterRoleBinding", async () => {
    await lab.setRepository({
      name: 'lab-org/shop',
      branches: { v2: { 'k8s/all.yaml': BINDING } },
    });

    const refused = { state: 'failed', message: expect.stringMatching(/shop-admin.*forbidden/is) };
    await membersBecome(lab, [refused, refused]);
    for (const kubectl of [first, second])
      expect(await kubectl('get clusterrolebindings')).not.toContain('shop-admin');
  });

  test('cleans up, keeps the application, and has never printed the member token', async () => {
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
