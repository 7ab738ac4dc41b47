import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from '@jest/globals';
import { parse } from 'yaml';
import { eventually } from '../lab/eventually.js';
import {
  attempt,
  CONTROL_PLANE,
  expectExit,
  expectNoChangePlanned,
  failOnGitHub,
  git,
  githubByContent,
  GITOPS,
  gitopsBranchOf,
  headOf,
  INSTALL,
  killDuring,
  namespaceUid,
  promotionOrder,
  settledWorld,
} from './ownership.js';
import {
  readWorkFile,
  revealPlan,
  samplesArrive,
  sharedLab,
  succeed,
  withEdit,
} from './support.js';

const ENVIRONMENTS = ['dev', 'canary', 'stage', 'perf', 'prod'];
const RELINK = { method: 'PATCH', path: '/variables/NEXT_ENVIRONMENT' };
const UNDECLARE = { method: 'DELETE', path: '/contents/.environments' };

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

  test("status exits 4 when an environment points at another's GitOps branch", async () => {
    const own = (await files('stage'))['gitops-repo.yaml']!;
    await push('stage', { 'gitops-repo.yaml': own.replace('branch: "stage"', 'branch: "dev"') });
    expect(await gitopsBranchOf(lab, 'stage')).toBe('dev');
    const status = await attempt(lab, 'status');
    await push('stage', { 'gitops-repo.yaml': own });

    expect(status).toMatchObject({ exitCode: 4, healthy: false });
    expectExit(await attempt(lab, 'status'), 0);
  });

  test('status exits 4 when a link of the chain is deleted', async () => {
    const variables = `/repos/${CONTROL_PLANE}/environments/dev/variables`;
    const { body: link } = await lab.github('GET', `${variables}/NEXT_ENVIRONMENT`);
    expect((await lab.github('DELETE', `${variables}/NEXT_ENVIRONMENT`)).status).toBe(204);
    const status = await attempt(lab, 'status');
    await lab.github('POST', variables, { name: link.name, value: link.value });

    expect(status).toMatchObject({ exitCode: 4, healthy: false });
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

  test('env remove with a file that lacks another environment changes nothing', async () => {
    const before = await settledWorld(lab);
    const older = await orderWithout('prod');
    const outcome = await withEdit(
      lab,
      (config) => (config.environments = older),
      () => attempt(lab, 'env remove stage'),
    );

    expect(await lab.snapshot()).toEqual(before);
    expectExit(outcome, 3);
    expect(outcome.said).toContain('prod');
  });

  test('rollback undoes an env remove that failed halfway', async () => {
    const before = await githubByContent(lab);
    const file = await readWorkFile(lab, 'kalypso.yaml');
    // The link has been repointed by the time that the declaration is refused.
    await failOnGitHub(lab, 'env remove stage', UNDECLARE, 'REMOVAL_INCOMPLETE');
    expect(await githubByContent(lab)).not.toEqual(before);
    const rollback = await attempt(lab, 'rollback');
    await writeFile(join(lab.dir, 'kalypso.yaml'), file);

    expect(await githubByContent(lab)).toEqual(before);
    expectExit(rollback, 0);
    await samplesArrive(lab, 'stage');
    await expectNoChangePlanned(lab);
  });

  test('the same command finishes an env remove that failed while relinking', async () => {
    const rest = await orderWithout('canary');
    await failOnGitHub(lab, 'env remove canary', RELINK);
    const again = await attempt(lab, 'env remove canary');

    expect(await promotionOrder(lab)).toEqual(rest);
    expect(await files('main')).not.toHaveProperty(['.environments/canary.yaml']);
    expect(await namespaceUid(lab, 'canary')).toBeUndefined();
    expect(await readWorkFile(lab, 'kalypso.yaml')).not.toContain('canary');
    expectExit(again, 0);
  });

  test('up --allow-destroy removes a dropped environment whole, and lists it first', async () => {
    await lab.run`kubectl create namespace perf-results`;
    await push('perf-notes', { 'NOTES.md': 'Measurements\n' });
    const bystanders = async () => [
      await namespaceUid(lab, 'perf-results'),
      await headOf(lab, CONTROL_PLANE, 'perf-notes'),
    ];
    const [before, theirs] = [await settledWorld(lab), await bystanders()];
    const rest = await orderWithout('perf');
    const drop = `up --environments ${rest.join(',')} --yes`;

    expectExit(await attempt(lab, drop), 3);
    expect(await lab.snapshot()).toEqual(before);

    const dropped = await attempt(lab, `${drop} --allow-destroy`);
    expect(await namespaceUid(lab, 'perf')).toBeUndefined();
    expect(await headOf(lab, CONTROL_PLANE, 'perf')).toBeUndefined();
    expect(await headOf(lab, GITOPS, 'perf')).toBeUndefined();
    expect(await files('main')).not.toHaveProperty(['.environments/perf.yaml']);
    expect(await promotionOrder(lab)).toEqual(rest);
    expect(await bystanders()).toEqual(theirs);
    expectExit(dropped, 0);
    expect(dropped.announced).toContain('namespace perf');
    expect(dropped.announced).toContain(`branch perf in ${CONTROL_PLANE}`);
    expect(dropped.announced).toContain(`branch perf in ${GITOPS}`);
  });

  test('an edit of kalypso.yaml during a run survives its save', async () => {
    const file = await readWorkFile(lab, 'kalypso.yaml');
    const order = [...(await promotionOrder(lab)), 'edge'];
    const earlier = lab.requests().length;
    const running = attempt(lab, `up --environments ${order.join(',')}`);
    // A run has read the file by the time that it asks GitHub who the user is.
    await eventually(async () =>
      expect(
        lab
          .requests()
          .slice(earlier)
          .map(({ path }) => path),
      ).toContain('/user'),
    );
    const unsaved = await readWorkFile(lab, 'kalypso.yaml');
    const edit = '# Edited during the run.\n';
    await writeFile(join(lab.dir, 'kalypso.yaml'), edit + unsaved);
    const outcome = await running;

    expect(unsaved).toBe(file);
    const saved = await readWorkFile(lab, 'kalypso.yaml');
    expect(saved).toContain(edit);
    expect(parse(saved).environments).toEqual(order);
    expectExit(outcome, 0);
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

  test("env add refuses a branch that was cut by hand and names dev's GitOps branch", async () => {
    await git(lab, CONTROL_PLANE, 'branch', 'qa', 'dev');
    const [before, file] = [await settledWorld(lab), await readWorkFile(lab, 'kalypso.yaml')];
    const outcome = await attempt(lab, 'env add qa');

    expect(await lab.snapshot()).toEqual(before);
    expect(await readWorkFile(lab, 'kalypso.yaml')).toBe(file);
    expectExit(outcome, 3, 'GITOPS_MISMATCH');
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
