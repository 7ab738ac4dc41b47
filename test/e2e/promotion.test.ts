import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from '@jest/globals';
import { parseAllDocuments } from 'yaml';
import { chainOf, promotionOf } from '../lab/chain.js';
import type { Lab } from '../lab/lab.js';
import { ON_CONTEXT, report, revealPlan, sharedLab, succeed } from './support.js';

const ENVIRONMENTS = ['dev', 'stage', 'prod'];

/** An installation whose workflows really run. The tests open the scheduler's pull requests. */
function installed(lab: Lab, owner: string, flags = '') {
  const chain = chainOf(lab, owner);
  const { controlPlane, gitops, github } = chain;
  let seen = 0;
  let count = 0;

  /** The runs with a job since the last call, once they have gone as far as they can. */
  async function newRuns() {
    const runs = (await lab.workflowRuns()).slice(seen);
    seen += runs.length;
    return runs.filter(({ status }) => status !== 'skipped');
  }

  beforeAll(async () => {
    lab.enableWorkflows();
    revealPlan(lab);
    await succeed(lab, `up ${ON_CONTEXT} --environments ${ENVIRONMENTS} ${flags}`.trim());
    await lab.pauseControllers();
  });

  return {
    ...chain,
    newRuns,
    pins: () => Promise.all(ENVIRONMENTS.map(chain.pin)),
    pushChange: () => chain.push({ 'NOTES.md': `Change ${++count}` }),

    /** Compares the new runs, each as `<workflow> <environment or branch>: <status>`. */
    async expectRuns(...expected: string[]) {
      const runs = await newRuns();
      const lines = runs.map(({ workflow, inputs, branch, status, log }) => {
        const line = `${workflow} ${inputs.environment ?? branch}: ${status}`;
        return expected.includes(line) ? line : `${line}\n${log}`;
      });
      expect(lines).toEqual(expected);
      return runs;
    },

    dispatch: (workflow: string, inputs: Record<string, string>) =>
      github('POST', `${controlPlane}/actions/workflows/${workflow}/dispatches`, {
        ref: 'main',
        inputs,
      }),

    /** Merges what the scheduler would propose for a commit that changes no manifest. */
    async deliver(base: string, tracked: string, { labels = ['promoted'], method = 'merge' } = {}) {
      const head = `deployment/${++count}`;
      const { object } = await github('GET', `${gitops}/git/ref/heads/${base}`);
      await github('POST', `${gitops}/git/refs`, { ref: `refs/heads/${head}`, sha: object.sha });
      const { early, stamp } = promotionOf(tracked, base, count);
      await lab.setRepository({ name: gitops, branches: { [head]: { ...early, ...stamp } } });
      const { number } = await github('POST', `${gitops}/pulls`, { title: 'Update', head, base });
      await github('POST', `${gitops}/issues/${number}/labels`, { labels });
      await chain.merge(number, method);
    },
  };
}

/** The GitOps branch's workflow, the gate, and then the control plane's workflow. */
const merged = (environment: string) =>
  ['check-promote', 'health-gate', 'check-promote'].map(
    (workflow) => `${workflow}.yaml ${environment}: success`,
  );

function travelsTheChain(chain: ReturnType<typeof installed>): void {
  test('seeding starts no job', async () => {
    expect(await chain.newRuns()).toEqual([]);
  });

  test('a push to main reaches only dev, and each merge moves it on', async () => {
    const seeded = await chain.pin('dev');
    const commit = await chain.pushChange();
    await chain.expectRuns('ci.yaml main: success', 'cd.yaml dev: success');
    expect(await chain.pins()).toEqual([commit, seeded, seeded]);
    expect(await chain.states(commit)).toEqual({ dev: 'pending' });

    await chain.deliver('dev', commit);
    await chain.expectRuns(...merged('dev'), 'cd.yaml stage: success');
    expect(await chain.pins()).toEqual([commit, commit, seeded]);
    expect(await chain.states(commit)).toEqual({ dev: 'success', stage: 'pending' });

    await chain.deliver('stage', commit, { method: 'squash' });
    await chain.expectRuns(...merged('stage'), 'cd.yaml prod: success');
    expect(await chain.pins()).toEqual([commit, commit, commit]);
    expect(await chain.states(commit)).toMatchObject({ stage: 'success', prod: 'pending' });

    await chain.deliver('prod', commit);
    await chain.expectRuns(...merged('prod'));
    expect(await chain.states(commit)).toEqual({
      dev: 'success',
      stage: 'success',
      prod: 'success',
    });
  });
}

