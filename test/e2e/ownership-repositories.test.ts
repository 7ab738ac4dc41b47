import { beforeAll, describe, expect, test } from '@jest/globals';
import {
  attempt,
  CONTROL_PLANE,
  entryWith,
  expectExit,
  failOnGitHub,
  git,
  GITOPS,
  INSTALL,
  type Outcome,
  settledWorld,
} from './ownership.js';
import { samplesArrive, sharedLab, succeed } from './support.js';

describe('rollback of the run that made the repositories', () => {
  const lab = sharedLab();
  const BRANCH = 'deployment/eu-rollout';
  let before: Awaited<ReturnType<typeof lab.snapshot>>;
  let outcome: Outcome;

  beforeAll(async () => {
    await lab.setRepository({ name: `${GITOPS}-old`, branches: { main: { 'a.md': 'Kept\n' } } });
    before = await lab.snapshot();
    await failOnGitHub(lab, INSTALL, { method: 'PUT', path: '/actions/secrets/' });
    const plan = { 'ROLLOUT.md': 'The plan\n' };
    await git(lab, CONTROL_PLANE, 'branch', BRANCH, 'main');
    await lab.setRepository({ name: CONTROL_PLANE, branches: { [BRANCH]: plan } });
    await git(lab, GITOPS, 'tag', 'v1', 'main');
    outcome = await attempt(lab, 'rollback');
  });

  test.each([
    ["a teammate's branch that is named like the scheduler's", CONTROL_PLANE, `heads/${BRANCH}`],
    ["a teammate's tag", GITOPS, 'tags/v1'],
  ])('keeps a repository with %s, and exits 1', async (_what, repository, ref) => {
    expect((await lab.snapshot()).github).toHaveProperty([repository, 'refs', `refs/${ref}`]);
    expectExit(outcome, 1, 'REMOVAL_INCOMPLETE');
    expect(outcome.kept).toEqual(entryWith(`repository ${repository}`));
  });

  test('finishes once the branch and the tag are gone', async () => {
    await git(lab, CONTROL_PLANE, 'branch', '--delete', '--force', BRANCH);
    await git(lab, GITOPS, 'tag', '--delete', 'v1');
    const again = await attempt(lab, 'rollback');

    expect(await lab.snapshot()).toEqual(before);
    expectExit(again, 0);
    expect(again.announced).toContain(`repository ${CONTROL_PLANE}`);
    expect(again.announced).toContain(`repository ${GITOPS}`);
  });
});

describe('an installation that was destroyed with a live ephemeral environment, and made again', () => {
  const lab = sharedLab();

  beforeAll(async () => {
    await succeed(lab, INSTALL);
    await succeed(lab, 'env add demo --ephemeral');
    await succeed(lab, 'destroy --delete-repos --yes');
    await succeed(lab, 'up');
    await samplesArrive(lab, 'dev');
  }, 600_000);

  test("env remove keeps a teammate's branch of that name in the new repositories", async () => {
    for (const name of [CONTROL_PLANE, GITOPS])
      await lab.setRepository({ name, branches: { demo: { 'NOTES.md': 'Work in progress\n' } } });
    const { github } = await lab.snapshot();
    const outcome = await attempt(lab, 'env remove demo --ephemeral');

    expect((await lab.snapshot()).github).toEqual(github);
    expectExit(outcome, 0);
    expect(outcome.removed).not.toEqual(entryWith('branch demo'));
  });

  describe('once its GitOps repository is renamed and the name is used again', () => {
    beforeAll(async () => {
      const renamed = await lab.github('PATCH', `/repos/${GITOPS}`, { name: 'gitops-archive' });
      expect(renamed.status).toBe(200);
      await lab.setRepository({
        name: GITOPS,
        branches: { main: { 'work.md': 'The only copy\n' }, dev: { 'work.md': 'A draft\n' } },
        labels: ['promoted'],
        secrets: { CONTROL_PLANE_TOKEN: 'theirs' },
      });
      expect((await lab.snapshot()).github[GITOPS]!.id).not.toBe(renamed.body.id);
    });

    test('up changes nothing', async () => {
      const before = await settledWorld(lab);
      const outcome = await attempt(lab, 'up --yes');

      expect(await lab.snapshot()).toEqual(before);
      expectExit(outcome, 3, 'REPOSITORY_CHANGED');
    });

    test('destroy --delete-repos leaves the other repository untouched, and lists it', async () => {
      const theirs = (await lab.snapshot()).github[GITOPS];
      const outcome = await attempt(lab, 'destroy --delete-repos --yes');

      const { github } = await lab.snapshot();
      expect(github[GITOPS]).toEqual(theirs);
      expect(github).not.toHaveProperty([CONTROL_PLANE]);
      expect(outcome.kept).toEqual(entryWith(`repository ${GITOPS}`));
    });
  });
});
