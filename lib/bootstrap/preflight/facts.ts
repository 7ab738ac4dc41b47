/** What the checks hand to each other, and then to the plan. */
import type { RepositoryAddress } from '../../../constructs/github/repository-address.js';
import type { Role } from '../../../constructs/terraform/state-addresses.js';
import type { Environment } from '../../config/environments.js';
import type { DeclaredEnvironment, WorkflowTraits } from '../../scheduler/index.js';
import type { Repositories } from '../../services/github/repositories.js';
import type { Kubernetes } from '../../services/kubernetes/client.js';
import type { ManagedResource } from '../resources/managed-resource.js';

export interface Facts {
  readonly github: GitHubFacts;
  readonly cluster: ClusterFacts;
}

export interface GitHubFacts extends Declarations {
  readonly repositories: Repositories;
  readonly found: FoundRepositories;
  /** The main token's account. An app's token has none. */
  readonly login?: string;
  /** Whether the GitOps repository's secret is ours to write. */
  readonly writesSecret: boolean;
  /** The resources on GitHub that are outside state and proven ours. */
  readonly imports: readonly ManagedResource[];
}

export interface ClusterFacts {
  /** The cluster, when it exists and answers. */
  readonly kubernetes?: Kubernetes;
  /** The UID of `kube-system`, when the cluster is brought. */
  readonly uid?: string;
  /** Whether the cluster must be made or repaired before the rest can be planned. */
  readonly comesFirst?: boolean;
  /** The names of its CRDs, where they are known. */
  readonly crds?: readonly string[];
  /** The resources in Azure and in the cluster that are outside state and proven ours. */
  readonly imports: readonly ManagedResource[];
}

export interface FoundRepository {
  readonly address: RepositoryAddress;
  /** Missing while it does not exist. */
  readonly id?: number;
  /** `new` is yet to be created, `ours` was, and `empty` is brought and gets our starter files. */
  readonly kind: 'new' | 'ours' | 'empty' | 'brought';
  readonly isPrivate: boolean;
  readonly mayWrite: boolean;
  readonly isArchived?: boolean;
  readonly hasIssues?: boolean;
  /** For a new one, the renamed repository that its name still leads to. */
  readonly redirectsTo?: string;
  /** Whether it has a commit by now. */
  readonly hasCommits: boolean;
}

export type FoundRepositories = Readonly<Record<Role, FoundRepository>>;

export interface Declarations {
  /** The environments that this run works with. */
  readonly environments: readonly Environment[];
  /** The names of the new environments, which this run will declare. */
  readonly added: readonly string[];
  /** New environments whose branch already exists. */
  readonly returning: readonly string[];
  /** What a brought control plane declares. */
  readonly declared: readonly DeclaredEnvironment[];
  /** The workflows of a brought control plane. */
  readonly workflows?: WorkflowTraits;
  /** The errors in a brought control plane's files. They stop only a first installation. */
  readonly errors?: readonly { readonly message: string; readonly fix: string }[];
}

export interface Reviewer {
  /** A login or `org/team`, as in the settings. */
  readonly name: string;
  readonly type: 'User' | 'Team';
  readonly id: number;
  /** Set for a team. */
  readonly slug?: string;
}
