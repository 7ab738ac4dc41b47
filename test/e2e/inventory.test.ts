import { GithubProvider } from '@cdktf/provider-github/lib/provider/index.js';
import { beforeAll, expect, test } from '@jest/globals';
import { parse } from 'yaml';
import { ControlPlaneRepo, GitOpsRepo, PromotionEnvironment } from '../../constructs/index.js';
import { deploy, stackOf } from './stacks.js';
import { sharedLab } from './support.js';

const [CONTROL_PLANE, GITOPS] = ['lab-org/control', 'lab-org/gitops'];
const lab = sharedLab();
let module: Awaited<ReturnType<typeof deploy>>;

function deployChain(...names: string[]) {
  const stack = stackOf(lab, 'chain', (stack) => {
    new GithubProvider(stack, 'github', { owner: 'lab-org', writeDelayMs: 1 });
    const at = (name: string) => ({ owner: 'lab-org', name });
    const controlPlane = ControlPlaneRepo.fromAttributes(stack, 'control', at('control'));
    const gitops = GitOpsRepo.fromAttributes(stack, 'gitops', at('gitops'));
    let after: PromotionEnvironment | undefined;
    for (const name of names)
      after = new PromotionEnvironment(stack, name, { name, controlPlane, gitops, after });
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
  const readme = { 'README.md': 'Seed\n' };
  const branches = { main: readme, ...pageOf('a', readme), 'kalypso/seed': readme };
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
  const branches = (await resourcesInState()).filter(({ type }) => type === 'github_branch');
  expect(branches.map(({ name }) => name).sort()).toEqual([
    'dev_control_plane_branch',
    'dev_gitops_branch',
    'qa_control_plane_branch',
  ]);
});

test.each(['/branches$', '/actions/variables$', '/git/trees/main$', '/git/trees/[0-9a-f]{40}$'])(
  'a plan fails when the listing %s does',
  async (path) => {
    lab.fault({ service: 'github', method: 'GET', path, status: 404 });
    const failure = await module.run('plan').catch(String);
    lab.clearFaults();
    expect(failure).toMatch(/Error: GET [^]*404/);
  },
);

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

test('an environment depends on none but its neighbour', async () => {
  const dependencies = (await resourcesInState())
    .filter(({ name }) => name.startsWith('prod_'))
    .flatMap(({ instances }) => instances[0].dependencies ?? []);
  const environments = dependencies.flatMap(
    (one) => /\.(dev|qa|stage|canary)_/.exec(one)?.[1] ?? [],
  );
  expect([...new Set(environments)]).toEqual(['canary']);
});
