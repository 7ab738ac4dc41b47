import type { Io } from '../../base/io.js';
import type { Config, Settings } from '../../config/load.js';
import type { StackCluster } from '../../config/stack-props.js';
import type { GitHubToken, StoredTokens } from '../../services/credentials/tokens.js';
import type { Services } from '../../services/services.js';
import type { State } from '../../services/terraform/state.js';
import type { LiveResources } from '../resources/live-resources.js';
import type { ManagedResource } from '../resources/managed-resource.js';

/** All that a check can reach. It has no way to the journal, the confirmation or Terraform. */
export interface CheckContext {
  readonly io: Io;
  readonly env: NodeJS.ProcessEnv;
  readonly config: Config;
  /** The settings that were really given, without defaults. */
  readonly given: Settings;
  /** The cluster of the stack that is being checked. */
  readonly cluster: StackCluster;
  readonly state: State;
  readonly live: ResourceReader;
  /** The resources outside state that earlier checks have proven ours. */
  readonly imports: readonly ManagedResource[];
  /** The environments that this run removes, because the file no longer lists them. */
  readonly dropped: readonly string[];
  readonly services: Services;
  readonly githubToken?: GitHubToken;
  readonly tokens: StoredTokens;
  readonly allowDestroy: boolean;
  readonly storeMainToken: boolean;
}

type Lookups = 'repository' | 'look' | 'kubernetes' | 'useCluster';

/** The stack's resources, as state and the last run's record have them and as they are now. */
export interface ResourceReader extends Pick<
  LiveResources,
  'inState' | 'untracked' | 'resources' | 'record' | 'cluster' | Lookups
> {
  describe(resource: ManagedResource): string;
  /** The content of whatever has the resource's name now. Undefined if nothing has. */
  contentOf(resource: ManagedResource): Promise<string | undefined>;
  /** The environments' namespaces that carry this installation's mark. */
  markedNamespaces(): Promise<readonly ManagedResource[]>;
}
