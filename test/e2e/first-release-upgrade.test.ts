import { join } from 'node:path';
import { beforeAll, expect, test } from '@jest/globals';
import { chainOf, TRACKING_FILE } from '../lab/chain.js';
import { eventually } from '../lab/eventually.js';
import { buildFirstRelease, withFirstRelease } from './first-release.js';
import { kubectlOn, membersBecome, mergeProposal, SAMPLE } from './members.js';
import { expectNoChangePlanned, INSTALL } from './ownership.js';
import { merge } from './proposals.js';
import { report, sharedLab } from './support.js';

const [CI, CD] = ['.github/workflows/ci.yaml', '.github/workflows/cd.yaml'] as const;
const OUR_LINE = '# Reviewed by the platform team.';

withFirstRelease('an installation that the first release made', () => {
  const lab = sharedLab();
  const chain = chainOf(lab, 'lab-org');
  const { controlPlane, gitops } = chain;
  const files = (branch: string) => lab.files({ repository: controlPlane, branch });
  const sampleUid = () =>
    kubectlOn(lab, 'lab')(`-n ${SAMPLE} get deployment sample --output jsonpath={.metadata.uid}`);

  /** Merges dev's pull request for the newest commit of main, and waits for that commit's status. */
  async function deliver(shown: RegExp) {
    const { sha } = await chain.github('GET', `${controlPlane}/commits/main`);
    await mergeProposal(lab, gitops, 'dev', TRACKING_FILE, sha);
    await eventually(async () => {
      // One that is merged before its stamp is followed by another.
      for (const { number } of await chain.github('GET', `${gitops}/pulls?base=dev`))
        await chain.merge(number);
      const { statuses } = await chain.github('GET', `${controlPlane}/commits/${sha}/status`);
      const { state, description } = statuses.find((one: any) => one.context === 'kalypso/dev');
      expect(`${state}: ${description}`).toMatch(shown);
    }, 300);
    await lab.workflowRuns();
    return sha as string;
  }

  beforeAll(async () => {
    const cli = join(await buildFirstRelease(join(lab.dir, 'first-release')), 'lib/cli.js');
    await lab.enablePullRequests();
    await lab.run('node', [cli, ...`${INSTALL} --environments dev,stage`.split(' ')]);
    await lab.setRepository({ name: controlPlane, variables: { SYNC_WAIT_SECONDS: '3' } });
    lab.enableWorkflows();
  }, 600_000);

  test('takes a member and keeps promoting, and status says that it lacks the gate', async () => {
    const added = await report(lab, 'member add home --env dev --member-context lab');
    expect(added.exitCode).toBe(0);
    expect(added.warnings).toContain('HEALTH_GATE_MISSING');

    const main = await files('main');
    await chain.push({
      [CD]: main[CD]!.replace('\nname: ', `\n${OUR_LINE}\nname: `),
      // This release has changed that step too.
      [CI]: main[CI]!.replace('persist-credentials: false', 'fetch-depth: 0'),
      'NOTES.md': 'Ours',
    });
    const commit = await deliver(/^success/);

    expect(await chain.pin('stage')).toBe(commit);
    await membersBecome(lab, [{ state: 'ok' }]);
    const { warnings } = await report(lab, 'status');
    expect(new Set(warnings)).toEqual(new Set(['HEALTH_GATE_MISSING', 'TENANTS_UNCONFINED']));
  });

  test('gains the gate through upgrade, which overwrites no edit and replaces no workload', async () => {
    const [before, uid] = [await files('main'), await sampleUid()];
    const { left } = await report(lab, 'upgrade');
    expect(await files('main')).toEqual(before);
    const pulls = await chain.github('GET', `${gitops}/pulls`);
    for (const { number, head } of pulls)
      if (head.ref.startsWith('kalypso/')) await chain.merge(number);
    await merge(lab, controlPlane, 'squash');

    const commit = await deliver(/^success: Healthy on 1 member/);

    expect(left).toMatchObject([{ path: CI, reason: 'conflict' }]);
    const after = await files('main');
    expect(after[CI]).toBe(before[CI]);
    expect(after[CD]).toContain(OUR_LINE);
    expect(after[CD]).not.toBe(before[CD]);
    expect(await chain.pin('stage')).toBe(commit);
    expect(await sampleUid()).toBe(uid);
    expect(await report(lab, 'status')).toMatchObject({ exitCode: 0, warnings: [] });
    await expectNoChangePlanned(lab);
  });

  test('then stops a commit that breaks its member', async () => {
    const healthy = await chain.pin('stage');
    const template = (await files('main'))['templates/flux.yaml']!;
    await lab.setHealthTimeout({ seconds: 5 });
    await chain.push({ 'templates/flux.yaml': template.replace(/path: .*/, 'path: ./nowhere') });

    await deliver(/^failure: home: health check failed/);

    expect(await chain.pin('stage')).toBe(healthy);
  });
});
