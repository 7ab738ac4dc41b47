/** What this file pins is promised to users. Add to it freely; change or remove nothing. */
import { readdirSync, readFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { expect, test } from '@jest/globals';
import { App } from 'cdktf';
import * as api from '../../constructs/index.js';
import { MemberStack } from '../../constructs/member-stack.js';
import { currentAddress, parseAddress } from '../../constructs/terraform/state-addresses.js';
import * as runner from '../../lib/runner.js';
import { declaredResources } from './declared-resources.js';

const words = (text: string) => text.trim().split(/\s+/).filter(Boolean).sort();

const CLASSES = {
  ControlPlaneRepo: 'fromAttributes',
  GitOpsRepo: 'fromAttributes',
  KalypsoCluster: 'fromAks fromKubeContext',
  KalypsoStack: 'toHclTerraform',
  MemberCluster: '',
  PromotionEnvironment: 'fromName promoteTo',
  SchedulerRelease: '',
  SecretValue: 'fromReference fromVariable',
};

const INTERFACES = {
  AksAttributes: 'name resourceGroup auth provider',
  ChartOptions: 'install createNamespace chartVersion chartRepository',
  ClusterConnection:
    'host clusterCaCertificate clientCertificate clientKey configPaths configContext exec',
  ControlPlaneRepoProps: 'gitops ciPackage',
  FluxOptions: 'notifications',
  GateOptions: 'autoMerge soakMinutes',
  GitOpsRepoProps: 'controlPlane promotionToken',
  GuardedProps: 'allowDestroy',
  ICluster: 'connection',
  IPromotionEnvironment: 'name readyAfter',
  IRepository: 'fullName url readyAfter',
  KalypsoClusterProps: `create createResourceGroup location nodeCount nodeSize autoscale
    kubernetesVersion authorizedIpRanges tags ignoreTags`,
  KalypsoStackProps: `cluster controlPlane gitops owner environments githubEnvironments
    gitopsBaseCommit ciPackage writeDelayMs scheduler flux schedulerToken promotionToken state`,
  KubeContextAttributes: 'kubeContext kubeconfigPaths',
  MemberClusterProps: `name environments gitops token clusterType cluster flux createSecret
    healthTimeoutMinutes timeoutMinutes`,
  PromotionEnvironmentProps: `name controlPlane gitops after from aheadOf first gitopsBaseCommit
    githubEnvironments reviewers`,
  RepositoryAddress: 'owner name',
  RepositoryAttributes: 'owner name provider',
  RepositoryProps: 'create seed visibility description',
  SchedulerOptions: 'namespace values timeoutMinutes',
  SchedulerReleaseProps: 'controlPlane token cluster environments flux',
  StackAksCluster: 'subscriptionId',
  StackEnvironment: 'name reviewers ephemeral brought',
  StackRepository: 'owner',
  StateOptions: 'backend config',
};

/** The first layout. Each of these also had the ownership record `terraform_data.<name>_claim`. */
const CLAIMED = {
  github_actions_environment_variable: 'environment_dev_next',
  github_actions_secret: 'gitops_secret',
  github_actions_variable: `control_plane_seeded control_plane_first_environment gitops_seeded
    environment_dev_gitops_seeded environment_dev_control_plane_seeded
    environment_dev_next_fallback`,
  github_branch: `control_plane_seed_branch control_plane_sample_branch gitops_seed_branch
    environment_dev_gitops_branch environment_dev_control_plane_branch`,
  github_issue_label: 'gitops_label',
  github_repository_environment: 'environment_dev_control_plane_settings',
  github_repository_file: `control_plane_main control_plane_sample control_plane_seed gitops_main
    gitops_seed environment_dev_gitops_files environment_dev_control_plane_files
    environment_dev_control_plane_declaration`,
};

const UNCLAIMED = {
  azurerm_kubernetes_cluster: 'cluster',
  azurerm_resource_group: 'cluster_group',
  github_branch_default: 'control_plane_default_branch gitops_default_branch',
  github_repository: 'control_plane gitops',
  helm_release: 'scheduler_flux scheduler',
  kubernetes_annotations: 'scheduler_restart',
  kubernetes_namespace_v1: 'scheduler_flux_namespace scheduler_namespace',
  terraform_data: `control_plane_address gitops_address environments cluster_identity
    environment_dev_gitops_new environment_dev_control_plane_new control_plane_id gitops_id mark
    scheduler_mark scheduler_flux_mark`,
};

/** Today's layout. Each of these also has an ownership record in the module `ownership` beside it. */
const IN_MODULES = `
  control_plane_contents/main/github_repository_file.this
  control_plane_contents/marker/github_actions_variable.this
  control_plane_contents/package/github_actions_variable.this
  control_plane_contents/preview/github_repository_file.this
  control_plane_contents/sample/github_repository_file.this
  control_plane_contents/sample_branch/github_branch.this
  control_plane_contents/seed/github_repository_file.this
  control_plane_contents/seed_branch/github_branch.this
  control_plane_first_environment/github_actions_variable.this
  environment_dev_gate/github_actions_variable.this
  environment_dev/control_plane_branch/github_branch.this
  environment_dev/control_plane_files/github_repository_file.this
  environment_dev/control_plane_marker/github_actions_variable.this
  environment_dev/declaration/github_repository_file.this
  environment_dev/github_repository_environment.settings
  environment_dev/gitops_branch/github_branch.this
  environment_dev/gitops_files/github_repository_file.this
  environment_dev/gitops_marker/github_actions_variable.this
  environment_dev/next/fallback/github_actions_variable.this
  environment_dev/next/github_actions_environment_variable.this
  gitops_contents/github_actions_secret.token
  gitops_contents/github_issue_label.promoted
  gitops_contents/main/github_repository_file.this
  gitops_contents/marker/github_actions_variable.this
  gitops_contents/seed/github_repository_file.this
  gitops_contents/seed_branch/github_branch.this`;

const IN_MODULES_WITHOUT_RECORD = `
  control_plane/github_branch_default.main
  control_plane/terraform_data.address
  environment_dev/control_plane_ownership/terraform_data.record
  environment_dev/gitops_ownership/terraform_data.record
  gitops/github_branch_default.main
  gitops/terraform_data.address
  gitops_contents/terraform_data.token_stored`;

const inModules = (text: string) => words(text).map((one) => one.replace(/(\w+)\//g, 'module.$1.'));

const source = readdirSync('constructs', { recursive: true, encoding: 'utf8' })
  .filter((file) => file.endsWith('.ts'))
  .map((file) => readFileSync(`constructs/${file}`, 'utf8'))
  .join('\n');

const bodyOf = (name: string) =>
  new RegExp(`^export (?:interface|class) ${name}\\b[^]*?^}`, 'm').exec(source)![0];

test('the exports', () => {
  const index = readFileSync('constructs/index.ts', 'utf8');
  const values = [...Object.keys(CLASSES), 'renderHcl', 'useProviderRanges'].sort();
  expect(Object.keys(api).sort()).toEqual(values);
  expect(words(index.replace(/from '.*';|\b(export|type)\b|[{},]/g, ' '))).toEqual(
    [...values, ...Object.keys(INTERFACES)].sort(),
  );
});

test.each(Object.entries(CLASSES))('the methods of %s', (name, methods) => {
  const type = api[name as keyof typeof CLASSES];
  const own = [type, type.prototype].flatMap((holder) => Object.getOwnPropertyNames(holder));
  const builtIn = ['constructor', 'length', 'name', 'prototype'];
  expect(own.filter((key) => !builtIn.includes(key)).sort()).toEqual(words(methods));
});

test.each(Object.entries(INTERFACES))('the props of %s', (name, props) => {
  expect(
    bodyOf(name)
      .match(/(?<=^ {2}readonly )\w+/gm)
      ?.sort(),
  ).toEqual(words(props));
});

test('every public prop has TSDoc, and every optional input says its default', () => {
  const lacking = [...Object.keys(INTERFACES), ...Object.keys(CLASSES)].flatMap((name) =>
    [...bodyOf(name).matchAll(/(\/\*\*(?:(?!\*\/)[^])*\*\/)?\n +readonly (\w+)(\?)?/g)]
      .filter(([, doc, , optional]) => {
        const isInput = name in INTERFACES && name !== 'ClusterConnection';
        return !doc || (optional && isInput && !doc.includes('@default'));
      })
      .map(([, , prop]) => `${name}.${prop}`),
  );
  expect(lacking).toEqual([]);
});

const STACK = new api.KalypsoStack(new App({ outdir: tmpdir(), stackTraces: false }), 'any', {
  cluster: { name: 'aks', resourceGroup: 'group' },
  controlPlane: { name: 'control' },
  gitops: { name: 'gitops' },
  environments: [
    { name: 'dev', autoMerge: true },
    { name: 'prod', brought: true },
  ],
});
/** These only ask or check, and never have an instance. */
const NEVER_IN_STATE = /module\.(probe|organization|github_environment|stale_record_check)\./;
const ADDRESSES = [...declaredResources(STACK).keys()].filter((one) => !NEVER_IN_STATE.test(one));

test('the state addresses in modules', () => {
  const records = inModules(IN_MODULES).map((one) =>
    one.replace(/\w+\.(\w+)$/, 'module.$1_ownership.terraform_data.record').replace('this_', ''),
  );
  expect(ADDRESSES.filter((one) => one.startsWith('module.')).sort()).toEqual(
    [...inModules(IN_MODULES), ...records, ...inModules(IN_MODULES_WITHOUT_RECORD)].sort(),
  );
  // The runner takes a resource at an address that it does not know for someone else's.
  expect(ADDRESSES.filter((address) => !parseAddress(address))).toEqual([]);
});

test('each address of the first layout is still there, or has a moved block that the runner knows', () => {
  const promised = [
    ...Object.entries({ ...CLAIMED, ...UNCLAIMED }).flatMap(([type, names]) =>
      words(names).map((name) => `${type}.${name}`),
    ),
    ...words(Object.values(CLAIMED).join(' ')).map((name) => `terraform_data.${name}_claim`),
  ];
  const moves: { from: string; to: string }[] = STACK.toTerraform().moved;
  const unmoved = ADDRESSES.filter((one) => !one.startsWith('module.'));
  expect([...unmoved, ...moves.map(({ from }) => from)].sort()).toEqual(
    [...promised, 'terraform_data.layout'].sort(),
  );
  expect(new Set(moves.map(({ to }) => to)).size).toBe(moves.length);
  for (const { from, to } of moves) {
    expect(ADDRESSES).toContain(to.replace(/\[.*/, ''));
    expect(currentAddress(from)).toBe(to);
  }
});

test('the variables, outputs and provider aliases', () => {
  const { variable, output, provider } = STACK.toTerraform();
  expect(Object.keys(variable).sort()).toEqual(['promotion_token', 'scheduler_token']);
  expect(Object.keys(output).sort()).toEqual(['control_plane_url', 'gitops_url']);
  expect(provider).toMatchObject({
    github: [{ alias: 'control_plane' }, { alias: 'gitops' }],
    helm: [{ alias: 'scheduler' }],
    kubernetes: [{ alias: 'scheduler' }],
  });
});

test("the state addresses and the variable of a member's stack", () => {
  const stack = new MemberStack(new App({ outdir: tmpdir(), stackTraces: false }), 'any', {
    name: 'east1',
    environments: ['dev'],
    cluster: { kubeContext: 'east1', kubeconfigPaths: ['config'] },
    gitops: { owner: 'acme', name: 'gitops' },
  });
  const addresses = [...declaredResources(stack).keys()];

  expect(addresses.sort()).toEqual(
    words(`github_actions_variable.member_registration helm_release.member helm_release.member_flux
      kubernetes_namespace_v1.member_flux_namespace kubernetes_secret_v1.member_secret
      kubernetes_secret_v1.member_workloads_secret terraform_data.cluster_identity
      terraform_data.gitops_id terraform_data.mark terraform_data.member_flux_mark
      terraform_data.member_mark terraform_data.member_source`),
  );
  expect(addresses.filter((address) => !parseAddress(address))).toEqual([]);
  expect(Object.keys(stack.toTerraform().variable)).toEqual(['member_token']);
});

test("the runner's exports", () => {
  expect(Object.keys(runner).sort()).toEqual(
    words(`EXIT KalypsoError up init check plan status rollback destroy addEnvironment
      removeEnvironment listEnvironments validate preview exportTerraform unlock manual
      addMember removeMember listMembers listWorkloads addWorkload releaseWorkload
      rollbackWorkload removeWorkload upgrade`),
  );
});

// A path is the key of a state address. Without it, plain Terraform plans to delete each team's copy.
test('the paths of seeded files', () => {
  const paths = readdirSync('templates', { recursive: true, encoding: 'utf8' });
  expect(paths).toEqual(
    expect.arrayContaining(
      words(`
      control-plane/declaration.yaml
      control-plane/environment/gitops-repo.yaml
      control-plane/main/.github/workflows/cd.yaml
      control-plane/main/.github/workflows/check-promote.yaml
      control-plane/main/.github/workflows/ci.yaml
      control-plane/main/.sourceignore
      control-plane/main/README.md
      control-plane/main/templates/argocd.yaml
      control-plane/main/templates/config.yaml
      control-plane/main/templates/flux.yaml
      control-plane/main/templates/namespace.yaml
      control-plane/main/workloads/sample.yaml
      control-plane/sample/README.md
      control-plane/sample/manifests/deployment.yaml
      control-plane/sample/workload/kustomization.yaml
      control-plane/seed/README.md
      control-plane/seed/base-repo.yaml
      control-plane/seed/cluster-types/default.yaml
      control-plane/seed/configs/default.yaml
      control-plane/seed/scheduling-policies/sample.yaml
      gitops/environment/.github/workflows/check-promote.yaml
      gitops/main/.github/workflows/health-gate.yaml
      gitops/main/README.md
      gitops/seed/README.md
    `),
    ),
  );
});
