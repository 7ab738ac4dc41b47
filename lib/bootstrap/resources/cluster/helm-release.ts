import { ADDRESS } from '../../../../constructs/terraform/state-addresses.js';
import * as kinds from '../../../services/kubernetes/kinds.js';
import { someOf } from '../../../base/words.js';
import { type InNamespace, isSameCluster, type NamespacedResource } from '../managed-resource.js';
import { isKind, type Ownership } from '../resource-kind.js';
import type { ResourceContext, ResourceKind } from '../resource-kind.js';
import { othersObjects } from './contents.js';
import { deleteFluxObjects } from './flux.js';
import { objectsOf, type Revision, revisionsOf } from './helm-records.js';
import { namespace as namespaceKind } from './namespaces-and-crds.js';
import { schedulerResources } from './scheduler.js';
import { clusterOf } from './waiting.js';

const FLUX_KINDS = {
  Kustomization: kinds.KUSTOMIZATIONS,
  GitRepository: kinds.GIT_REPOSITORIES,
};

/** A release has no UID. State has the moment of its first install, which upgrades keep. */
export const helmRelease: ResourceKind<Revision[], InNamespace> = {
  type: 'helm_release',
  noun: 'Helm release',
  service: 'cluster',
  blocksRemoval: true,
  identify: ({ name, namespace, metadata }) => ({
    name: String(name),
    location: { namespace: String(namespace) },
    identity: {
      id: (metadata as { first_deployed?: number } | undefined)?.first_deployed?.toString(),
    },
  }),
  async find({ name, location }, live) {
    const kubernetes = await live.kubernetes(location.cluster);
    const revisions = kubernetes && (await revisionsOf(kubernetes, location.namespace, name));
    return revisions?.length ? revisions : undefined;
  },
  isOurs: ({ identity: { id, mark } }, revisions) =>
    revisions.every((one) => one.firstDeployed === id || (mark !== undefined && one.mark === mark)),
  parts: async (resource, live) => objectsOf((await helmRelease.find(resource, live)) ?? []),
  crdsOf: (revisions) =>
    objectsOf(revisions).flatMap(({ kind, name }) =>
      kind === 'CustomResourceDefinition' ? name : [],
    ),
  needs: ({ location }, other) =>
    isKind(other, namespaceKind) &&
    other.name === location.namespace &&
    isSameCluster(location, other.location),
  async dependents(release, live) {
    if (release.address !== ADDRESS.scheduler) return [];
    const ownership = await lookIfInReach(release, live);
    return ownership?.is === 'ours' ? schedulerResources(live, release) : [];
  },
  /** Other people's Flux objects would stop working without Flux's controllers. */
  async othersContent(resource, live, toDelete) {
    const kubernetes = await clusterOf(resource, live);
    const objects = objectsOf(
      await revisionsOf(kubernetes, resource.location.namespace, resource.name),
    );
    if (!objects.some(({ name }) => kinds.FLUX_CONTROLLERS.includes(name))) return undefined;
    const others = await othersObjects(live, kubernetes, toDelete, {
      only: ({ group }) => group.endsWith(kinds.FLUX_GROUP),
    });
    return someOf('Flux also syncs', [...new Set(others.map((one) => one.replace(/.*\//, '')))]);
  },
  importId: ({ name, location }) => `${location.namespace}/${name}`,
  async delete(resource, revisions, live) {
    const kubernetes = await clusterOf(resource, live);
    const objects = objectsOf(revisions);
    // Helm would wait in vain for the finalizer of a Flux object that Flux does not answer for.
    for (const [kind, path] of Object.entries(FLUX_KINDS)) {
      for (const { name, namespace } of objects.filter((one) => one.kind === kind)) {
        const found = await kubernetes.get(path, namespace, name);
        if (found) await deleteFluxObjects(live, kubernetes, [[path, found.metadata]]);
      }
    }
    await live.installation.stack.uninstall(resource);
  },
};

/** Undefined when its cluster is gone or out of reach, which the removal then reports. */
export async function lookIfInReach(
  release: NamespacedResource,
  live: ResourceContext,
): Promise<Ownership | undefined> {
  const isInReach = await live.kubernetes(release.location.cluster).then(Boolean, () => false);
  return isInReach ? live.look(release) : undefined;
}

/** Where the scheduler runs. Our own release says so, and the settings do for a brought one. */
export function schedulerLocation(live: ResourceContext): InNamespace {
  const release = live.inState.find(({ address }) => address === ADDRESS.scheduler);
  return isKind(release, helmRelease)
    ? release.location
    : { cluster: live.cluster, namespace: live.config.scheduler.namespace };
}