describe('with GitHub environments', () => {
  const lab = sharedLab();
  const chain = installed(lab, 'lab-org', '--org lab-org');

  test('the links are variables of the environments', async () => {
    const { environments, variables } = (await lab.snapshot()).github[chain.controlPlane]!;
    expect(environments.dev?.variables).toEqual({ NEXT_ENVIRONMENT: 'stage' });
    expect(variables).not.toHaveProperty('NEXT_ENVIRONMENT_DEV');
  });

  test('actionlint and shellcheck find nothing in the seeded workflows', async () => {
    // actionlint silently leaves out its shell checks when shellcheck is missing.
    await lab.run`shellcheck --version`;
    const branches = { main: chain.controlPlane, dev: chain.gitops };
    for (const [branch, repository] of Object.entries(branches)) {
      await lab.run`git clone --branch ${branch} https://github.com/${repository} ${branch}`;
      const lint = await lab.run({ cwd: join(lab.dir, branch), reject: false })`actionlint`;
      expect(lint).toMatchObject({ stdout: '', exitCode: 0 });
    }
  });

  travelsTheChain(chain);

  test("a link may be a secret, as Microsoft's workflows have it", async () => {
    const environments = { prod: { secrets: { NEXT_ENVIRONMENT: 'nowhere' } } };
    await lab.setRepository({ name: chain.controlPlane, environments });
    const commit = await chain.pin('prod');
    await chain.dispatch('cd.yaml', { environment: 'prod', promoted_commit_id: commit });
    await chain.expectRuns('cd.yaml prod: success');
    const inputs = { environment: 'prod', commit_id: commit, promoted_commit_id: commit };
    await chain.dispatch('check-promote.yaml', inputs);
    const [run] = await chain.expectRuns('check-promote.yaml prod: failure');
    expect(run!.log).toContain('NEXT_ENVIRONMENT of prod must name another environment');
  });

  test('reviewers gate an environment, and are asked once', async () => {
    lab.setAccount({ login: 'lab-org', plan: 'enterprise' });
    const environments = { dev: { reviewers: ['lab-user'] } };
    await lab.setRepository({ name: chain.controlPlane, environments });
    const before = await chain.pins();
    await chain.pushChange();
    const [, rejected] = await chain.expectRuns('ci.yaml main: success', 'cd.yaml dev: waiting');
    const commit = await chain.pushChange();
    const [, approved] = await chain.expectRuns('ci.yaml main: success', 'cd.yaml dev: waiting');

    lab.reviewRun({ id: rejected!.id, approve: false });
    await chain.expectRuns();
    expect(await chain.pins()).toEqual(before);

    lab.reviewRun({ id: approved!.id, approve: true });
    await chain.expectRuns();
    await chain.deliver('dev', commit);
    await chain.expectRuns(...merged('dev'), 'cd.yaml stage: success');
    expect(await chain.pins()).toEqual([commit, commit, before[2]]);
  });

  test('the newer of two pushes stays, whichever run is last', async () => {
    await chain.pushChange();
    const [, older] = await chain.newRuns();
    const commit = await chain.pushChange();
    const [, newer] = await chain.newRuns();
    for (const { id } of [newer!, older!]) lab.reviewRun({ id, approve: true });
    await chain.expectRuns();
    expect(await chain.pin('dev')).toBe(commit);
    expect(await chain.states(commit)).toEqual({ dev: 'pending' });
    expect(await chain.states(older!.inputs.promoted_commit_id!)).toEqual({ dev: 'error' });
  });

  test('an environment that is added after the pin is not passed over', async () => {
    const [, commit] = await chain.pins();
    const name = chain.controlPlane;
    const environments = { stage: { variables: { NEXT_ENVIRONMENT: 'qa' } } };
    const files = await lab.files({ repository: name, branch: 'stage' });
    await lab.setRepository({ name, environments, branches: { qa: files } });
    await chain.push({ '.environments/qa.yaml': '' });
    await chain.newRuns();
    await chain.deliver('stage', commit!);
    await chain.expectRuns(...merged('stage'), 'cd.yaml qa: success');
  });

  test('a mistyped environment is refused before GitHub would create it', async () => {
    await chain.dispatch('cd.yaml', {
      environment: 'stag',
      promoted_commit_id: await chain.pin('dev'),
    });
    await chain.expectRuns('cd.yaml stag: failure');
    const { environments } = (await lab.snapshot()).github[chain.controlPlane]!;
    expect(environments).not.toHaveProperty('stag');
  });
});

