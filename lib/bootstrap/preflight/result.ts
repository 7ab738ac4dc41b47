import type { Kubernetes } from '../../services/kubernetes/client.js';
import type { GitHubToken, StoredTokens } from '../../services/credentials/tokens.js';
import type { Config, SettingPath, Settings } from '../../config/load.js';
import { valueAt } from '../../config/resolve.js';
import { type ErrorCode, KalypsoError, messageOf, type Problem } from '../../base/errors.js';
import { generalRemedy } from '../../services/failure.js';
import type { StackTarget } from '../stack/stack-target.js';
import type { Io, Warning, WarningCode } from '../../base/io.js';
import type { State } from '../../services/terraform/state.js';
import type { RepositoryAddress } from '../../../constructs/github/repository-address.js';
import type { Link } from '../../services/github/links.js';
import type { Revision } from '../resources/cluster/helm-records.js';
import type { LiveInstallation } from '../stack/live-installation.js';
import type {
  GitHubResource,
  InAzure,
  ManagedResource,
  NamespacedResource,
} from '../resources/managed-resource.js';
import type { Reviewer } from './github/reviewers.js';
import type { Services } from '../../services/services.js';

export interface CheckContext {
  readonly io: Io;
  readonly env: NodeJS.ProcessEnv;
  readonly config: Config;
  readonly given: Settings;
  readonly state: State;
  readonly live: LiveInstallation;
  readonly services: Services;
  readonly githubToken?: GitHubToken;
  readonly tokens: StoredTokens;
  readonly allowDestroy: boolean;
  readonly result: PreflightResult;
}

/** Where the stack that is being checked has Flux. */
export function addressesOf({ live }: CheckContext): StackTarget['addresses'] {
  return live.installation.target.addresses;
}

/** Resources to take out of state, with their ownership records. Nothing is deleted. */
export interface StateEdit {
  readonly addresses: readonly string[];
  readonly description: string;
}

export interface UnfinishedRelease {
  readonly release: NamespacedResource;
  readonly revisions: readonly Revision[];
  /** For a release that was deployed, the objects that have since been deleted. */
  readonly missing?: readonly string[];
}

/** A GitHub environment of ours that should have reviewers and has none. */
export interface UnguardedEnvironment {
  readonly resource: GitHubResource;
  readonly reviewers: readonly Reviewer[];
}

/** Everything that the checks found, so that it can be reported at once. Checks change nothing. */
export class PreflightResult {
  readonly problems: Problem[] = [];
  readonly warnings: Warning[] = [];
  /** What was found out, as keys that a user could have typed. */
  readonly settings: Settings = {};
  /** The untracked resources that are proven ours. */
  readonly imports: ManagedResource[] = [];
  readonly stateEdits: StateEdit[] = [];

  /** The cluster, when it exists and answers. */
  kubernetes?: Kubernetes;
  /** The UID of `kube-system`, when the cluster is brought. */
  clusterUid?: string;
  /** Whether the cluster must be made or repaired before the rest can be planned. */
  clusterFirst = false;
  /** An untracked AKS cluster of ours whose last operation failed. */
  failedCluster?: ManagedResource<InAzure>;
  /** Whether the subscription has yet to register the resource provider of AKS. */
  needsRegistration = false;
  /** Whether our cluster has authorized IP ranges, and the settings ask for none. */
  liftsRanges = false;
  readonly namespaces = new Map<string, 'ours' | 'theirs'>();
  /** Why each namespace that is being deleted is still there. */
  readonly terminating = new Map<string, Problem>();
  crds?: readonly string[];
  /** The names of Flux objects that are not the scheduler's. */
  readonly foreignSyncs: string[] = [];
  /** The environments that are about to need a namespace. */
  readonly missingNamespaces: string[] = [];
  readonly unfinishedReleases: UnfinishedRelease[] = [];

  /** What is wrong in a brought control plane. That stops only a first installation. */
  readonly controlPlaneErrors: { readonly message: string; readonly fix: string }[] = [];
  /** Brought repositories that are to be seeded and have no commit yet. */
  readonly emptyRepositories: RepositoryAddress[] = [];
  /** Whether a brought GitOps repository lacks a commit for new branches to start from. */
  needsBaseCommit = false;
  readonly reviewersWithoutAccess: Reviewer[] = [];
  readonly unguardedEnvironments: UnguardedEnvironment[] = [];
  /** Links outside state that lead elsewhere than they should. */
  readonly staleLinks: { readonly link: Link; readonly to: string }[] = [];

  /** A setting as found out, else as configured. */
  effective(config: Config, path: SettingPath): unknown {
    return this.settings[path] ?? valueAt(config, path);
  }

  refuse(code: ErrorCode, message: string, remedy: string): void {
    this.#add({ code, message, remedy });
  }

  warn(code: WarningCode, message: string, remedy?: string): void {
    this.warnings.push({ code, message, remedy });
  }

  /** Runs one check. One that cannot finish is a problem, never a pass. */
  async attempt<T>(subject: string, check: () => Promise<T>): Promise<T | undefined> {
    try {
      return await check();
    } catch (error) {
      if (error instanceof KalypsoError) for (const problem of error.problems) this.#add(problem);
      else {
        this.refuse(
          'SERVICE_UNAVAILABLE',
          `Could not check ${subject}: ${messageOf(error)}`,
          generalRemedy(error),
        );
      }
      return undefined;
    }
  }

  #add(problem: Problem): void {
    if (!this.problems.some(({ message }) => message === problem.message))
      this.problems.push(problem);
  }
}
