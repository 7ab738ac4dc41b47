import type { Role, StateAddress } from '../../../constructs/terraform/state-addresses.js';
import { remembered } from '../../base/collections.js';
import type { Config } from '../../config/load.js';
import type { StackCluster } from '../../config/stack-props.js';
import type { Kubernetes } from '../../services/kubernetes/client.js';
import { reachInstalled } from '../../services/kubernetes/reach-cluster.js';
import type { Services } from '../../services/services.js';
import type { Attributes, State } from '../../services/terraform/state.js';
import type { RecordedRun } from './change.js';
import type { ReleaseObject } from './cluster/helm-records.js';
import { repository as repositoryKind } from './github/repository.js';
import type { Kinds } from './kinds.js';
import { clusterLocation, repositoryLocation, requireSameCluster } from './locations.js';
import { clusterKey, type ClusterLocation, type Location } from './managed-resource.js';
import { type ManagedResource, placeOf, type RepositoryLocation } from './managed-resource.js';
import type { InstallationAccess, Ownership, ResourceContext } from './resource-kind.js';

/** The part of `Installation` that its resources are found with. */
export interface ResourceOwner extends InstallationAccess {
  readonly config: Config;
  readonly cluster: StackCluster;
  readonly services: Services;
  readonly target: { readonly kinds: Kinds };
  readonly journal: InstallationAccess['journal'] & { markFor(state: State): string };
}

/** A stack's resources as state and the run record have them, and as they are now. */
export class LiveResources<Owner extends ResourceOwner = ResourceOwner> implements ResourceContext {
  readonly inState: readonly ManagedResource[];
  /** What a failed run asked for and state does not have. It may or may not exist. */
  readonly untracked: readonly ManagedResource[];
  /** The UIDs of cluster objects that were proven ours. The proof may be deleted before they are. */
  readonly ownObjects = new Set<string>();
  readonly #clusters = new Map<string, Promise<Kubernetes | undefined>>();
  readonly #repositories = new Map<string, Promise<Ownership>>();

  constructor(
    readonly installation: Owner,
    readonly state: State,
    readonly record: RecordedRun | undefined,
    readonly kinds: Kinds = installation.target.kinds,
  ) {
    const begun = (record?.changes ?? [])
      .filter(
        ({ action, status }) => /create|replace|update/.test(action) && /begun|done/.test(status),
      )
      .flatMap(({ resource }) => (resource?.address ? resource : []));
    const asked = new Map([...(record?.earlier ?? []), ...begun].map((one) => [placeOf(one), one]));
    this.inState = state.addresses.flatMap((address) => {
      const resource = this.resourceAt(address, state.attributes(address.address));
      if (!resource) return [];
      // After a kill, state can still describe the resource that the run was making again.
      const mark = resource.identity.mark ?? asked.get(placeOf(resource))?.identity.mark;
      asked.delete(placeOf(resource));
      return { ...resource, identity: { ...resource.identity, mark } };
    });
    this.untracked = [...asked.values()];
  }

  get services(): Services {
    return this.installation.services;
  }

  get config(): Config {
    return this.installation.config;
  }

  get resources(): ManagedResource[] {
    return [...this.inState, ...this.untracked];
  }

  get cluster(): ClusterLocation {
    const { cluster, invocation } = this.installation;
    return clusterLocation(this.state, cluster, invocation.env);
  }

  /** The marks that this installation's resources can carry. New ones get the first. */
  get marks(): [string, ...string[]] {
    const { record } = this;
    return [this.installation.journal.markFor(this.state), ...(record?.mark ? [record.mark] : [])];
  }

  repository(role: Role): RepositoryLocation {
    return repositoryLocation(this.state, this.config, role);
  }

  /** Undefined for an ownership record or a setting. */
  resourceAt(parsed: StateAddress, attributes: Attributes): ManagedResource | undefined {
    const { address, type, role, environment } = parsed;
    const kind = this.kinds.named(type);
    if (!kind?.identify) return undefined;
    const { name, identity, location } = kind.identify(attributes, this);
    const home = {
      ...(role && { repository: this.repository(role) }),
      ...(kind.service === 'cluster' && { cluster: this.cluster }),
    };
    const whole = { ...home, ...location } as Location;
    return { kind: type, name, address, environment, identity, location: whole };
  }

  /** The one place that decides whether a resource is ours. It throws when it cannot tell. */
  async look(resource: ManagedResource): Promise<Ownership> {
    const { repository } = resource.location;
    if (repository && resource.kind !== repositoryKind.type) {
      const home = await this.lookAtRepository(repository);
      if (home.is !== 'ours') return home;
    }
    const kind = this.kinds.of(resource);
    const found = await kind.find(resource, this);
    if (found === undefined) return { is: 'absent' };
    return (await kind.isOurs(resource, found, this)) ? { is: 'ours', found } : { is: 'theirs' };
  }

  /** Here `ours` means that it is the repository that was recorded, which may be a brought one. */
  lookAtRepository(repository: RepositoryLocation): Promise<Ownership> {
    const { name } = repository;
    return remembered(this.#repositories, JSON.stringify(repository), () =>
      this.look({ kind: repositoryKind.type, name, location: { repository }, identity: {} }),
    );
  }

  /** The cluster objects that these resources consist of. */
  async partsOf(resources: readonly ManagedResource[]): Promise<ReleaseObject[]> {
    const parts = resources.map(async (one) => (await this.kinds.of(one).parts?.(one, this)) ?? []);
    return (await Promise.all(parts)).flat();
  }

  /** Forgets what was read about the repositories. Call it after a wait, such as a prompt. */
  refresh(): void {
    this.#repositories.clear();
  }

  /** Undefined when an AKS cluster of ours is gone. It throws when a cluster cannot be reached. */
  kubernetes(cluster: ClusterLocation = this.cluster): Promise<Kubernetes | undefined> {
    return remembered(this.#clusters, connectionKey(cluster), async () => {
      const kubernetes = (await reachInstalled(this.services, cluster))?.kubernetes;
      await requireSameCluster(cluster, kubernetes, this.installation.io.commands);
      return kubernetes;
    });
  }

  /** Reuses the connection that a preflight check has made. */
  useCluster(cluster: ClusterLocation, kubernetes: Kubernetes): void {
    this.#clusters.set(connectionKey(cluster), Promise.resolve(kubernetes));
  }
}

/** The UID is part of it, because a connection is checked against the UID that it was made for. */
function connectionKey(cluster: ClusterLocation): string {
  return JSON.stringify([clusterKey(cluster), cluster.uid]);
}
