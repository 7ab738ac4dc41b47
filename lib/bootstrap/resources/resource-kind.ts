import type { Attributes } from '../../services/terraform/state.js';
import type { ReleaseObject } from './cluster/helm-records.js';
import type { LiveInstallation } from '../stack/live-installation.js';
import type { ManagedResource } from './managed-resource.js';

/** What a kind reads from a resource's attributes. The caller adds its repository or cluster. */
export type Identified = Pick<ManagedResource, 'name' | 'identity'> &
  Partial<Pick<ManagedResource, 'location'>>;

/** All that the runner knows about one kind of resource. `Found` is what its service returns. */
export interface ResourceKind<Found = unknown> {
  readonly noun: string;
  readonly service: 'github' | 'azure' | 'cluster';
  /** Whether a failure to delete it stops the rest of its environment and its cluster. */
  readonly blocksRemoval?: boolean;
  /** Whether a controller makes it again, so that a rollback need not. */
  readonly isRegenerated?: boolean;

  /** Reads Terraform's attributes, from state or a plan. Missing where only the runner makes it. */
  identify?(attributes: Attributes, live: LiveInstallation): Identified;
  /** Whatever has its name now. Undefined means absent, and it throws when that is unknown. */
  find(resource: ManagedResource, live: LiveInstallation): Promise<Found | undefined>;
  /** Whether what was found has the recorded identity. */
  isOurs(
    resource: ManagedResource,
    found: Found,
    live: LiveInstallation,
  ): Promise<boolean> | boolean;
  /** Whether deleting this container deletes the other resource too. */
  holds?(resource: ManagedResource, other: ManagedResource): boolean;
  /** Why this container must stay: what it holds beside `toDelete`. Throws if a listing fails. */
  othersContent?(
    resource: ManagedResource,
    live: LiveInstallation,
    toDelete: readonly ManagedResource[],
  ): Promise<string | undefined>;
  /** The cluster objects that it consists of, which go when it is deleted. */
  parts?(
    resource: ManagedResource,
    live: LiveInstallation,
  ): Promise<ReleaseObject[]> | ReleaseObject[];
  /** The id that Terraform imports it by. Without one, an untracked resource is created again. */
  importId?(resource: ManagedResource): string;
  /** Whether its contents are deleted one by one first, so that a rollback can put each back. */
  readonly isEmptiedFirst?: boolean;
  /** Warns, while the plan is made, of what will stop its deletion. */
  warnBeforeDelete?(resource: ManagedResource, live: LiveInstallation): Promise<void>;
  /** Deletes it without touching state, and resolves when it is gone. */
  delete(resource: ManagedResource, found: Found, live: LiveInstallation): Promise<void>;

  /** What `write` needs to bring it back. A rollback cannot restore a kind without these two. */
  contentOf?(found: Found): string;
  /** Creates it with this value, or overwrites what was found. */
  write?(
    resource: ManagedResource,
    value: string,
    live: LiveInstallation,
    found?: Found,
  ): Promise<void>;
}
