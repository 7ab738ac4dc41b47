import { fullName } from '../../../constructs/github/repository-address.js';
import { aksCluster, resourceGroup } from './azure.js';
import { helmRelease } from './cluster/helm-release.js';
import { crd, namespace } from './cluster/namespaces-and-crds.js';
import { environmentSyncs, schedulerPods } from './cluster/scheduler.js';
import { clusterSecret } from './cluster/secret.js';
import { gateBranch } from './github/gate-branches.js';
import { branch, file } from './github/git.js';
import { repository } from './github/repository.js';
import { environmentVariable, githubEnvironment, label } from './github/settings.js';
import { secret, variable } from './github/settings.js';
import { type ManagedResource, meaningOf, type Place } from './managed-resource.js';
import type { ResourceKind } from './resource-kind.js';

/** The kinds of resource that a stack can have, in the order of deletion. */
export class Kinds {
  constructor(private readonly all: readonly ResourceKind[]) {}

  /** These kinds, with several in the place of one. A stack target adds its own that way. */
  replacing(old: ResourceKind, replacements: readonly ResourceKind[]): Kinds {
    return new Kinds(this.all.flatMap((kind) => (kind === old ? replacements : kind)));
  }

  /** Undefined for the Terraform type of an ownership record or a setting. */
  named(type: string | undefined): ResourceKind | undefined {
    return this.all.find((kind) => kind.type === type);
  }

  of({ kind }: ManagedResource): ResourceKind {
    const found = this.named(kind);
    if (!found) throw new Error(`A later release has recorded a resource of the kind ${kind}.`);
    return found;
  }

  inDeletionOrder(resources: readonly ManagedResource[]): ManagedResource[] {
    const rank = ({ kind }: ManagedResource): number =>
      this.all.findIndex(({ type }) => type === kind);
    const order = (resource: ManagedResource): number => meaningOf(resource).order ?? 1000;
    return resources.toSorted((one, other) => rank(one) - rank(other) || order(other) - order(one));
  }

  /** Whether deleting `container` deletes `other` too. */
  holds(container: ManagedResource, other: { readonly location: Place }): boolean {
    return container !== other && this.of(container).holds?.(container, other.location) === true;
  }

  describe(resource: ManagedResource): string {
    const kind = this.of(resource);
    if (kind.describe) return kind.describe(resource);
    const { repository: home, branch: on, githubEnvironment: of } = resource.location;
    const place = [on && `on ${on}`, of && `of ${of}`, home && `in ${fullName(home)}`];
    return [kind.noun, resource.name, ...place].filter(Boolean).join(' ');
  }
}

/**
 * The kinds of an installation, which include all that Terraform makes for any stack. The scheduler
 * stops first, so that it does not act on what disappears around it. Flux objects go while Flux
 * still runs, and containers after their content.
 */
export const KINDS = new Kinds([
  schedulerPods,
  file,
  environmentSyncs,
  helmRelease,
  clusterSecret,
  namespace,
  crd,
  variable,
  environmentVariable,
  secret,
  label,
  githubEnvironment,
  gateBranch,
  branch,
  repository,
  aksCluster,
  resourceGroup,
]);
