import { mkdir, symlink, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { afterEach, beforeAll, describe, expect, test } from '@jest/globals';
import { stringify } from 'yaml';
import { CRDS } from '../lab/kubernetes/client.js';
import {
  arrangeControlPlane,
  arrangeGitOps,
  THEIR_CONTROL_PLANE,
  THEIR_GITOPS,
} from './brought.js';
import { documentedTokens } from './documented-tokens.js';
import {
  bootstrap,
  ON_CONTEXT,
  readWorkFile,
  report,
  sharedLab,
  succeed,
  writeConfig,
  writesDuring,
} from './support.js';

const NEW = '--create-cluster --create-repos';
const brought = (controlPlane = THEIR_CONTROL_PLANE, gitops = THEIR_GITOPS) =>
  `--kube-context lab --control-plane-repo ${controlPlane} --gitops-repo ${gitops}`;
const aks = (name: string) => `--cluster-name ${name} --resource-group theirs --create-repos`;
const kalypsoObject = (kind: string, spec: object) =>
  stringify({
    apiVersion: 'scheduler.kalypso.io/v1alpha1',
    kind,
    metadata: { name: 'shop' },
    spec,
  });

describe('before anything is written', () => {
  const lab = sharedLab();
  beforeAll(async () => {
    await arrangeControlPlane(lab);
    await arrangeGitOps(lab);
  });
  afterEach(() => lab.clearFaults());

  /** `up` exits 3 with exactly these codes, and writes nothing. */
  async function refused(flags: string, codes: string[], env = {}) {
    let result: any;
    const writes = await writesDuring(
      lab,
      async () => (result = await report(lab, `up ${flags}`, { env })),
    );
    expect({
      exitCode: result.exitCode,
      errors: result.errors.sort(),
      writes,
      said: result.said,
    }).toEqual({
      exitCode: 3,
      errors: codes.sort(),
      writes: [],
      // The same on both sides, so that a failure shows it. Callers check its words.
      said: result.said,
    });
    return result.said as string;
  }

  test('bad input exits 2 before any service is called', async () => {
    await writeFile(join(lab.dir, 'wrong.yaml'), 'cluster:\n  create: true\n  nodecont: 3\n');
    const earlier = lab.requests().length;
    const wrongKey = await bootstrap(lab, '--config wrong.yaml --create-repos');
    expect(wrongKey).toMatchObject({
      exitCode: 2,
      stdout: '',
      stderr: expect.stringMatching(/wrong\.yaml:3.*nodeCount/s),
    });
    expect(await report(lab, 'up')).toMatchObject({
      exitCode: 2,
      errors: Array(3).fill('CONFIG_MISSING'),
    });
    expect((await bootstrap(lab, `env add pre-prod ${ON_CONTEXT}`)).stderr).toMatch(
      /hyphen.*preprod/s,
    );
    expect(lab.requests()).toHaveLength(earlier);
  });

  test('problems of GitHub, Azure and the charts are reported together', async () => {
    lab.fault({ service: 'charts', path: 'flux2/index', status: 404 });
    const GITHUB_TOKEN = lab.addToken({ scopes: ['repo'], rateLimitRemaining: 50 });
    const codes = [
      'AZURE_REGION_UNKNOWN',
      'CHART_UNAVAILABLE',
      'GITHUB_OWNER_UNUSABLE',
      'GITHUB_RATE_LIMIT_LOW',
      'GITHUB_TOKEN_SCOPE',
    ];
    await refused(`${NEW} --org lab-orgg --location moonbase`, codes, { GITHUB_TOKEN });
  });

  test('missing tools are reported together, with install commands', async () => {
    const PATH = join(lab.dir, 'only-node');
    await mkdir(PATH);
    await symlink(process.execPath, join(PATH, 'node'));
    const env = { PATH, GITHUB_TOKEN: ' ', ARM_CLIENT_ID: undefined };
    const said = await refused(NEW, ['CREDENTIAL_MISSING', 'TOOL_MISSING', 'TOOL_MISSING'], env);
    expect(said).toMatch(
      /kubectl is not installed.*macOS: brew install hashicorp.*Linux: .*azure-cli/s,
    );
  });

  test('a bad token, and one that cannot stand in', async () => {
    await refused(ON_CONTEXT, ['GITHUB_TOKEN_INVALID'], { GITHUB_TOKEN: 'ghp_mistypedmistyped' });
    const unset = { KALYPSO_SCHEDULER_TOKEN: '', TF_VAR_scheduler_token: '' };
    const GITHUB_TOKEN = lab.addToken({
      prefix: 'ghs_',
      permissions: { administration: 'write', contents: 'write', metadata: 'read' },
    });
    await refused(`${ON_CONTEXT} --org lab-org --store-main-token`, ['CREDENTIAL_MISSING'], {
      ...unset,
      GITHUB_TOKEN,
    });
  });

  test('a main token with more rights than are needed is stored only with consent', async () => {
    const unset = { KALYPSO_SCHEDULER_TOKEN: '', TF_VAR_scheduler_token: '' };
    const said = await refused(`${ON_CONTEXT} --yes`, ['CREDENTIAL_MISSING'], unset);
    expect(said).toMatch(/delete_repo.*https:\/\/github\.com\/settings.*--store-main-token/);
    await expect(readWorkFile(lab, 'kalypso.yaml')).rejects.toThrow('ENOENT');
    const again = { ...unset, GH_REPO_TOKEN: lab.env.GITHUB_TOKEN };
    expect(await report(lab, `plan ${ON_CONTEXT}`, { env: again })).toMatchObject({
      exitCode: 3,
      said: expect.stringContaining('from GH_REPO_TOKEN is the main token'),
    });

    const check = (flags: string, env: object) =>
      report(lab, `check ${flags}`, { env: { ...unset, ...env } });
    expect(await check(`${ON_CONTEXT} --store-main-token`, {})).toMatchObject({
      exitCode: 0,
      warnings: ['TOKEN_STANDS_IN', 'TOKEN_TOO_BROAD'],
    });
    const GITHUB_TOKEN = lab.addToken({ scopes: ['repo', 'workflow'] });
    expect(await check(ON_CONTEXT, { GITHUB_TOKEN })).toMatchObject({
      exitCode: 0,
      warnings: ['TOKEN_CANNOT_DELETE', 'TOKEN_STANDS_IN'],
    });
  });

  test('an organization that does not let members create', async () => {
    lab.setAccount({
      login: 'strict',
      type: 'Organization',
      members: { 'lab-user': 'member' },
      membersCanCreateRepositories: false,
    });
    await refused(`${ON_CONTEXT} --org strict`, ['GITHUB_OWNER_UNUSABLE']);
  });

  test('Azure: sign-in, a token that expires and the subscription', async () => {
    await refused(NEW, ['AZURE_LOGIN_FAILED'], { ARM_CLIENT_SECRET: 'not-the-secret' });
    const AZURE_TOKEN = lab.azureToken({ expiresInSeconds: 600 });
    expect(await refused(NEW, ['AZURE_LOGIN_FAILED'], { AZURE_TOKEN })).toMatch(
      /too soon.*az account clear/s,
    );
    await refused(NEW, ['AZURE_SUBSCRIPTION_UNUSABLE'], {
      ARM_SUBSCRIPTION_ID: '11111111-1111-1111-1111-111111111111',
    });
  });

  test('a size that is restricted or has no quota, with one that works', async () => {
    lab.setSubscription({ restrictedSizes: ['Standard_DS2_v2'] });
    const offered = /--node-size (\w+)/.exec(await refused(NEW, ['AZURE_SIZE_UNAVAILABLE']))![1];
    expect((await report(lab, `check ${NEW} --node-size ${offered}`)).exitCode).toBe(0);
    await refused(`${NEW} --node-size ${offered} --node-count 90`, ['AZURE_SIZE_UNAVAILABLE']);
    lab.setSubscription({ restrictedSizes: [] });
  });

  test.each([
    ['stopped', { state: 'stopped' }, 'CLUSTER_NOT_RUNNING', 'is Stopped'],
    ['automatic', { automatic: true }, 'CLUSTER_UNSUPPORTED', 'AKS Automatic'],
    ['private', { unreachable: true }, 'CLUSTER_UNREACHABLE', 'is unreachable'],
    ['entra', { entra: true }, 'TOOL_MISSING', 'kubelogin'],
  ] as const)('a brought cluster that is %s', async (name, setup, code, words) => {
    lab.addAksCluster({ name, resourceGroup: 'theirs', ...setup });
    expect(await refused(aks(name), [code])).toContain(words);
  });

  test('with kubelogin, Terraform plans on a cluster that signs in with Entra ID', async () => {
    lab.installKubelogin();
    expect((await succeed(lab, `plan ${aks('entra')}`)).stdout).toContain('Helm release flux');
  });

  test('a cluster whose last operation failed still runs', async () => {
    lab.addAksCluster({ name: 'failed', resourceGroup: 'theirs', state: 'failed' });
    expect(await report(lab, `check ${aks('failed')}`)).toMatchObject({
      exitCode: 0,
      warnings: ['CLUSTER_OPERATION_FAILED'],
    });
  });

  test('a Reader is told which role to ask for', async () => {
    lab.setSubscription({ role: 'Reader' });
    expect(await refused(NEW, ['AZURE_ROLE_INSUFFICIENT'])).toContain('Contributor');
    lab.setSubscription({ role: 'Contributor' });
    await succeed(lab, `check ${NEW}`);
  });

  test('a quota with no room for the surge node is a warning', async () => {
    lab.setSubscription({ quota: { cores: 4 } });
    const check = () => report(lab, `check ${NEW} --location eastus --node-count 2`);
    const { warnings } = await check();
    lab.setSubscription({ quota: { cores: 6 } });
    const later = await check();
    lab.setSubscription({ quota: {} });
    expect([warnings, later.warnings]).toEqual([['QUOTA_LOW'], []]);
  });

  test('a plan registers no resource provider, and says that up will', async () => {
    lab.setSubscription({ unregisteredProviders: ['Microsoft.ContainerService'] });
    let plan = '';
    const planning = async () => (plan = (await succeed(lab, `plan ${NEW}`)).stdout);
    expect(await writesDuring(lab, planning)).toEqual([]);
    expect(plan).toContain('register the resource provider Microsoft.ContainerService');
    lab.setSubscription({ unregisteredProviders: [] });
  });

  test('a scheduler chart that was published again', async () => {
    const pin = (chartDigest: string) =>
      writeConfig(lab, { scheduler: { chartDigest } }, 'pin.yaml');
    await pin('a'.repeat(64));
    const said = await refused(`${ON_CONTEXT} --config pin.yaml`, ['CHART_UNAVAILABLE']);
    await pin(/the digest (\w+), not/.exec(said)![1]!);
    await succeed(lab, `check ${ON_CONTEXT} --config pin.yaml`);
  });

  test('a build of the scheduler chart that needs the withdrawn sidecar', async () => {
    const body = gzipSync('image: gcr.io/kubebuilder/kube-rbac-proxy:v0.13.1');
    lab.fault({ service: 'charts', path: 'kalypso-scheduler.*tgz$', status: 200, body });
    expect(await refused(ON_CONTEXT, ['CHART_UNAVAILABLE'])).toContain('withdrawn');
  });

  test('unknown is never taken as absent', async () => {
    lab.fault({ service: 'github', path: '/kalypso-gitops$', status: 403 });
    lab.fault({ service: 'azure', path: '/resourceGroups/kalypso-rg$', status: 403 });
    await refused(NEW, ['SERVICE_UNAVAILABLE', 'SERVICE_UNAVAILABLE']);
  });

  test('a missing, empty or read-only repository', async () => {
    await lab.setRepository({ name: 'empty' });
    await refused(brought('lab-user/empty', 'lab-user/nowhere'), [
      'REPOSITORY_EMPTY',
      'REPOSITORY_NOT_FOUND',
    ]);
    await arrangeControlPlane(lab, {
      name: 'others/platform',
      gitops: 'others/gitops',
      permission: 'read',
    });
    await arrangeGitOps(lab, {
      name: 'others/gitops',
      controlPlane: 'others/platform',
      permission: 'read',
    });
    expect(
      await refused(brought('others/platform', 'others/gitops'), ['REPOSITORY_READ_ONLY']),
    ).toContain('gh repo fork others/gitops');
  });

  test('a control plane needs only read access, until an environment is added', async () => {
    await arrangeControlPlane(lab, { name: 'others/readable', permission: 'read' });
    const flags = brought('git@github.com:Others/Readable.git');
    expect(await report(lab, `check ${flags}`)).toMatchObject({
      exitCode: 0,
      warnings: ['PROMOTION_WILL_NOT_FOLLOW', 'PROMOTION_WILL_NOT_FOLLOW'],
      said: expect.stringMatching(/promotion token .* cannot write others\/readable/i),
    });
    await refused(`${flags} --environments dev,stage`, ['REPOSITORY_READ_ONLY']);
  });

  test("an app's token, which GitHub reports as having no rights, is not refused", async () => {
    const permissions = {
      contents: 'write',
      metadata: 'read',
      actions: 'write',
      secrets: 'write',
      variables: 'write',
      pull_requests: 'write',
      environments: 'write',
    } as const;
    const env = { GITHUB_TOKEN: lab.addToken({ prefix: 'ghs_', permissions }) };
    expect((await succeed(lab, `check ${brought()}`, { env })).stdout).toBe('All checks passed.');
  });

  test('a main token that stands in is tried as the tokens that it replaces', async () => {
    const { GITHUB_TOKEN } = documentedTokens(lab);
    const env = { GITHUB_TOKEN, KALYPSO_PROMOTION_TOKEN: '', TF_VAR_promotion_token: '' };
    await refused(brought(), ['CREDENTIAL_MISSING'], env);
    expect(await report(lab, `check ${brought()} --store-main-token`, { env })).toMatchObject({
      errors: ['REPOSITORY_READ_ONLY'],
      warnings: expect.arrayContaining(['TOKEN_TOO_BROAD']),
      said: expect.stringContaining('The promotion token from GITHUB_TOKEN cannot start workflows'),
    });
    await succeed(lab, `check ${brought()}`, { env: { GITHUB_TOKEN } });
  });

  test("a registered repository behind another organization's SAML stops nothing", async () => {
    const workload = { repo: 'https://github.com/locked/shop', branch: 'main', path: '.' };
    const dev = { 'shop.yaml': kalypsoObject('WorkloadRegistration', { workload }) };
    await lab.setRepository({ name: 'locked/shop', permission: 'read' });
    await arrangeControlPlane(lab, { name: 'lab-org/registers', branches: { dev } });
    const GITHUB_TOKEN = lab.addToken({ scopes: ['repo'], unauthorizedFor: ['locked'] });
    const result = await report(lab, 'validate lab-org/registers', { env: { GITHUB_TOKEN } });
    expect(result.exitCode).toBe(0);
    expect(result.findings).toContainEqual(
      expect.objectContaining({ rule: 'repository-unreadable' }),
    );
  });

  test('an added environment whose link the workflows cannot read gets the whole expression', async () => {
    const workflow = 'jobs:\n  a:\n    env: { NEXT: "${{ secrets.NEXT_ENVIRONMENT }}" }\n';
    const main = Object.fromEntries(
      ['cd', 'check-promote'].map((name) => [`.github/workflows/${name}.yaml`, workflow]),
    );
    await arrangeControlPlane(lab, { name: 'lab-org/secretive', branches: { main } });
    const { said } = await report(
      lab,
      `check ${brought('lab-org/secretive')} --environments dev,qa`,
    );
    expect(said).toMatch(/vars\.NEXT_ENVIRONMENT .*vars\[format\('NEXT_ENVIRONMENT_\{0\}'/);
  });

  test('ci.package says that it seeds nothing in a brought control plane', async () => {
    await writeConfig(lab, { ci: { package: './tool.tgz' } }, 'ci.yaml');
    expect((await report(lab, `check ${brought()} --config ci.yaml`)).warnings).toEqual([
      'PREVIEW_NOT_SEEDED',
    ]);
  });

  test('a control plane that writes elsewhere, with the edit to make', async () => {
    const said = await refused(
      `--kube-context lab --control-plane-repo ${THEIR_CONTROL_PLANE} --create-repos`,
      ['GITOPS_MISMATCH'],
    );
    expect(said).toMatch(
      /gitops-repo\.yaml, line \d+.*repo: https:\/\/github\.com\/lab-user\/kalypso-gitops/,
    );
  });

  test('a source on another host is refused, also where a scheduler runs', async () => {
    const workload = { repo: 'https://github.com.example/a/b', branch: 'main', path: '.' };
    const dev = { 'shop.yaml': kalypsoObject('WorkloadRegistration', { workload }) };
    await arrangeControlPlane(lab, { name: 'lab-org/leaks', branches: { dev } });
    await writeConfig(lab, { scheduler: { install: false } }, 'running.yaml');
    const { errors, said } = await report(
      lab,
      `check ${brought('lab-org/leaks')} --config running.yaml`,
    );
    expect(errors).toContain('CONTROL_PLANE_INVALID');
    expect(said).toMatch(/dev:shop\.yaml:\d+: .*scheduler's token/);
  });

  test('a control plane that would stop the scheduler, and a protected main', async () => {
    await arrangeControlPlane(lab, {
      name: 'lab-org/broken',
      branches: { dev: { 'values.yaml': 'replicas: 2\n' } },
      rulesets: [{ branches: ['main'], rules: ['pull_request'] }],
    });
    const said = await refused(`${brought('lab-org/broken')} --environments dev,stage`, [
      'BRANCH_PROTECTED',
      'CONTROL_PLANE_INVALID',
    ]);
    expect(said).toContain('dev:values.yaml:1');
    expect((await bootstrap(lab, 'validate lab-org/broken')).exitCode).toBe(3);
  });

  test("people's pull requests and folders that the scheduler would delete", async () => {
    await arrangeControlPlane(lab, { name: 'lab-org/busy', gitops: 'lab-org/busy-gitops' });
    await arrangeGitOps(lab, {
      ...{ name: 'lab-org/busy-gitops', controlPlane: 'lab-org/busy' },
      branches: { dev: { 'docs/runbook.md': 'Ours\n' } },
      pullRequests: [{ base: 'dev' }],
    });
    const flags = brought('lab-org/busy', 'lab-org/busy-gitops');
    expect(await refused(flags, ['GITOPS_CONTENT_AT_RISK'])).toMatch(
      /close https:\S+\/pull\/1.*delete docs\//s,
    );
    expect(await report(lab, `check ${flags} --allow-destroy`)).toMatchObject({
      exitCode: 0,
      warnings: ['GITOPS_CONTENT_AT_RISK'],
    });
  });

  test('a fork that still reads its origin gets one error, in its own declaration', async () => {
    await arrangeControlPlane(lab, {
      ...{ name: 'others/origin', gitops: 'others/gitops', permission: 'read' },
      branches: { dev: { 'values.yaml': 'replicas: 2\n' } },
    });
    const path = '.environments/dev.yaml';
    const declaration = (await lab.files({ repository: 'others/origin', branch: 'main' }))[path]!;
    const name = 'lab-org/new-fork';
    await arrangeControlPlane(lab, { name, branches: { main: { [path]: declaration } } });
    expect(await refused(brought(name), ['GITOPS_MISMATCH'])).toMatch(
      /In \.environments\/dev\.yaml, line \d+, on main, write "repo: \S+new-fork"/,
    );
    const main = { [path]: declaration.replace('others/origin', name) };
    await lab.setRepository({ name, branches: { main } });
    await succeed(lab, `check ${brought(name)}`);
  });

  test("a fork's settings, and workflows whose secrets and links are missing", async () => {
    const [name, gitops] = ['lab-org/fork', 'lab-org/fork-gitops'];
    const workflow = 'jobs:\n  a:\n    env: { TOKEN: "${{ secrets.CD_TOKEN }}" }\n';
    await arrangeControlPlane(lab, {
      ...{ name, gitops, workflowStates: { 'ci.yaml': 'disabled_fork' } },
      branches: { main: { '.github/workflows/cd.yaml': workflow } },
    });
    await arrangeGitOps(lab, { name: gitops, controlPlane: name, hasIssues: false });
    const said = await refused(brought(name, gitops), ['ACTIONS_DISABLED']);
    expect(said).toContain('has issues turned off');
    expect(said).toContain('secrets that are not set: CD_TOKEN');

    await lab.setRepository({ name, workflowStates: {}, secrets: { CD_TOKEN: 'set' } });
    await lab.setRepository({ name: gitops, hasIssues: true });
    expect(await report(lab, `check ${brought(name, gitops)}`)).toMatchObject({
      exitCode: 0,
      warnings: [],
    });
  });

  test("a stale file in a live target's folder stays, and an unreadable workload goes whole", async () => {
    const [name, gitops] = ['lab-org/running', 'lab-org/running-gitops'];
    const workload = { repo: 'https://github.com/others/shop', branch: 'main', path: '.' };
    const dev = {
      'shop.yaml': kalypsoObject('WorkloadRegistration', { workload, workspace: 'shop' }),
      'shop-policy.yaml': kalypsoObject('SchedulingPolicy', {
        deploymentTargetSelector: { workspace: 'shop', labelSelector: {} },
        clusterTypeSelector: { labelSelector: {} },
      }),
    };
    const files = { 'default/shop-web/reconciler.yaml': '', 'default/shop-web/old.yaml': '' };
    const retired = { 'workload/kustomization.yaml': null, 'workload/README.md': 'Retired' };
    await arrangeControlPlane(lab, { name, gitops, branches: { dev, 'kalypso/sample': retired } });
    await arrangeGitOps(lab, { name: gitops, controlPlane: name, branches: { dev: files } });
    expect(await refused(brought(name, gitops), ['GITOPS_CONTENT_AT_RISK'])).toContain(
      'delete default/shop-web/, unless its token can read https://github.com/others/shop',
    );

    const deploymentTargets = [{ name: 'web', environment: 'dev', manifests: workload }];
    const main = { 'workload.yaml': kalypsoObject('Workload', { deploymentTargets }) };
    await lab.setRepository({ name: 'others/shop', permission: 'read', branches: { main } });
    expect(await report(lab, `check ${brought(name, gitops)}`)).toMatchObject({
      exitCode: 0,
      warnings: expect.arrayContaining(['GITOPS_FILE_STALE']),
      said: expect.stringContaining('default/shop-web/old.yaml'),
    });
  });

  test('reviewers that the plan cannot enforce, and a namespace that is taken', async () => {
    await lab.run`kubectl create namespace shop`;
    await writeFile(
      join(lab.dir, 'gated.yaml'),
      'environments: [{ name: shop, reviewers: [lab-user] }]\n',
    );
    const GITHUB_TOKEN = lab.addToken({ scopes: ['repo', 'workflow', 'user'] });
    await refused(
      `${ON_CONTEXT} --config gated.yaml`,
      ['GITHUB_PLAN_INSUFFICIENT', 'NAMESPACE_TAKEN'],
      { GITHUB_TOKEN },
    );
  });

  test('our tag on something outside state warns that the state is missing', async () => {
    lab.addAksCluster({
      name: 'kalypso-cluster',
      resourceGroup: 'kalypso-rg',
      tags: { 'kalypso-bootstrap': 'kalypso' },
    });
    const result = await report(lab, `check ${NEW}`);
    expect(result).toMatchObject({
      exitCode: 0,
      warnings: ['STATE_MISSING'],
      found: { 'cluster.create': false },
    });
  });

  const install = (release: string, chart: string, repository: string, ...flags: string[]) =>
    lab.run`helm install ${release} ${chart} --devel --repo ${repository} --create-namespace ${flags}`;

  test("a Flux that applies as a service account with no rights, as AKS's extension does", async () => {
    await install(
      'theirs',
      'flux2',
      lab.env.KALYPSO_FLUX_CHART_REPOSITORY,
      '--namespace=flux-system',
    );
    const value = ['--default-service-account=flux-applier'];
    const patch = JSON.stringify([
      { op: 'add', path: '/spec/template/spec/containers/0/args', value },
    ]);
    await lab.run`kubectl -n flux-system patch deployment kustomize-controller --type json -p ${patch}`;
    await lab.run`kubectl -n flux-system rollout status deployment kustomize-controller`;
    const said = await refused(ON_CONTEXT, ['FLUX_INCOMPATIBLE', 'FLUX_INCOMPATIBLE']);
    expect(said).toContain('multiTenancy.enforce=false');

    for (const [, remedy] of said.matchAll(/`(kubectl .*?)`/g)) await lab.run`sh -c ${remedy!}`;
    await succeed(lab, `check ${ON_CONTEXT}`);
  });

  test('a scheduler of another control plane, a Flux without v1beta2, and a sync of the same name', async () => {
    const values =
      'controlPlaneURL=https://github.com/others/platform,controlPlaneBranch=main,ghRepoToken=theirs';
    await install(
      'kalypso-scheduler',
      'kalypso-scheduler',
      lab.env.KALYPSO_SCHEDULER_CHART_REPOSITORY,
      '--namespace=theirs',
      `--set=${values}`,
    );
    expect(await refused(ON_CONTEXT, ['SCHEDULER_CONFLICT'])).toContain(
      'https://github.com/others/platform',
    );

    const input =
      'apiVersion: source.toolkit.fluxcd.io/v1\nkind: GitRepository\nmetadata: { name: dev, namespace: flux-system }\nspec: { url: "https://github.com/others/apps", interval: 1m, suspend: true }\n';
    await lab.run({ input })`kubectl apply --filename -`;
    const path = `${CRDS}/kustomizations.kustomize.toolkit.fluxcd.io`;
    const { versions } = (await lab.kubernetes.get(path))!.spec;
    await lab.kubernetes.patch(path, {
      spec: { versions: versions.map((one: any) => ({ ...one, served: one.name === 'v1' })) },
    });
    expect(
      await refused(ON_CONTEXT, ['FLUX_INCOMPATIBLE', 'NAMESPACE_TAKEN', 'SCHEDULER_CONFLICT']),
    ).toContain('v1beta2');
  });
});
