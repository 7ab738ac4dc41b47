/** A member's admission policies outlive its release, so that the workloads that stay are confined. */
import { FLUX_NAMESPACE } from '../../../../constructs/layout.js';
import type { Kind, KubeObject } from '../../../services/kubernetes/client.js';
import { someOf } from '../../../base/words.js';
import type {
  ClusterLocation,
  InCluster,
  ManagedResource,
} from '../../../bootstrap/resources/managed-resource.js';
import type { ResourceContext, ResourceKind } from '../../../bootstrap/resources/resource-kind.js';
import { isMadeBy, revisionsOf } from '../../../bootstrap/resources/cluster/helm-records.js';
import { clusterObject } from '../../../bootstrap/resources/cluster/namespaces-and-crds.js';
import { POLICIES, POLICY_BINDINGS } from '../../../bootstrap/resources/cluster/release-objects.js';
import { readTargets } from './targets.js';
import { clusterOf } from '../../../bootstrap/resources/cluster/waiting.js';
import { isKind, ofKind } from '../../../bootstrap/resources/resource-kind.js';
import { helmRelease } from '../../../bootstrap/resources/cluster/helm-release.js';

type PolicyKind = ResourceKind<KubeObject, InCluster> & { readonly path: Kind };

/** The identity of a policy has its UID as `id`, and the name of its Helm release as `value`. */
function policyKind(type: string, noun: string, path: Kind): PolicyKind {
  return {
    ...clusterObject(path),
    type,
    noun,
    path,
    isSafeguard: true,
    isOurs: ({ identity }, { metadata }) => identity.id === metadata.uid,
    async othersContent(resource, live, toDelete) {
      const kubernetes = await clusterOf(resource, live);
      const { value: release } = resource.identity;
      const isGoing = ofKind(toDelete, helmRelease).some(({ name }) => name === release);
      if (
        release &&
        !isGoing &&
        (await revisionsOf(kubernetes, FLUX_NAMESPACE, release)).length > 0
      )
        return `it is part of the Helm release ${release}`;
      const going = await live.partsOf(toDelete);
      const goes = (kind: string, name?: string): boolean =>
        going.some((one) => one.kind === kind && one.name === name);
      const confined = (await readTargets(kubernetes))
        .filter(({ name, namespace }) => namespace && !goes('Namespace', name))
        // A member that stays has policies of its own.
        .filter(({ member, root, isSynced }) => !member || !isSynced || goes('Kustomization', root))
        .map(({ name }) => name);
      return someOf('it applies to the namespace', confined);
    },
  };
}

/** In the order of deletion. */
export const POLICY_KINDS = [
  policyKind('admission_policy_binding', 'admission policy binding', POLICY_BINDINGS),
  policyKind('admission_policy', 'admission policy', POLICIES),
];

export function isAdmissionPolicy(resource: ManagedResource): boolean {
  return POLICY_KINDS.some((kind) => isKind(resource, kind));
}

/** The policies and bindings that Helm has made for a member's release, which may be gone by now. */
export async function policiesOf(
  live: ResourceContext,
  release: string,
  cluster: ClusterLocation = live.cluster,
): Promise<ManagedResource[]> {
  const kubernetes = await live.kubernetes(cluster);
  const lists = POLICY_KINDS.map(async ({ type: kind, path }) =>
    ((await kubernetes?.metadata(path)) ?? [])
      .filter((one) => isMadeBy(one, release, FLUX_NAMESPACE))
      .map(({ name, uid }) => ({
        kind,
        name,
        location: { cluster },
        identity: { id: uid, value: release },
      })),
  );
  return (await Promise.all(lists)).flat();
}
