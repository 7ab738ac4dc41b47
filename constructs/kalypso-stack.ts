import { DataGithubUser } from '@cdktf/provider-github/lib/data-github-user/index.js';
import { GithubProvider } from '@cdktf/provider-github/lib/provider/index.js';
import { TerraformOutput, TerraformStack } from 'cdktf';
import type { Construct } from 'constructs';
import type { ICluster } from './cluster-connection.js';
import { ControlPlaneRepo } from './control-plane-repo.js';
import { DEFAULTS } from './defaults.js';
import { addGateOptions } from './gate-options.js';
import type { RepositoryProps } from './github/managed-repository.js';
import { GitOpsRepo } from './gitops-repo.js';
import { renderHcl } from './hcl/render.js';
import { KalypsoCluster } from './kalypso-cluster.js';
import type {
  KalypsoStackProps,
  StackEnvironment,
  StackRepository,
} from './kalypso-stack-props.js';
import { checkKubeconfig } from './kubeconfig-lookup.js';
import { INSTALLATION_TAG } from './layout.js';
import { type IPromotionEnvironment, PromotionEnvironment } from './promotion-environment.js';
import { SchedulerRelease } from './scheduler-release.js';
import { SecretValue } from './secret-value.js';
import { addAzureProvider, addContext, guardCluster } from './stack-cluster.js';
import { StateBackend } from './terraform/state-backend.js';
import { guardLayout } from './terraform/layout-guard.js';
import { declare, resourceAddress } from './terraform/logical-ids.js';
import { evaluate, listOf, literal } from './terraform/expressions.js';
import { preventDestroy, terraformData } from './terraform/guards.js';
import { TERRAFORM_RANGE, useProviderRanges } from './terraform/provider-ranges.js';
import { validate } from './validate.js';
import { addRunInputs } from './terraform/run-inputs.js';

/** One whole installation: a cluster, two repositories, the environments, Flux and the scheduler. */
export class KalypsoStack extends TerraformStack {
  /** The cluster that runs the scheduler. */
  readonly cluster: ICluster;
  /** The control-plane repository. */
  readonly controlPlane: ControlPlaneRepo;
  /** The GitOps repository. */
  readonly gitops: GitOpsRepo;
  /** The environments, in the order given. */
  readonly environments: readonly IPromotionEnvironment[];
  /** Flux and the scheduler. */
  readonly scheduler: SchedulerRelease;
  readonly #props: KalypsoStackProps;
  #tokenOwner?: string;

  constructor(scope: Construct, id: string, props: KalypsoStackProps) {
    super(scope, id);
    const { allowDestroy, environments = [{ name: DEFAULTS.environment }] } = props;
    this.#props = props;
    validate(this, environments, (entries) => {
      const names = entries.map(({ name }) => name);
      const repeated = names.find((name, index) => names.indexOf(name) < index);
      return repeated && `The environment ${repeated} is listed twice. Remove one.`;
    });
    if (props.state) new StateBackend(this, props.state);

    this.cluster = this.#addCluster();
    const controlPlane = this.#repository('control_plane', props.controlPlane);
    const gitops = this.#repository('gitops', props.gitops);
    this.controlPlane = new ControlPlaneRepo(this, 'control_plane', {
      ...controlPlane,
      gitops,
      ciPackage: props.ciPackage,
    });
    this.gitops = new GitOpsRepo(this, 'gitops', {
      ...gitops,
      controlPlane,
      promotionToken:
        props.promotionToken ??
        SecretValue.fromVariable(
          this,
          'promotion_token',
          'GitHub token with Actions write on the control plane, for reporting merges to it.',
        ),
    });
    this.environments = this.#addEnvironments(environments);
    this.scheduler = new SchedulerRelease(this, 'scheduler', {
      ...props.scheduler,
      allowDestroy,
      flux: props.flux,
      cluster: this.cluster,
      controlPlane: this.controlPlane,
      environments: this.environments,
      token:
        props.schedulerToken ??
        SecretValue.fromVariable(
          this,
          'scheduler_token',
          'GitHub token with which Flux reads the control plane and the scheduler opens pull requests.',
        ),
    });

    if ('kubeContext' in props.cluster && !props.cluster.kubeconfigPaths)
      checkKubeconfig(this, this.scheduler);
    guardCluster(this, props, this.scheduler.kubernetesProvider);
    guardLayout(this);
    addRunInputs(this);
    this.#output('control_plane_url', 'The control-plane repository.', this.controlPlane.url);
    this.#output('gitops_url', 'The GitOps repository.', this.gitops.url);
    this.addOverride('terraform.required_version', TERRAFORM_RANGE);
    useProviderRanges(this);
  }

