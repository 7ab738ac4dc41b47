import { join } from 'node:path';
import { AzurermProvider } from '@cdktf/provider-azurerm/lib/provider/index.js';
import { GithubProvider } from '@cdktf/provider-github/lib/provider/index.js';
import { HelmProvider } from '@cdktf/provider-helm/lib/provider/index.js';
import { KubernetesProvider } from '@cdktf/provider-kubernetes/lib/provider/index.js';
import { describe, expect, test } from '@jest/globals';
import { TerraformOutput, type TerraformStack, TerraformVariable } from 'cdktf';
import {
  ControlPlaneRepo,
  GitOpsRepo,
  KalypsoCluster,
  KalypsoStack,
  PromotionEnvironment,
  SchedulerRelease,
  SecretValue,
  type StackEnvironment,
} from '../../constructs/index.js';
import { PROJECT } from '../lab/tools.js';
import { appIn, deploy, moduleAt, stackOf } from './stacks.js';
import { sharedLab } from './support.js';

const lab = sharedLab();
const CONTROL_PLANE = { owner: 'lab-org', name: 'control' };
const GITOPS = { owner: 'lab-org', name: 'gitops' };

const github = async () => {
  const all = (await lab.snapshot()).github;
  return { controlPlane: all['lab-org/control']!, gitops: all['lab-org/gitops']! };
};
const files = (name: string, branch: string) =>
  lab.files({ repository: `lab-org/${name}`, branch });

describe("each construct, alone in someone else's stack", () => {
  const alone = (name: string, build: (stack: TerraformStack) => void) =>
    deploy(lab, stackOf(lab, name, build));
  const onGitHub = (name: string, build: (stack: TerraformStack) => void) =>
    alone(name, (stack) => {
      new GithubProvider(stack, 'github', { owner: 'lab-org', writeDelayMs: 1 });
      build(stack);
    });

  test('ControlPlaneRepo, with a variable for its name', async () => {
    await onGitHub('control-plane', (stack) => {
      const name = new TerraformVariable(stack, 'name', { default: 'control' }).stringValue;
      new ControlPlaneRepo(stack, 'Repo', { owner: 'lab-org', name, gitops: GITOPS });
    });
    const main = await files('control', 'main');
    expect(Object.keys(main)).toContain('.github/workflows/ci.yaml');
    expect(main['workloads/sample.yaml']).toContain('https://github.com/lab-org/control');
  });

  test('GitOpsRepo', async () => {
    await onGitHub('gitops', (stack) => {
      const promotionToken = SecretValue.fromVariable(stack, 'promotion_token', 'A token.');
      new GitOpsRepo(stack, 'Repo', { ...GITOPS, controlPlane: CONTROL_PLANE, promotionToken });
    });
    const { gitops } = await github();
    expect(gitops.secrets).toEqual({ CONTROL_PLANE_TOKEN: lab.env.TF_VAR_promotion_token });
    expect(Object.keys(gitops.labels)).toContain('promoted');
  });

  test('PromotionEnvironment, with a variable for its name', async () => {
    await onGitHub('environment', (stack) => {
      new PromotionEnvironment(stack, 'Dev', {
        name: new TerraformVariable(stack, 'name', { default: 'dev' }).stringValue,
        controlPlane: ControlPlaneRepo.fromAttributes(stack, 'ControlPlane', CONTROL_PLANE),
        gitops: GitOpsRepo.fromAttributes(stack, 'GitOps', GITOPS),
      });
    });
    expect((await files('control', 'main'))['.environments/dev.yaml']).toContain('dev');
    expect((await files('control', 'dev'))['gitops-repo.yaml']).toMatch(/branch: .?dev/);
    expect(Object.keys(await files('gitops', 'dev'))).toContain(
      '.github/workflows/check-promote.yaml',
    );
    expect((await github()).controlPlane.variables.FIRST_ENVIRONMENT).toBe('dev');
  });

  test("SchedulerRelease, through the stack's own providers", async () => {
    await alone('scheduler', (stack) => {
      new HelmProvider(stack, 'helm', { kubernetes: { configPath: lab.env.KUBECONFIG } });
      new KubernetesProvider(stack, 'kubernetes', { configPath: lab.env.KUBECONFIG });
      new SchedulerRelease(stack, 'Scheduler', {
        controlPlane: ControlPlaneRepo.fromAttributes(stack, 'ControlPlane', CONTROL_PLANE),
        token: SecretValue.fromVariable(stack, 'scheduler_token', 'A token.'),
        timeoutMinutes: new TerraformVariable(stack, 'minutes', { default: 2 }).numberValue,
        chartRepository: lab.env.KALYPSO_SCHEDULER_CHART_REPOSITORY,
        flux: { chartRepository: lab.env.KALYPSO_FLUX_CHART_REPOSITORY },
      });
    });
    await lab.run`kubectl wait --for condition=Ready -n flux-system kustomization/control-plane`;
    const { stdout } = await lab.run`kubectl get environments -n kalypso-system -o name`;
    expect(stdout).toMatch(/\/dev$/);
  });

  test('KalypsoCluster, in a group that was there', async () => {
    lab.addResourceGroup({ name: 'theirs' });
    const module = await alone('cluster', (stack) => {
      new AzurermProvider(stack, 'azurerm', {
        features: [{}],
        resourceProviderRegistrations: 'none',
      });
      const { connection, resource } = new KalypsoCluster(stack, 'Cluster', {
        name: 'alone',
        resourceGroup: 'theirs',
        createResourceGroup: false,
      });
      resource.skuTier = 'Standard';
      new TerraformOutput(stack, 'host', { value: connection.host, sensitive: true });
    });
    expect((await module.run('output', '-raw', 'host')).stdout).toMatch(/^https:\/\/127\.0\.0\.1/);
    expect(JSON.stringify((await lab.snapshot()).azure)).toContain('"tier":"Standard"');
  });
});

