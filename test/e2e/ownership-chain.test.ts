import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from '@jest/globals';
import {
  attempt,
  CONTROL_PLANE,
  expectExit,
  expectNoChangePlanned,
  failOnGitHub,
  githubByContent,
  gitopsBranchOf,
  headOf,
  INSTALL,
  killDuring,
  promotionOrder,
} from './ownership.js';
import {
  readWorkFile,
  revealPlan,
  samplesArrive,
  sharedLab,
  succeed,
  withEdit,
} from './support.js';

const ENVIRONMENTS = ['dev', 'stage', 'prod'];

describe('a chain of lasting environments', () => {
  const lab = sharedLab();
  const files = (branch: string) => lab.files({ repository: CONTROL_PLANE, branch });
  const push = (branch: string, changes: Record<string, string>) =>
    lab.setRepository({ name: CONTROL_PLANE, branches: { [branch]: changes } });
  const orderWithout = async (name: string) =>
    (await promotionOrder(lab)).filter((other) => other !== name);

  beforeAll(async () => {
    lab.setAccount({ login: 'lab-org', plan: 'enterprise' });
    revealPlan(lab);
    await succeed(lab, `${INSTALL} --environments ${ENVIRONMENTS.join(',')}`);
    await samplesArrive(lab, ...ENVIRONMENTS);
  });

  test('rollback restores changed and deleted links, and reviewers', async () => {
    const before = await githubByContent(lab);
    const order = ['prod', ...(await orderWithout('prod'))];
    const reorder = (config: any) =>
      (config.environments = [{ name: 'prod', reviewers: ['lab-user'] }, ...order.slice(1)]);
    const rollback = await withEdit(lab, reorder, async () => {
      // The delay lets the run's other writes finish first.
      const fault = { method: 'PATCH', path: '/variables/FIRST_ENVIRONMENT', delayMs: 3000 };
      await failOnGitHub(lab, 'up --yes', fault);
      const { environments } = (await lab.snapshot()).github[CONTROL_PLANE]!;
      expect(environments.prod!.reviewers).toHaveLength(1);
      expect(environments[order.at(-1)!]!.variables).toEqual({});
      return attempt(lab, 'rollback');
    });

    expect(await githubByContent(lab)).toEqual(before);
    expectExit(rollback, 0);
    await expectNoChangePlanned(lab);
  });

  test("env remove keeps a GitHub environment for the team's reviewers, and not for the file's", async () => {
    const { body: user } = await lab.github('GET', '/user');
    const reviewers = [{ type: 'User', id: user.id }];
    await lab.github('PUT', `/repos/${CONTROL_PLANE}/environments/stage`, { reviewers });
    // This apply also refreshes the team's reviewers into state.
    await succeed(lab, 'env add gated --reviewers lab-user');
    const theirs = await attempt(lab, 'env remove stage --delete-branches');
    await succeed(lab, 'env remove gated --delete-branches');

    const { environments } = (await lab.snapshot()).github[CONTROL_PLANE]!;
    expect(environments.stage?.reviewers).toHaveLength(1);
    expect(environments).not.toHaveProperty('gated');
    expectExit(theirs, 0);
    expect(theirs.kept).toContainEqual(expect.stringMatching(/^GitHub environment stage /));
  });

  test("a killed env add, resumed after a teammate's commit, never declares a wrong target", async () => {
    const held = { service: 'github', method: 'POST', path: 'control-plane/git/refs' } as const;
    const state = '.kalypso/kalypso/terraform.tfstate';
    const earlier = await readWorkFile(lab, state);
    await killDuring(lab, 'env add demo', held, () => headOf(lab, CONTROL_PLANE, 'demo'));
    // What a kill in the middle of a write leaves. OpenTofu may not have begun one by now.
    await writeFile(join(lab.dir, `${state}.backup`), earlier);
    await writeFile(join(lab.dir, state), '');
    expect(await gitopsBranchOf(lab, 'demo')).not.toBe('demo');
    await push('demo', { 'NOTES.md': 'For the demo\n' });
    const resumed = await attempt(lab, 'env add demo');

    expect(await files('demo')).toHaveProperty(['NOTES.md']);
    // The run may finish the branch or refuse it, depending on what it can still prove.
    if (resumed.exitCode === 0) return expect(await gitopsBranchOf(lab, 'demo')).toBe('demo');
    expect(await files('main')).not.toHaveProperty(['.environments/demo.yaml']);
    expectExit(resumed, 3, 'GITOPS_MISMATCH');
  });
});