describe('on the Free plan', () => {
  const lab = sharedLab();
  const chain = installed(lab, 'lab-user');

  test('the links are variables of the repository', async () => {
    const { environments, variables } = (await lab.snapshot()).github[chain.controlPlane]!;
    expect(environments).toEqual({});
    expect(variables).toMatchObject({ NEXT_ENVIRONMENT_DEV: 'stage' });
  });

  travelsTheChain(chain);

  test('the stamp waits for each registration that Flux would apply, as text', async () => {
    const registration = (name: string, branch: string) =>
      JSON.stringify({
        apiVersion: 'scheduler.kalypso.io/v1alpha1',
        kind: 'WorkloadRegistration',
        metadata: { name },
        spec: { workload: { repo: 'https://github.com/acme/shop', branch, path: '.' } },
      });
    await chain.push({
      'teams/.sourceignore': 'draft.yaml',
      'teams/draft.yaml': registration('draft', 'main'),
      'teams/shop.yaml': registration('shop', `it's"{0}`),
    });
    await chain.expectRuns('ci.yaml main: success', 'cd.yaml dev: success');
    const files = await lab.files({ repository: chain.controlPlane, branch: 'dev' });
    expect(parseAllDocuments(files['promotion.yaml']!)[1]!.toJS().spec.dependsOn).toMatchObject([
      { name: 'dev-main', readyExpr: expect.stringContaining(await chain.pin('dev')) },
      { name: 'dev-sample' },
      { name: 'dev-shop', readyExpr: expect.stringContaining(`startsWith("it's\\"{0}@")`) },
    ]);
  });

  test("a team's own folder named promotion is not hidden or overwritten", async () => {
    const branches = {
      own: {
        'base-repo.yaml': (await lab.files({ repository: chain.controlPlane, branch: 'prod' }))[
          'base-repo.yaml'
        ]!,
        'promotion/sale.yaml': '',
      },
    };
    await lab.setRepository({ name: chain.controlPlane, branches });
    await chain.dispatch('cd.yaml', {
      environment: 'own',
      promoted_commit_id: await chain.pin('dev'),
    });
    const [run] = await chain.expectRuns('cd.yaml own: failure');
    expect(run!.log).toContain('needs the folder promotion/ on own for itself');
  });

  test('a broken manifest is named, and goes nowhere', async () => {
    const before = await chain.pins();
    const commit = await chain.push({ 'workloads/broken.yaml': 'kind: [' });
    const [run] = await chain.expectRuns('ci.yaml main: failure');
    expect(run!.log).toContain('workloads/broken.yaml');
    expect(await chain.pins()).toEqual(before);
    expect(await chain.states(commit)).toEqual({ dev: 'failure' });
  });

  test('a pin that cannot be pushed is reported as a failure', async () => {
    const before = await chain.pins();
    const name = chain.controlPlane;
    await lab.setRepository({ name, rulesets: [{ branches: ['dev'], rules: ['pull_request'] }] });
    const commit = await chain.push({ 'workloads/broken.yaml': null });
    const [, run] = await chain.expectRuns('ci.yaml main: success', 'cd.yaml dev: failure');
    await lab.setRepository({ name, rulesets: [] });
    expect(run!.log).toContain('Could not push to dev');
    expect(await chain.pins()).toEqual(before);
    expect(await chain.states(commit)).toEqual({ dev: 'failure' });
    expect((await report(lab, 'status')).said).toContain(`${commit.slice(0, 7)} did not reach dev`);
  });

  test('an edit of the config template is promoted only together with a restart', async () => {
    const files = await lab.files({ repository: chain.controlPlane, branch: 'main' });
    const edit = (path: string, from: string, to: string) =>
      chain.push({ [path]: files[path]!.replace(from, () => to) });
    const before = await chain.pins();
    await edit('templates/config.yaml', 'name: platform-config', 'name: settings');
    const [, run] = await chain.expectRuns('ci.yaml main: success', 'cd.yaml dev: failure');
    expect(run!.log).toContain('Add one to $restarts in the Template flux');
    await chain.pushChange();
    await chain.expectRuns('ci.yaml main: success', 'cd.yaml dev: failure');
    expect(await chain.pins()).toEqual(before);

    const commit = await edit('templates/flux.yaml', '$restarts := 0', '$restarts := 1');
    await chain.expectRuns('ci.yaml main: success', 'cd.yaml dev: success');
    expect(await chain.pin('dev')).toBe(commit);
  });

  test('a later commit supersedes one that was not merged, and only rollback goes back', async () => {
    const earlier = await chain.pushChange();
    await chain.newRuns();
    const later = await chain.pushChange();
    await chain.newRuns();
    expect(await chain.states(earlier)).toEqual({ dev: 'error' });

    const inputs = { environment: 'dev', promoted_commit_id: earlier };
    await chain.dispatch('cd.yaml', inputs);
    await chain.expectRuns('cd.yaml dev: success');
    expect(await chain.pin('dev')).toBe(later);
    await chain.dispatch('cd.yaml', { ...inputs, rollback: 'true' });
    await chain.expectRuns('cd.yaml dev: success');
    expect(await chain.pin('dev')).toBe(earlier);
  });

  test('a person who runs cd.yaml again requests another stamp', async () => {
    const request = async () =>
      (await lab.files({ repository: chain.controlPlane, branch: 'dev' }))['promotion.yaml'];
    const before = await request();
    await chain.dispatch('cd.yaml', {
      environment: 'dev',
      promoted_commit_id: await chain.pin('dev'),
    });
    await chain.expectRuns('cd.yaml dev: success');
    expect(await request()).not.toBe(before);
  });

  test('a merge without the label promotes nothing', async () => {
    const before = await chain.pins();
    await chain.deliver('dev', before[0]!, { labels: [] });
    await chain.expectRuns('check-promote.yaml dev: success', 'health-gate.yaml dev: failure');
    expect(await chain.pins()).toEqual(before);
    expect(await chain.states(before[0]!)).toEqual({ dev: 'pending' });
  });

  test('hostile input stays text', async () => {
    const witness = join(lab.dir, 'executed');
    const hostile = `$(touch ${witness})"; touch ${witness}; "'; touch ${witness}; '`;
    const before = await chain.pins();
    const valid = { environment: 'stage', promoted_commit_id: before[0]! };
    const attempts = {
      'cd.yaml': valid,
      'check-promote.yaml': { ...valid, commit_id: before[0]! },
    };
    for (const [workflow, inputs] of Object.entries(attempts)) {
      for (const name of Object.keys(inputs)) {
        await chain.dispatch(workflow, { ...inputs, [name]: hostile });
        const refusal = expect.stringMatching(`::error::${name} must be`);
        expect(await chain.newRuns()).toMatchObject([{ status: 'failure', log: refusal }]);
      }
    }
    await chain.deliver('dev', hostile);
    const [, run] = await chain.expectRuns(
      'check-promote.yaml dev: success',
      'health-gate.yaml dev: failure',
    );
    expect(run!.log).toContain('does not hold a full commit id');
    expect(existsSync(witness)).toBe(false);
    expect(await chain.pins()).toEqual(before);
  });

  test("a job's token has only the permissions that the job asks for", async () => {
    const workflow = (level: string) => `
      on: push
      jobs:
        report:
          runs-on: ubuntu-latest
          permissions: { statuses: ${level} }
          steps:
            - run: gh api "repos/$GITHUB_REPOSITORY/statuses/$GITHUB_SHA" -f state=success
              env: { GH_TOKEN: "\${{ github.token }}" }`;
    const topic = {
      '.github/workflows/read.yaml': workflow('read'),
      '.github/workflows/write.yaml': workflow('write'),
    };
    await lab.setRepository({ name: chain.controlPlane, branches: { topic } });
    const [run] = await chain.expectRuns('read.yaml topic: failure', 'write.yaml topic: success');
    expect(run!.log).toContain('Resource not accessible by integration');
  });
});
