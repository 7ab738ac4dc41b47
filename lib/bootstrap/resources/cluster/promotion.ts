/** What an environment's `promotion.yaml` has brought into the control plane's cluster. */
import { FLUX_NAMESPACE } from '../../../../constructs/layout.js';
import { PROBE_SYNC, STAMP_SYNC } from '../../../../constructs/promotion-layout.js';
import * as kinds from '../../../services/kubernetes/kinds.js';
import type { Kind, Kubernetes } from '../../../services/kubernetes/client.js';
import { syncOf } from './contents.js';
import type { FluxObject } from './flux.js';

/** In the order of deletion, so that nothing makes another one again. */
export const PROMOTION_KINDS: Readonly<Record<string, Kind>> = {
  Kustomization: kinds.KUSTOMIZATIONS,
  SchedulingPolicy: kinds.kalypso('schedulingpolicies'),
  DeploymentTarget: kinds.kalypso('deploymenttargets'),
  ClusterType: kinds.kalypso('clustertypes'),
  Assignment: kinds.kalypso('assignments'),
  AssignmentPackage: kinds.kalypso('assignmentpackages'),
  ConfigMap: ['v1', 'configmaps'],
  Secret: ['v1', 'secrets'],
};

/**
 * The probe's and the stamp's syncs, what they have applied, and what the scheduler has made of that.
 * Flux prunes all this only while it runs, and only for a sync that is not suspended.
 */
export async function promotionObjects(
  kubernetes: Kubernetes,
  environment: string,
  planned: readonly string[],
): Promise<FluxObject[]> {
  const lists = Object.values(PROMOTION_KINDS).flatMap((kind) =>
    [environment, FLUX_NAMESPACE].map(async (namespace) =>
      (await kubernetes.metadata(kind, namespace)).map((one): FluxObject => [kind, one]),
    ),
  );
  const names = [PROBE_SYNC, STAMP_SYNC];
  const found = new Set(planned);
  // Each owner comes before what it owns.
  return (await Promise.all(lists)).flat().filter(([kind, metadata]) => {
    const { name, namespace, uid, ownerReferences = [] } = metadata;
    const isApplied =
      kind === kinds.KUSTOMIZATIONS
        ? namespace === environment &&
          names.includes(name) &&
          syncOf(metadata) === `${FLUX_NAMESPACE}/${environment}`
        : names.some((sync) => syncOf(metadata) === `${environment}/${sync}`);
    const isOfScheduler = kind === kinds.KUSTOMIZATIONS && namespace === FLUX_NAMESPACE;
    if (isApplied || ownerReferences.some((owner) => found.has(owner.uid))) found.add(uid);
    return found.has(uid) && !isOfScheduler;
  });
}
