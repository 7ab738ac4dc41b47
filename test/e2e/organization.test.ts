/** What an organization imposes during and after an install, and what `status` reads back. */
import { beforeAll, describe, expect, test } from '@jest/globals';
import { seedingMessage } from '../../lib/bootstrap/preflight/github/rules.js';
import { plannedWrites } from '../../lib/bootstrap/preflight/github/writes.js';
import { State } from '../../lib/services/terraform/state.js';
import { bootstrap, report, sharedLab, succeed, writeConfig, writesDuring } from './support.js';

const lab = sharedLab();
const ORG = { login: 'corp', type: 'Organization' } as const;
const [PLANE, GITOPS] = ['corp/kalypso-control-plane', 'corp/kalypso-gitops'];
const SIGNED = [{ branches: ['~ALL'], rules: ['required_signatures'] }];
let asOwner: { env: { GITHUB_TOKEN: string } };

const configure = (...reviewers: string[]) =>
  writeConfig(lab, {
    cluster: { kubeContext: 'lab' },
    repositories: { create: true },
    github: { org: ORG.login },
    environments: ['dev', { name: 'prod', reviewers }],
  });
const repository = async (name: string) => (await lab.snapshot()).github[name]!;
const approvers = async () => (await repository(PLANE)).environments.prod!.reviewers;

/** The links of `status` that are at fault, with their words. */
async function faults() {
  const { exitCode, links } = await report(lab, 'status');
  const broken = links.filter(({ state }: any) => state !== 'ok' && state !== 'waiting');
  expect(exitCode).toBe(broken.length > 0 ? 4 : 0);
  return broken.map(({ id, message, remedy }: any) => `${id}: ${message} ${remedy}`).join('\n');
}

beforeAll(async () => {
  lab.setAccount({ login: 'approver' });
  const members = { 'lab-user': 'admin', approver: 'member' } as const;
  const actions = { enabled: true, allowed_actions: 'local_only' } as const;
  lab.setAccount({ ...ORG, plan: 'enterprise', basePermission: 'none', members, actions });
  lab.addTeam({ org: ORG.login, slug: 'release' });
  const scopes = ['repo', 'workflow', 'delete_repo', 'admin:org'];
  asOwner = { env: { GITHUB_TOKEN: lab.addToken({ scopes }) } };
  await configure('approver', 'corp/release');
});

describe('while GitHub lags behind its writes', () => {
  test('a ruleset that the token could not see stops the run before any file is seeded', async () => {
    lab.setLag({ seed: 1 });
    lab.setAccount({ ...ORG, rulesets: SIGNED });
    lab.env.GITHUB_TOKEN = lab.addToken({ scopes: ['repo', 'workflow', 'read:org'] });
    const { errors, warnings } = await report(lab, 'up');
    expect(warnings).toContain('ACCESS_UNKNOWN');
    expect(new Set(errors)).toEqual(new Set(['BRANCH_PROTECTED']));
    expect(Object.keys(await lab.files({ repository: PLANE, branch: 'main' }))).toEqual([
      'README.md',
    ]);
  });

  test('up succeeds once it is lifted, and both reviewers are really required', async () => {
    lab.setAccount({ ...ORG, rulesets: [] });
    await succeed(lab, 'up');
    // How many requests come soon enough to miss depends on the machine's speed.
    expect(lab.lagged()).toBeGreaterThan(0);
    lab.setLag();
    expect((await approvers()).map(({ type }) => type).sort()).toEqual(['Team', 'User']);
    await succeed(lab, 'plan --detailed-exitcode');
  });

  test('the rules were checked against the files and messages that seeding writes', async () => {
    for (const [role, name] of [
      ['controlPlane', PLANE],
      ['gitops', GITOPS],
    ] as const) {
      const writes = plannedWrites(
        { state: new State(), config: { ci: {} } } as any,
        role,
        { kind: 'new' } as any,
        ['dev', 'prod'],
      );
      const branches = Object.keys((await repository(name)).refs).map((ref) => ref.slice(11));
      expect(writes.map(({ branch }) => branch).sort()).toEqual(branches.sort());
      for (const { branch, files } of writes) {
        const seeded = Object.keys(await lab.files({ repository: name, branch }));
        expect(seeded).toEqual(expect.arrayContaining([...files]));
      }
    }
    const { commit } = (await lab.github('GET', `/repos/${GITOPS}/commits/main`)).body;
    const files = Object.keys(await lab.files({ repository: GITOPS, branch: 'main' }));
    expect(files.map((file) => seedingMessage(file))).toContain(
      commit.message.trim().replace(/\S+$/, '0'),
    );
  });
});

