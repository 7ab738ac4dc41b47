import type { Role } from '../../../constructs/terraform/state-addresses.js';
import type { Invocation } from '../../base/invocation.js';
import type { Io, Warning } from '../../base/io.js';
import type { Config } from '../../config/load.js';
import type { Kubernetes } from '../../services/kubernetes/client.js';
import type { Services } from '../../services/services.js';
import type { Attributes, State } from '../../services/terraform/state.js';
import type { ReleaseObject } from './cluster/helm-records.js';
import type {
  ClusterLocation,
  Location,
  ManagedResource,
  NamespacedResource,
  Place,
  RepositoryLocation,
} from './managed-resource.js';

/** All that the runner knows about one kind of resource. `Found` is what its service returns. */
export interface ResourceKind<Found = unknown, Where extends Location = Location> {
  /** Run records store this. It is the Terraform type where there is one. */
  readonly type: string;
  readonly noun: string;
  readonly service: 'github' | 'azure' | 'cluster';
  /** How plans name one. By default that is the noun, the name and the place in a repository. */
  describe?(resource: ManagedResource<Where>): string;
  /** Whether a run makes so many that output gives their number instead of their names. */
  readonly isCounted?: boolean;

  /** Reads Terraform's attributes, from state or a plan. Missing where only the runner makes it. */
  identify?(attributes: Attributes, live: ResourceContext): Identified<Where>;
  /** Whatever has its name now. Undefined means absent, and it throws when that is unknown. */
  find(resource: ManagedResource<Where>, live: ResourceContext): Promise<Found | undefined>;
  /** Whether what was found has the recorded identity. */
  isOurs(
    resource: ManagedResource<Where>,
    found: Found,
    live: ResourceContext,
  ): Promise<boolean> | boolean;

  /** The id that Terraform imports it by. Without one, an untracked resource is created again. */
  importId?(resource: ManagedResource<Where>): string;
  /** Whether it is the team's once it is made, so that an untracked one need not enter the state. */
  readonly needsNoState?: boolean;
  /** Whether GitHub takes several requests to create it, so that a refusal may come after a write. */
  readonly isCreatedInSteps?: boolean;
  /** The names of the CRDs that creating it has installed. Deleting it leaves them. */
  crdsOf?(found: Found): string[];

  /** Whether deleting this container deletes what is at `place` too. */
  holds?(resource: ManagedResource<Where>, place: Place): boolean;
  /** Why this container must stay: what it holds beside `toDelete`. Throws if a listing fails. */
  othersContent?(
    resource: ManagedResource<Where>,
    live: ResourceContext,
    toDelete: readonly ManagedResource[],
  ): Promise<string | undefined>;
  /** Whether `othersContent` covers this resource inside it, which then needs no check of its own. */
  answersFor?(content: ManagedResource): boolean;
  /** Whether `other` must stay for as long as this resource does. */
  needs?(resource: ManagedResource<Where>, other: ManagedResource): boolean;
  /** The cluster objects that it consists of, which go when it is deleted. */
  parts?(
    resource: ManagedResource<Where>,
    live: ResourceContext,
  ): Promise<ReleaseObject[]> | ReleaseObject[];
  /** The resources that exist because of it and are in no state. A removal takes them along. */
  dependents?(resource: ManagedResource<Where>, live: ResourceContext): Promise<ManagedResource[]>;

  /** Whether its contents are deleted one by one first, so that a rollback can put each back. */
  readonly isEmptiedFirst?: boolean;
  /** Whether a failure to delete it stops the rest of its environment and its cluster. */
  readonly blocksRemoval?: boolean;
  /** Warns, while the plan is made, of what will stop its deletion. */
  warnBeforeDelete?(resource: ManagedResource<Where>, live: ResourceContext): Promise<void>;
  /** Deletes it without touching state, and resolves when it is gone. */
  delete(resource: ManagedResource<Where>, found: Found, live: ResourceContext): Promise<void>;

  /** Whether a controller makes it again, so that a rollback need not. */
  readonly isRegenerated?: boolean;
  /** Whether it stays only to protect what was there before a run, so that a rollback may leave it. */
  readonly isSafeguard?: boolean;
  /** What `write` needs to bring it back. A rollback cannot restore a kind without these two. */
  contentOf?(found: Found): string;
  /** Creates it with this value, or overwrites what was found. */
  write?(
    resource: ManagedResource<Where>,
    value: string,
    live: ResourceContext,
    found?: Found,
  ): Promise<void>;
}

/** What a kind reads from a resource's attributes. The caller adds its repository or cluster. */
export interface Identified<Where> extends Pick<ManagedResource, 'name' | 'identity'> {
  readonly location?: Partial<Where>;
}

/** Whether a resource is of a kind, and so has that kind's location. */
export function isKind<Where extends Location>(
  resource: ManagedResource | undefined,
  kind: ResourceKind<unknown, Where>,
): resource is ManagedResource<Where> {
  return resource?.kind === kind.type;
}

export function ofKind<Where extends Location>(
  resources: readonly ManagedResource[],
  kind: ResourceKind<unknown, Where>,
): ManagedResource<Where>[] {
  return resources.filter((one) => isKind(one, kind));
}

/** `theirs` means that something has its name, and nothing proves that it is ours. */
export type Ownership =
  { readonly is: 'absent' | 'theirs' } | { readonly is: 'ours'; readonly found: unknown };

/** What a kind may use of the running command. */
export interface InstallationAccess {
  readonly invocation: Invocation;
  readonly io: Io;
  readonly journal: { hasSent(resource: ManagedResource): boolean };
  readonly stack: { uninstall(release: NamespacedResource): Promise<void> };
  warnOnce(warning: Warning): void;
}

/** What a kind may use of `LiveResources`, which describes each of these. */
export interface ResourceContext {
  readonly installation: InstallationAccess;
  readonly services: Services;
  readonly config: Config;
  readonly state: State;
  readonly inState: readonly ManagedResource[];
  readonly resources: readonly ManagedResource[];
  readonly ownObjects: Set<string>;
  readonly marks: [string, ...string[]];
  readonly cluster: ClusterLocation;
  repository(role: Role): RepositoryLocation;
  kubernetes(cluster?: ClusterLocation): Promise<Kubernetes | undefined>;
  look(resource: ManagedResource): Promise<Ownership>;
  lookAtRepository(repository: RepositoryLocation): Promise<Ownership>;
  partsOf(resources: readonly ManagedResource[]): Promise<ReleaseObject[]>;
}
