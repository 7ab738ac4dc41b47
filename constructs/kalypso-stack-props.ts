import type { FluxOptions } from './flux-release.js';
import type { RepositoryProps } from './github/managed-repository.js';
import type { KalypsoClusterProps, KubeContextAttributes } from './kalypso-cluster.js';
import type { GateOptions } from './promotion-layout.js';
import type { SchedulerOptions } from './scheduler-release.js';
import type { SecretValue } from './secret-value.js';
import type { GuardedProps } from './terraform/guards.js';
import type { StateOptions } from './terraform/state-backend.js';

export interface StackAksCluster extends Omit<KalypsoClusterProps, 'provider' | 'allowDestroy'> {
  /**
   * The Azure subscription.
   * @default - `ARM_SUBSCRIPTION_ID`
   */
  readonly subscriptionId?: string;
}

export interface StackRepository extends Omit<
  RepositoryProps,
  'owner' | 'provider' | 'allowDestroy'
> {
  /**
   * The user or organization that owns this repository.
   * @default - the stack's `owner`
   */
  readonly owner?: string;
}

export interface StackEnvironment extends GateOptions {
  /** Lowercase letters and digits. It is part of state addresses, so it cannot be a token. */
  readonly name: string;
  /**
   * Logins and `org/team` names, one of whom must approve each promotion into this environment.
   * @default - as the team sets them on GitHub
   */
  readonly reviewers?: readonly string[];
  /**
   * Whether it stands outside the chain, as a copy of the environment listed before it.
   * @default false
   */
  readonly ephemeral?: boolean;
  /**
   * Whether it exists already, in a layout of its own. No branch is made for it and `reviewers` has
   * no effect, but its neighbours link to it, and are copied from the branch of its name.
   * @default false
   */
  readonly brought?: boolean;
}

export interface KalypsoStackProps extends GuardedProps {
  /** An AKS cluster to create or bring, or any cluster by its kubeconfig context. */
  readonly cluster: StackAksCluster | KubeContextAttributes;
  /** The control-plane repository to create or bring. */
  readonly controlPlane: StackRepository;
  /** The GitOps repository to create or bring. */
  readonly gitops: StackRepository;
  /**
   * The user or organization that owns the repositories.
   * @default - the account of the GitHub token
   */
  readonly owner?: string;
  /**
   * The environments, in promotion order.
   * @default [{ name: 'dev' }]
   */
  readonly environments?: readonly StackEnvironment[];
  /**
   * Whether the control plane can have GitHub environments. Without them, the chain is kept in
   * repository variables, which works on every plan.
   * @default - true when the control plane is public or an environment has reviewers
   */
  readonly githubEnvironments?: boolean;
  /**
   * The commit that new GitOps branches start from.
   * @default - the head of the GitOps repository's `kalypso/seed`
   */
  readonly gitopsBaseCommit?: string;
  /**
   * Where a workflow gets this program, as `npm install` takes it. It previews each pull request.
   * @default - there is no such workflow
   */
  readonly ciPackage?: string;
  /**
   * The pause between two writes to a repository.
   * @default 1000 - which keeps under GitHub's secondary rate limits
   */
  readonly writeDelayMs?: number;
  /**
   * The scheduler's release.
   * @default - the pinned chart in `kalypso-system`
   */
  readonly scheduler?: SchedulerOptions;
  /**
   * Flux's release.
   * @default - the pinned chart in `flux-system`
   */
  readonly flux?: FluxOptions;
  /**
   * The token of the scheduler and Flux.
   * @default - the sensitive variable `scheduler_token`
   */
  readonly schedulerToken?: SecretValue;
  /**
   * The token with which the GitOps repository reports a merge to the control plane.
   * @default - the sensitive variable `promotion_token`
   */
  readonly promotionToken?: SecretValue;
  /**
   * Where Terraform keeps state.
   * @default - CDKTF's local file, or a backend that you add to the stack
   */
  readonly state?: StateOptions;
}