describe('a stack on those repositories, around environments in a layout of their own', () => {
  const stackWith = (stage: StackEnvironment) =>
    new KalypsoStack(appIn(lab), 'around', {
      cluster: { kubeContext: 'lab', kubeconfigPaths: [lab.env.KUBECONFIG] },
      controlPlane: { ...CONTROL_PLANE, create: false },
      gitops: { ...GITOPS, create: false },
      environments: [
        { name: 'early' },
        { name: 'qa', brought: true },
        stage,
        { name: 'prod', brought: true },
      ],
      scheduler: { install: false },
      flux: { install: false },
      state: { backend: 'local' },
      writeDelayMs: 1,
    });

  test('copies them and links to them, and makes nothing for them', async () => {
    const branches = { qa: { 'qa.yaml': 'Theirs' }, prod: { 'prod.yaml': 'Theirs' } };
    await lab.setRepository({ name: 'lab-org/control', private: false, branches });
    await deploy(lab, stackWith({ name: 'stage' }));

    const { controlPlane, gitops } = await github();
    expect(controlPlane.variables).toMatchObject({
      // It was there before, and only the runner repoints such a link.
      FIRST_ENVIRONMENT: 'dev',
      NEXT_ENVIRONMENT_EARLY: 'qa',
      NEXT_ENVIRONMENT_QA: 'stage',
      NEXT_ENVIRONMENT_STAGE: 'prod',
    });
    for (const name of ['early', 'stage']) {
      expect(Object.keys(await files('control', name))).toEqual(['gitops-repo.yaml', 'qa.yaml']);
    }
    expect(await files('control', 'qa')).toEqual(branches.qa);
    const made = [gitops.refs, await files('control', 'main')].flatMap(Object.keys);
    expect(made.filter((name) => /qa|prod/.test(name))).toEqual([]);
  });

  test('gives an environment reviewers long after it was seeded', async () => {
    const module = await deploy(lab, stackWith({ name: 'stage', reviewers: ['lab-user'] }));
    const { environments, variables } = (await github()).controlPlane;
    expect(Object.keys(environments)).toEqual(['stage']);
    expect(environments.stage).toMatchObject({
      reviewers: [{ type: 'User' }],
      variables: { NEXT_ENVIRONMENT: 'prod' },
    });
    expect(variables).not.toHaveProperty('NEXT_ENVIRONMENT_STAGE');
    await module.settle();
  });

  test('refuses to call an environment that it made brought, which would delete it', async () => {
    await expect(deploy(lab, stackWith({ name: 'stage', brought: true }))).rejects.toThrow(
      /environments\["stage"\] has\s+lifecycle.prevent_destroy/,
    );
  });
});

describe('the examples', () => {
  test('compile against the built package', async () => {
    const compiled = await lab.run({ cwd: PROJECT, all: true, reject: false })`tsc -p examples`;
    expect(compiled).toMatchObject({ all: '', exitCode: 0 });
  });

  test.each([
    ['own-stack', 'platform'],
    ['three-installations', 'production'],
  ])('%s is valid Terraform', async (example, stack) => {
    const env = { ...lab.env, CDKTF_OUTDIR: example };
    await lab.run({ env })`tsx ${join(PROJECT, 'examples', `${example}.ts`)}`;
    expect(await moduleAt(lab, `${example}/stacks/${stack}`).diagnostics()).toEqual([]);
  });
});
