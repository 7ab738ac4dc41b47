import { MEMBER_ADDRESS } from '../../../../constructs/terraform/state-addresses.js';
import * as kinds from '../../../services/kubernetes/kinds.js';
import { someOf } from '../../../base/words.js';
import type { ResourceKind } from '../resource-kind.js';
import { othersObjects } from './contents.js';
import { deleteFluxObjects } from './flux.js';
import { markAsKept, objectsOf, type Revision, revisionsOf } from './helm-records.js';
import { clusterOf } from './waiting.js';

const FLUX_KINDS = {
  Kustomization: kinds.KUSTOMIZATIONS,
  GitRepository: kinds.GIT_REPOSITORIES,
};

/** A release has no UID. State has the moment of its first install, which upgrades keep. */
export const helmRelease: ResourceKind<Revision[]> = {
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
  importId: ({ name, location }) => `${location.namespace ?? ''}/${name}`,
  async delete(resource, revisions, live) {
    const kubernetes = await clusterOf(resource, live);
    const objects = objectsOf(revisions);
    const last = revisions.at(-1);
    // A member's policies are judged by themselves, also where its chart did not mark them as kept.
    if (last && resource.address === MEMBER_ADDRESS.release)
      await markAsKept(kubernetes, last, /^ValidatingAdmissionPolicy/);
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