describe('after the install', () => {
  test('status names lost reviewers and a public repository, and up mends both', async () => {
    await lab.setRepository({ name: PLANE, environments: { prod: { reviewers: [] } } });
    await lab.setRepository({ name: GITOPS, private: false });
    expect(await faults()).toMatch(
      /^repositories: .* is public.*\nprod:promotion: .*prod needs no approval/,
    );
    expect((await bootstrap(lab, 'env list')).stdout).toContain('↓ without the approval');
    await succeed(lab, 'up');
    expect(await faults()).toBe('');
    expect(await approvers()).toHaveLength(2);
    expect((await repository(GITOPS)).settings.private).toBe(true);
  });

  test.each([
    [GITOPS, { actions: { enabled: false } }, `turned off for ${GITOPS}`],
    [PLANE, { workflowStates: { 'cd.yaml': 'disabled_manually' } }, 'cd.yaml of corp'],
    [PLANE, { workflowStates: { 'check-promote.yaml': 'unregistered' } }, 'has not registered'],
  ] as const)('status names %s with %j', async (name, setup, words) => {
    await lab.setRepository({ name, ...setup });
    expect(await faults()).toMatch(new RegExp(`^actions: .*${words}`));
    await lab.setRepository({ name, actions: { enabled: true }, workflowStates: {} });
    expect(await faults()).toBe('');
  });

  test('up is not green where an action that the team added is forbidden', async () => {
    const path = '.github/workflows/cd.yaml';
    const seeded = (await lab.files({ repository: PLANE, branch: 'main' }))[path]!;
    const edited = seeded.replace(/^( +)steps:\n/m, '$&$1  - uses: actions/checkout@v4\n');
    await lab.setRepository({ name: PLANE, branches: { main: { [path]: edited } } });
    expect(await report(lab, 'up')).toMatchObject({
      exitCode: 4,
      said: expect.stringContaining('forbids actions/checkout@v4'),
    });
    lab.setAccount({ ...ORG, actions: { enabled: true } });
    expect(await faults()).toBe('');
  });

  test("a stored token is judged by its own rights, and not by its user's role", async () => {
    const read = { metadata: 'read', contents: 'read', actions: 'read' } as const;
    const secret = lab.addToken({ permissions: read });
    const env = { KALYPSO_SCHEDULER_TOKEN: secret, KALYPSO_PROMOTION_TOKEN: secret };
    const before = await lab.snapshot();
    const { errors, said } = await report(lab, 'check', { env });
    expect(errors).toEqual(['REPOSITORY_READ_ONLY', 'REPOSITORY_READ_ONLY']);
    expect(said).toContain('cannot write contents or open pull requests or open issues');
    expect(said).toContain('cannot start workflows');

    const named = ['contents', 'workflows', 'pull_requests', 'issues', 'actions'];
    const write = Object.fromEntries(named.map((name) => [name, 'write' as const]));
    lab.changeToken({ secret, permissions: { ...read, ...write } });
    await succeed(lab, 'check', { env });
    expect(await lab.snapshot()).toEqual(before);
  });

  test('env list draws no link that is gone, and shows an ephemeral environment', async () => {
    await succeed(lab, 'env add pr1 --ephemeral');
    await lab.github('DELETE', `/repos/${PLANE}/environments/dev/variables/NEXT_ENVIRONMENT`);
    expect((await bootstrap(lab, 'env list')).stdout).toMatch(
      /\ndev .*\n +no link\nprod .*Nothing is promoted.*\n\nOutside the chain:\npr1 .*healthy/,
    );
    expect((await report(lab, 'status')).links).toContainEqual(
      expect.objectContaining({ id: 'pr1:sync', state: 'ok' }),
    );
    expect(await writesDuring(lab, () => succeed(lab, 'up'))).toContainEqual(
      expect.stringContaining('/variables'),
    );
    expect((await succeed(lab, 'env list')).stdout).toContain(
      '↓ once approver or corp/release approves',
    );
  });

  test('status names a repository that is gone', async () => {
    await lab.github('DELETE', `/repos/${GITOPS}`, undefined, asOwner.env.GITHUB_TOKEN);
    expect(await faults()).toContain(`repositories: ${GITOPS} is gone`);
  });
});
