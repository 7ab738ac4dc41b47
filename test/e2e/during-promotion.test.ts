/** `status` and the removals beside whole promotions, on the stand-ins or on the real controllers. */
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { chainOf } from '../lab/chain.js';
import { eventually } from '../lab/eventually.js';
import { givenFolder } from '../lab/lab.js';
import { kubectlOn } from './members.js';
import { ON_CONTEXT, report, sharedLab, succeed } from './support.js';

const IS_REAL = givenFolder('LAB_CONTROLLERS') !== undefined;
const greeting = (text: string) => ({
  'configs/shared.yaml': `apiVersion: v1
kind: ConfigMap
metadata: { name: shared, labels: { platform-config: "true" } }
data: { SHARED: ${text} }
`,
});

describe('an installation that promotes', () => {
  let isMerging = true;
  let merging: Promise<void> | undefined;
  const stopMerging = () => ((isMerging = false), merging);
  // Before the lab stops.
  afterAll(stopMerging);
  const lab = sharedLab();
  const chain = chainOf(lab, 'lab-user');
  const kubectl = kubectlOn(lab, 'lab');
  const suspend = (namespace: string, name: string, is: boolean) =>
    kubectl(
      `--namespace ${namespace} patch kustomization ${name} --type merge --patch {"spec":{"suspend":${is}}}`,
    );
  const gateOf = ({ links }: any, name: string) =>
    links.find(({ id }: any) => id === `${name}:gate`);
  const branches = async () =>
    (await chain.github('GET', `${chain.gitops}/branches?per_page=100`))
      .map(({ name }: any) => name)
      .filter((name: string) => /^kalypso\/(gate|passed|member)\//.test(name));
  const probes = async () =>
    (
      await kubectl(
        '--namespace flux-system get clustertypes,deploymenttargets,schedulingpolicies,assignments --output name',
      )
    )
      .split('\n')
      .filter(Boolean);

  async function mergeAtOnce() {
    while (isMerging) {
      for (const { number } of await chain.github('GET', `${chain.gitops}/pulls`))
        await lab.github('PUT', `/repos/${chain.gitops}/pulls/${number}/merge`, {});
      await sleep(250);
    }
  }

  beforeAll(async () => {
    lab.enableWorkflows();
    // The real scheduler names a branch by the second, so two environments could share one.
    if (IS_REAL) lab.fault({ service: 'github', method: 'POST', path: '/pulls$', delayMs: 1000 });
    else await lab.enablePullRequests();
    await succeed(lab, `up ${ON_CONTEXT} --environments dev,prod`);
    await succeed(lab, 'member add here --env dev --member-context lab');
    merging = mergeAtOnce();
  }, 900_000);

  test('status exits 0 at every moment, and shows progress', async () => {
    const shown = new Set<string>();
    async function watchUntil(isDone: () => Promise<boolean>) {
      for (let isLast = false; !isLast;) {
        isLast = await isDone();
        const result = await report(lab, 'status');
        const { exitCode, said } = result;
        // `said` is on both sides, so that a failure shows it.
        expect({ exitCode, said }).toEqual({ exitCode: 0, said });
        for (const name of ['dev', 'prod']) {
          const { state, message } = gateOf(result, name);
          shown.add(`${name} ${state} ${message}`);
        }
      }
    }
    // The second push overtakes the first.
    const first = await chain.push(greeting('first'));
    await watchUntil(async () => (await chain.pin('dev')) === first);
    const second = await chain.push(greeting('second'));
    await watchUntil(async () => (await chain.states(second)).prod === 'success');

    const short = second.slice(0, 7);
    expect([...shown]).toEqual(
      expect.arrayContaining([
        expect.stringMatching(new RegExp(`^dev waiting .*${short}`)),
        `dev ok ${short}: Healthy on 1 member`,
        expect.stringMatching(new RegExp(`^prod ok ${short}: .*not checked`)),
      ]),
    );
  }, 900_000);

  test('preview sees no change and no fault in what promotion has written', async () => {
    const { findings, environments } = await report(lab, 'preview');
    expect(findings).toEqual([]);
    const files = environments.flatMap((one: any) => one.files);
    expect(files.filter(({ change }: any) => change !== 'none')).toEqual([]);
  });

  test('status names the sync that keeps a commit from its stamp', async () => {
    await suspend('flux-system', 'dev-main', true);
    const commit = await chain.push(greeting('third'));
    await eventually(async () => {
      const result = await report(lab, 'status');
      expect(gateOf(result, 'dev')?.message).toBe(
        `${commit.slice(0, 7)} gets no stamp. Flux has not applied the commit. Kustomization dev-main is suspended.`,
      );
      expect(result.exitCode).toBe(4);
    }, 300);
    await stopMerging();
    await lab.workflowRuns();
  });

  test("env remove takes a probe that Flux does not prune, and the gate's branches", async () => {
    const before = await probes();
    await suspend('prod', 'kalypso-probe', true);
    expect(await branches()).toEqual(expect.arrayContaining(['kalypso/passed/prod']));
    const { kept } = await report(lab, 'env remove prod --delete-branches --yes');

    expect(kept).toEqual([]);
    expect(await probes()).toHaveLength(before.length / 2);
    expect((await branches()).sort()).toEqual(['kalypso/passed/dev']);
    expect(await kubectl('get namespaces')).not.toMatch(/^prod /m);
  });

  test('destroy leaves nothing stuck where Flux has stopped', async () => {
    await succeed(lab, 'member remove here --delete-workloads --yes');
    await kubectl('--namespace flux-system scale deployment kustomize-controller --replicas 0');
    const { exitCode, kept } = await report(lab, 'destroy --delete-repos --yes');

    expect({ exitCode, kept }).toEqual({ exitCode: 0, kept: [] });
    expect(await kubectl('get namespaces')).not.toMatch(/^(dev|flux-system) /m);
  });
});