  /** What `cdktf synth --hcl` writes. CDKTF's own renderer gives invalid HCL for this stack. */
  override toHclTerraform(): Record<string, unknown> {
    return renderHcl(this);
  }

  #addCluster(): ICluster {
    const { cluster, allowDestroy } = this.#props;
    if ('kubeContext' in cluster) return addContext(this, cluster);
    addAzureProvider(this, cluster);
    const tags = { ...cluster.tags, [INSTALLATION_TAG]: this.node.id };
    const made = new KalypsoCluster(this, 'cluster', { ...cluster, tags, allowDestroy });
    // Record the tag names, so that the runner can tell a tag removed from the file from one added in Azure.
    const keys = Object.keys(cluster.tags ?? {}).map(literal);
    if (keys.length > 0 && cluster.create !== false) {
      terraformData(this, 'cluster_tags', {
        input: { keys },
        depends_on: [resourceAddress(made.resource)],
      });
    }
    return made;
  }

  /** Each repository has its own provider, because brought ones may have different owners. */
  #repository(alias: string, repository: StackRepository): RepositoryProps {
    const { allowDestroy, writeDelayMs } = this.#props;
    const owner = repository.owner ?? this.#props.owner;
    const provider = new GithubProvider(this, `github_${alias}`, { alias, owner, writeDelayMs });
    if (owner === undefined) {
      this.#tokenOwner ??= declare(
        new DataGithubUser(this, 'token_owner', { provider, username: '' }),
      ).login;
    }
    return { ...repository, allowDestroy, provider, owner: owner ?? String(this.#tokenOwner) };
  }

  #addEnvironments(entries: readonly StackEnvironment[]): IPromotionEnvironment[] {
    const { allowDestroy, gitopsBaseCommit, controlPlane } = this.#props;
    const githubEnvironments =
      this.#props.githubEnvironments ??
      (controlPlane.visibility === 'public' || entries.some((entry) => entry.reviewers?.length));

    // An environment's own guards vanish with it, so dropping or disowning one must trip over this.
    const made = entries.filter(({ brought }) => !brought).map(({ name }) => name);
    terraformData(this, 'environments', {
      for_each: evaluate(`toset(${listOf(made)})`),
      lifecycle: preventDestroy(this.#props),
    });

    const references = new Map(
      entries
        .filter(({ brought }) => brought)
        .map(({ name }) => [
          name,
          PromotionEnvironment.fromName(this, `environment_${name}`, name),
        ]),
    );
    const chain = entries.filter(({ ephemeral }) => !ephemeral).map(({ name }) => name);
    const firstBrought = chain.find((name) => references.has(name));
    const head = {
      first: true,
      aheadOf: chain.slice(1, firstBrought ? chain.indexOf(firstBrought) : undefined),
      from: firstBrought ? references.get(firstBrought) : undefined,
    };

    let last: IPromotionEnvironment | undefined;
    return entries.map(({ name, reviewers, ephemeral, autoMerge, soakMinutes }) => {
      const reference = references.get(name);
      if (reference) addGateOptions(reference, this.gitops, { autoMerge, soakMinutes });
      if (reference && !ephemeral && last instanceof PromotionEnvironment)
        last.promoteTo(reference);
      const environment =
        reference ??
        new PromotionEnvironment(this, `environment_${name}`, {
          name,
          reviewers,
          autoMerge,
          soakMinutes,
          controlPlane: this.controlPlane,
          gitops: this.gitops,
          ...(ephemeral ? { from: last, first: false } : last ? { after: last } : head),
          githubEnvironments,
          gitopsBaseCommit,
          allowDestroy,
        });
      if (!ephemeral) last = environment;
      return environment;
    });
  }

  #output(name: string, description: string, value: string): void {
    declare(new TerraformOutput(this, name, { description, value }));
  }
}
