import { ADDRESS, MEMBER_ADDRESS } from '../../../../constructs/terraform/state-addresses.js';
import * as kinds from '../../../services/kubernetes/kinds.js';
import type { Kubernetes } from '../../../services/kubernetes/client.js';
import { reachCluster, type Reached } from '../../../services/kubernetes/reach-cluster.js';
import type { ClusterAccess } from '../../../services/services.js';
import { KalypsoError, refuse } from '../../../base/errors.js';
import { clusterChanged, clusterUid, memberMoved } from '../../resources/locations.js';
import { isOurs } from '../ownership.js';
import { addressesOf, type CheckContext } from '../result.js';

/** Connects as an administrator. Undefined where the state must first let go of another cluster. */
export async function enterCluster(
  context: CheckContext,
  access: ClusterAccess,
): Promise<Reached | undefined> {
  const { result, services, state, live } = context;
  const reached = await reachCluster(services, access);
  const { kubernetes } = reached;
  if (!(await isAdministrator(kubernetes))) {
    refuse(
      'CLUSTER_FORBIDDEN',
      'These credentials do not administer the cluster, and the charts install CRDs and cluster roles.',
      'Use credentials that are bound to cluster-admin.',
    );
  }
  const uid = await clusterUid(kubernetes);
  const recorded = state.record(ADDRESS.clusterIdentity);
  const name = access.kubeContext ? undefined : `${access.resourceGroup}/${access.name}`;
  if (recorded && (recorded.name !== name || (recorded.uid ?? uid) !== uid)) {
    await leaveCluster(context, access);
    return undefined;
  }
  if (!isOurs(context, ADDRESS.cluster)) result.clusterUid = uid;
  live.useCluster(live.cluster, kubernetes);
  result.kubernetes = kubernetes;
  return reached;
}

/** State describes another cluster than the one that the settings lead to. */
export function leaveCluster(context: CheckContext, access: ClusterAccess): Promise<void> {
  const { allowDestroy, result, state } = context;
  if (!allowDestroy) {
    const isMember = addressesOf(context) === MEMBER_ADDRESS;
    throw new KalypsoError(
      isMember ? memberMoved(access) : clusterChanged(access, context.io.commands),
    );
  }
  const left = state.addresses.filter(
    ({ part, role, address }) =>
      ['cluster', 'flux', 'scheduler', 'member'].includes(part) &&
      !role &&
      address !== ADDRESS.mark,
  );
  result.stateEdits.push({
    addresses: left.map(({ address }) => address),
    description: 'remove the earlier cluster and what is on it from state, deleting nothing',
  });
  return Promise.resolve();
}

async function isAdministrator(kubernetes: Kubernetes): Promise<boolean> {
  const review = await kubernetes.send<{ status: { allowed: boolean } }>(
    'POST',
    '/apis/authorization.k8s.io/v1/selfsubjectaccessreviews',
    {
      spec: {
        resourceAttributes: {
          verb: 'create',
          group: 'apiextensions.k8s.io',
          resource: kinds.CRDS[1],
        },
      },
    },
  );
  return review.status.allowed;
}
