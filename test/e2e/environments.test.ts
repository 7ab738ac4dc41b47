import { randomUUID } from 'node:crypto';
import { afterAll, afterEach, beforeAll, describe, expect, test } from '@jest/globals';
import { parse } from 'yaml';
import { targetsText } from '../../lib/fleet/workloads/target-file.js';
import { NAMESPACES } from '../lab/kubernetes/client.js';
import { plantBystanders } from './bystanders.js';
import { commitTo, DEPLOYMENT, pullsOf } from './proposals.js';
import {
  ON_CONTEXT,
  readWorkFile,
  report,
  revealPlan,
  sharedLab,
  succeed,
  writesDuring,
} from './support.js';

const CONTROL_PLANE = 'lab-org/kalypso-control-plane';
const GITOPS = 'lab-org/kalypso-gitops';

describe('an installation that the team has worked in', () => {
  const lab = sharedLab();
  const files = (repository: string, branch: string) => lab.files({ repository, branch });
  const refs = async (name: string) => (await lab.snapshot()).github[name]!.refs;

  async function chain() {
    const { variables, environments } = (await lab.snapshot()).github[CONTROL_PLANE]!;
    const names = [];
    for (
      let name = variables.FIRST_ENVIRONMENT;
      name;
      name = environments[name]?.variables.NEXT_ENVIRONMENT
    )
      names.push(name);
    return names;
  }

  let seedingRuns: Awaited<ReturnType<typeof lab.workflowRuns>>;
  let expectBystandersUnchanged: () => Promise<void>;
  afterEach(() => expectBystandersUnchanged());

  beforeAll(async () => {
    lab.setAccount({ login: 'lab-org', plan: 'enterprise' });
    revealPlan(lab);
    lab.enableWorkflows();
    await succeed(lab, `up ${ON_CONTEXT} --org lab-org`);
    seedingRuns = await lab.workflowRuns();
    const config = 'apiVersion: v1\nkind: ConfigMap\nmetadata: { name: team }\n';
    await lab.setRepository({
      name: CONTROL_PLANE,
      branches: { dev: { 'configs/team.yaml': config } },
    });
    await lab.setRepository({
      name: GITOPS,
      branches: { dev: { 'default/README.md': 'Generated\n' } },
    });
    await lab.workflowRuns();
    expectBystandersUnchanged = await plantBystanders(lab, { inside: [CONTROL_PLANE, GITOPS] });
  });

  const workflowAt = (repository: string, file: string) =>
    lab.github('GET', `/repos/${repository}/actions/workflows/${file}`);
  const pinOf = async (branch: string): Promise<string> =>
    parse((await files(CONTROL_PLANE, branch))['base-repo.yaml']!).spec.commit;

  test('seeding registers the workflows that are dispatched, and promotes nothing', async () => {
    const answers = await Promise.all([
      workflowAt(CONTROL_PLANE, 'cd.yaml'),
      workflowAt(CONTROL_PLANE, 'check-promote.yaml'),
      workflowAt(GITOPS, 'health-gate.yaml'),
    ]);
    expect(answers.map(({ status }) => status)).toEqual([200, 200, 200]);
    expect(new Set(seedingRuns.map(({ event }) => event))).toEqual(new Set(['push']));
    expect(await pinOf('dev')).toBe(await pinOf('kalypso/seed'));
  });

  test('status names a health gate that has had no event, and its remedy registers it', async () => {
    const path = '.github/workflows/health-gate.yaml';
    const text = (await files(GITOPS, 'main'))[path]!;
    await lab.setRepository({ name: GITOPS, branches: { main: { [path]: null } } });
    const content = Buffer.from(`${text}\n`).toString('base64');
    await lab.github('PUT', `/repos/${GITOPS}/contents/${path}`, { message: '[skip ci]', content });
    const dispatch = `/repos/${GITOPS}/actions/workflows/health-gate.yaml/dispatches`;

    expect((await lab.github('POST', dispatch, { ref: 'main' })).status).toBe(404);
    expect((await report(lab, 'status')).said).toMatch(
      /has not registered \S+health-gate\.yaml.*Push any edit/,
    );
    await lab.setRepository({ name: GITOPS, branches: { main: { [path]: text } } });
    expect((await workflowAt(GITOPS, 'health-gate.yaml')).status).toBe(200);
  });

  describe('while the pin of the earlier environment has failed there', () => {
    let original: string | undefined;
    let passed: string;

    /** A new commit of main, pinned on a branch with a status by `user`. */
    async function promoted(branch: string, state: string, user = 'github-actions[bot]') {
      const { body } = await lab.github('PUT', `/repos/${CONTROL_PLANE}/contents/${randomUUID()}`, {
        message: 'A change [skip ci]',
        content: '',
      });
      const { sha } = body.commit;
      const text = (await files(CONTROL_PLANE, branch))['base-repo.yaml']!;
      await lab.setRepository({
        name: CONTROL_PLANE,
        collaborators: { [user]: 'admin' },
        branches: { [branch]: { 'base-repo.yaml': text.replace(/[0-9a-f]{40}/, sha) } },
      });
      const env = { ...lab.env, GH_TOKEN: lab.addToken({ user, scopes: ['repo'] }) };
      const status = [`repos/${CONTROL_PLANE}/statuses/${sha}`, '-f', `state=${state}`];
      await lab.run({ env })('gh', ['api', ...status, '-f', `context=kalypso/${branch}`]);
      return sha as string;
    }

    beforeAll(async () => {
      original = (await refs(CONTROL_PLANE))['refs/heads/dev'];
      passed = await promoted('dev', 'success');
      await promoted('dev', 'success', 'lab-user');
      await promoted('dev', 'failure');
    });

    afterAll(async () => {
      await succeed(lab, 'env remove dr --delete-branches');
      const reset = { sha: original, force: true };
      await lab.github('PATCH', `/repos/${CONTROL_PLANE}/git/refs/heads/dev`, reset);
      const path = `/repos/${CONTROL_PLANE}/contents/workloads/shop.yaml`;
      const { sha } = (await lab.github('GET', path)).body;
      await lab.github('DELETE', path, { sha, message: 'Remove shop [skip ci]' });
    });

    test('a new one starts from the last that the workflows passed', async () => {
      await succeed(lab, 'env add dr');
      expect(await pinOf('dr')).toBe(passed);
      expect(await report(lab, 'plan --detailed-exitcode')).toMatchObject({ exitCode: 0 });
    });

    test("env add proposes its targets, at the earlier one's version and with its own overlay", async () => {
      const overlays = ['dev', 'dr'].map((name) => [`k8s/${name}/app.yaml`, DEPLOYMENT]);
      await commitTo(lab, 'lab-org/shop', 'main', Object.fromEntries(overlays));
      const commit = (await lab.github('GET', '/repos/lab-org/shop/commits/main')).body.sha;
      await commitTo(lab, 'lab-org/shop', 'main', { 'README.md': 'Not released' });
      const manifests = { repo: 'https://github.com/lab-org/shop', path: './k8s/dev', commit };
      const labels = { workload: 'shop', workspace: 'retail' };
      const text = targetsText('shop', [
        { name: 'shop-dev', labels, environment: 'dev', manifests },
      ]);
      await lab.github('PUT', `/repos/${CONTROL_PLANE}/contents/workloads/shop.yaml`, {
        message: 'Add shop [skip ci]',
        content: Buffer.from(text).toString('base64'),
      });

      const { pullRequests } = await report(lab, 'env add dr');

      expect(pullRequests).toMatchObject([{ base: 'main', files: ['workloads/shop.yaml'] }]);
      const { head } = (await pullsOf(lab, CONTROL_PLANE)).at(-1)!;
      const proposed = (await files(CONTROL_PLANE, head))['workloads/shop.yaml']!;
      expect(parse(proposed.slice(text.length))).toMatchObject({
        metadata: { name: 'shop-dr', labels },
        spec: { environment: 'dr', manifests: { ...manifests, path: './k8s/dr' } },
      });
    });

    test('a copy of a target that follows a branch is never proposed without a pin', async () => {
      const manifests = { repo: 'https://github.com/lab-org/hidden' };
      const target = {
        name: 'shop-dev',
        labels: { workload: 'shop' },
        environment: 'dev',
        manifests,
      };
      const path = `/repos/${CONTROL_PLANE}/contents/workloads/shop.yaml`;
      await lab.github('PUT', path, {
        sha: (await lab.github('GET', path)).body.sha,
        message: 'Follow the branch [skip ci]',
        content: Buffer.from(targetsText('shop', [target])).toString('base64'),
      });
      expect(await report(lab, 'env add dr')).toMatchObject({
        pullRequests: [],
        said: expect.stringContaining('this token cannot see it'),
      });
    });
  });

  test('env add does the whole runbook in at most 10 writes, and declares last', async () => {
    const writes = await writesDuring(lab, () => succeed(lab, 'env add prod --reviewers lab-user'));
    expect(writes.length).toBeLessThanOrEqual(10);
    expect(writes.filter((write) => !write.endsWith('/actions/variables')).at(-1)).toMatch(
      '.environments/prod.yaml',
    );
    expect(Object.keys(await files(GITOPS, 'prod'))).toEqual([
      '.github/workflows/check-promote.yaml',
      'README.md',
    ]);
    const { 'gitops-repo.yaml': target, ...copied } = await files(CONTROL_PLANE, 'prod');
    expect(parse(target!).spec.branch).toBe('prod');
    expect(await files(CONTROL_PLANE, 'dev')).toEqual({
      ...copied,
      'gitops-repo.yaml': expect.any(String),
    });
    expect((await lab.snapshot()).github[CONTROL_PLANE]!.environments.prod!.reviewers).toHaveLength(
      1,
    );
    expect(await chain()).toEqual(['dev', 'prod']);
  });

  test('adding in the middle and in front relinks the chain, and edits no workflow', async () => {
    const workflowsOf = async () =>
      Object.entries(await files(CONTROL_PLANE, 'main')).filter(([path]) =>
        path.startsWith('.github/'),
      );
    const workflows = await workflowsOf();
    for (const command of ['env add stage --after dev', 'env add sandbox --first'])
      expect((await writesDuring(lab, () => succeed(lab, command))).length).toBeLessThanOrEqual(10);
    expect(await chain()).toEqual(['sandbox', 'dev', 'stage', 'prod']);
    expect(await files(CONTROL_PLANE, 'sandbox')).toHaveProperty(['configs/team.yaml']);
    expect(await workflowsOf()).toEqual(workflows);
  });

  test('env list draws the chain with commits and health', async () => {
    const pin = parse((await files(CONTROL_PLANE, 'dev'))['base-repo.yaml']!).spec.commit.slice(
      0,
      7,
    );
    expect((await succeed(lab, 'env list')).stdout.split('\n')).toEqual([
      ...[
        'main',
        ' ↓',
        `sandbox  ${pin}  healthy`,
        ' ↓',
        `dev      ${pin}  healthy`,
        ' ↓',
        `stage    ${pin}  healthy`,
      ],
      ...[' ↓ once lab-user approves', `prod     ${pin}  healthy`],
    ]);
  });

  test('env remove unlinks and undeclares, keeps the branches, and can be undone', async () => {
    const before = await refs(GITOPS);
    await succeed(lab, 'env remove stage');
    expect(await chain()).toEqual(['sandbox', 'dev', 'prod']);
    expect(await files(CONTROL_PLANE, 'main')).not.toHaveProperty(['.environments/stage.yaml']);
    expect(await refs(GITOPS)).toEqual(before);
    await succeed(lab, 'env add stage');
    expect(await chain()).toEqual(['sandbox', 'dev', 'prod', 'stage']);
    expect(await refs(GITOPS)).toEqual(before);
  });

  test('--delete-branches takes its branches, and none that were cut from them', async () => {
    await succeed(lab, 'env remove dev --delete-branches');
    expect(await chain()).toEqual(['sandbox', 'prod', 'stage']);
    for (const name of [CONTROL_PLANE, GITOPS]) {
      const branches = Object.keys(await refs(name)).filter((ref) => !ref.includes('/kalypso/'));
      expect(branches.map((ref) => ref.slice(11))).toEqual([
        'dev2',
        'main',
        'prod',
        'sandbox',
        'stage',
        'stage-old',
        'stage2',
      ]);
    }
    expect(await report(lab, 'plan --detailed-exitcode')).toMatchObject({ exitCode: 0 });
  });

  test('an ephemeral environment comes and goes without touching the file, the chain or the state', async () => {
    const ours = () =>
      Promise.all(
        ['kalypso.yaml', '.kalypso/kalypso/terraform.tfstate'].map((file) =>
          readWorkFile(lab, file),
        ),
      );
    const [before, world] = [await ours(), await lab.snapshot()];
    await succeed(lab, 'env add pr123 --ephemeral --from sandbox');
    expect(await lab.kubernetes.get(`${NAMESPACES}/pr123`)).toBeDefined();
    expect(await chain()).toEqual(['sandbox', 'prod', 'stage']);
    expect(await report(lab, 'plan --detailed-exitcode')).toMatchObject({ exitCode: 0 });

    await succeed(lab, 'env remove pr123');
    const after = await lab.snapshot();
    after.github[CONTROL_PLANE]!.refs['refs/heads/main'] =
      world.github[CONTROL_PLANE]!.refs['refs/heads/main']!;
    expect(after).toEqual(world);
    expect(await ours()).toEqual(before);
    expect((await succeed(lab, 'env remove pr123 --ephemeral')).stdout).toBe(
      'pr123 is gone already.',
    );
  });
});
