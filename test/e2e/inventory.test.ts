import { GithubProvider } from '@cdktf/provider-github/lib/provider/index.js';
import { beforeAll, expect, test } from '@jest/globals';
import { parse } from 'yaml';
import {
  ControlPlaneRepo,
  GitOpsRepo,
  PromotionEnvironment,
  SecretValue,
} from '../../constructs/index.js';
import { deploy, stackOf } from './stacks.js';
import { sharedLab, writesDuring } from './support.js';

const [CONTROL_PLANE, GITOPS] = ['lab-org/control', 'lab-org/gitops'];
const lab = sharedLab();
let module: Awaited<ReturnType<typeof deploy>>;

function deployChain(...names: string[]) {
  const stack = stackOf(lab, 'chain', (stack) => {
    new GithubProvider(stack, 'github', { owner: 'lab-org', writeDelayMs: 1 });
    const at = (name: string) => ({ owner: 'lab-org', name });
    const promotionToken = SecretValue.fromVariable(stack, 'promotion_token', 'A token.');
    const controlPlane = new ControlPlaneRepo(stack, 'control', {
      ...at('control'),
      gitops: at('gitops'),
    });
    const gitops = new GitOpsRepo(stack, 'gitops', {
      ...at('gitops'),
      controlPlane,
      promotionToken,
    });
    let after: PromotionEnvironment | undefined;
    for (const name of names) {
      const aheadOf = after ? [] : names.slice(1);
      after = new PromotionEnvironment(stack, name, { name, controlPlane, gitops, after, aheadOf });
    }
  });
  return deploy(lab, stack);
}

/** Enough to push everything else off the first page of a listing. */
const pageOf = <T>(prefix: string, value: T) =>
  Object.fromEntries(Array.from({ length: 31 }, (_, at) => [`${prefix}${at}`, value]));

async function resourcesInState(): Promise<any[]> {
  const { resources } = JSON.parse((await module.run('state', 'pull')).stdout);
  return resources.filter((one: any) => one.mode === 'managed' && one.instances.length > 0);
}

async function callsOfPlan() {
  const calls = () => lab.requests().filter(({ service }) => service === 'github').length;
  const earlier = calls();
  await module.settle();
  return calls() - earlier;
}

beforeAll(async () => {
  await deployChain();
  const branches = pageOf('a', { 'README.md': 'Theirs' });
  const variables = { ...pageOf('A', 'x'), FIRST_ENVIRONMENT: 'theirs' };
  await lab.setRepository({ name: CONTROL_PLANE, branches, variables });
  await lab.setRepository({ name: GITOPS, branches: { ...branches, qa: { theirs: 'Theirs' } } });
  module = await deployChain('dev', 'qa');
});

test('what is on a later page of a listing is left alone', async () => {
  expect(await lab.files({ repository: GITOPS, branch: 'qa' })).toEqual({ theirs: 'Theirs' });
  expect((await lab.snapshot()).github[CONTROL_PLANE]!.variables).toMatchObject({
    FIRST_ENVIRONMENT: 'theirs',
    NEXT_ENVIRONMENT_DEV: 'qa',
  });
  const modules = (await resourcesInState()).map(({ module }) => module);
  expect(modules).toContain('module.dev.module.gitops_branch');
  expect(modules).not.toContain('module.qa.module.gitops_branch');
});

test('a branch that its listing skips is not taken for deleted', async () => {
  const body = [{ name: 'main', protected: false }];
  lab.fault({ service: 'github', method: 'GET', path: '/branches$', status: 200, body });
  const earlier = lab.requests().length;
  await module.settle().finally(() => lab.clearFaults());
  const skipping = lab
    .requests()
    .slice(earlier)
    .filter(({ faulted }) => faulted);
  expect(skipping).toHaveLength(2);
});

test('environments that are added together copy the nearest one that exists, at 16 calls a plan each', async () => {
  await lab.setRepository({ name: CONTROL_PLANE, branches: { qa: { 'team.yaml': 'Theirs' } } });
  const before = await callsOfPlan();
  module = await deployChain('dev', 'qa', 'stage', 'canary', 'prod');

  for (const branch of ['stage', 'canary', 'prod']) {
    const files = await lab.files({ repository: CONTROL_PLANE, branch });
    expect(files['team.yaml']).toBe('Theirs');
    expect(parse(files['gitops-repo.yaml']!).spec.branch).toBe(branch);
  }
  expect(((await callsOfPlan()) - before) / 3).toBeLessThanOrEqual(16);
});

test("an environment depends on no other's resources or data sources but its neighbour's", async () => {
  const dependencies = (await resourcesInState())
    .filter(({ module }) => module?.startsWith('module.prod.'))
    .flatMap(({ instances }) => instances[0].dependencies ?? []);
  const environments = dependencies.flatMap(
    (one) => /^module\.(dev|qa|stage|canary)\./.exec(one)?.[1] ?? [],
  );
  expect([...new Set(environments)]).toEqual(['canary']);
});

test('environments that are added together at the front all copy the first that exists', async () => {
  await lab.setRepository({ name: CONTROL_PLANE, branches: { dev: { 'dev.yaml': 'Theirs' } } });
  await deployChain('early', 'later', 'dev', 'qa', 'stage', 'canary', 'prod');

  for (const branch of ['early', 'later'])
    expect((await lab.files({ repository: CONTROL_PLANE, branch }))['dev.yaml']).toBe('Theirs');
});

test('a new environment starts from the last merge that passed the one before, or else from the first pin', async () => {
  const [failed, passed] = ['f'.repeat(40), 'a'.repeat(40)];
  const pinOf = async (branch: string) =>
    (await lab.files({ repository: CONTROL_PLANE, branch }))['base-repo.yaml']!;
  const seeded = await pinOf('kalypso/seed');
  const first = parse(seeded).spec.commit;
  const byHand = (commit: string) =>
    `# Was ${failed}.\r\n---\r\n{ kind: BaseRepo, metadata: { name: other }, spec: { commit: ${failed} } }\r\n` +
    `---\r\nkind: BaseRepo\r\nmetadata: { name: main }\r\nspec:\r\n    commit:   '${commit}' # Ours.\r\n`;
  await lab.setRepository({
    name: CONTROL_PLANE,
    branches: {
      dev: { 'base-repo.yaml': byHand(failed) },
      prod: { 'base-repo.yaml': seeded.replace(first, failed) },
    },
  });
  await lab.setRepository({
    name: GITOPS,
    branches: { 'kalypso/passed/dev': { '.github/tracking/Promoted_Commit_Id': passed } },
  });
  const chain = 'early later dev test uat qa stage canary prod dr'.split(' ');
  module = await deployChain(...chain);

  expect(await pinOf('test')).toBe(byHand(passed));
  // Nothing has passed an environment that is new itself.
  expect(await pinOf('uat')).toBe(byHand(first));
  expect(await pinOf('dr')).toBe(seeded);
  await module.settle();
});

test('a control plane that the token can only read is planned, when nothing is to be written', async () => {
  const branches = { main: { '.environments/dev.yaml': 'Theirs' }, dev: { theirs: 'Theirs' } };
  for (const name of ['others/control', 'others/gitops'])
    await lab.setRepository({ name, branches, private: false, permission: 'read' });
  const stack = stackOf(lab, 'readable', (stack) => {
    new GithubProvider(stack, 'github', { owner: 'others' });
    const controlPlane = ControlPlaneRepo.fromAttributes(stack, 'control', {
      owner: 'others',
      name: 'control',
    });
    const gitops = GitOpsRepo.fromAttributes(stack, 'gitops', { owner: 'others', name: 'gitops' });
    new PromotionEnvironment(stack, 'dev', { name: 'dev', controlPlane, gitops });
  });
  expect(await writesDuring(lab, () => deploy(lab, stack))).toEqual([]);
});
