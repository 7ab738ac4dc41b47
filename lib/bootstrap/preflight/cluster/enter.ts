import { ADDRESS } from '../../../../constructs/terraform/state-addresses.js';
import * as kinds from '../../../services/kubernetes/kinds.js';
import type { Kubernetes } from '../../../services/kubernetes/client.js';
import { reachCluster, type Reached } from '../../../services/kubernetes/reach-cluster.js';
import type { ClusterAccess } from '../../../services/services.js';
import { type Problem, refuse } from '../../../base/errors.js';
import { clusterUid } from '../../resources/locations.js';
import { isOurs } from '../ownership.js';
import type { Check, CheckOutput } from '../check.js';
import type { CheckContext } from '../context.js';

const GITHUB_PARTS = ['control-plane', 'gitops', 'environment', 'environments'];

export interface Entered extends Reached {
  /** The UID of `kube-system`, when the cluster is brought. */
  readonly uid?: string;
}

/**
 * Connects as an administrator. Returns nothing where state describes another cluster. `changed`
 * is the problem to report for that.
 */
export async function* enterCluster(
  context: CheckContext,
  access: ClusterAccess,
  changed: Problem,
): Check<Entered | undefined> {
  const { services, state, live } = context;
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
    yield forgetCluster(context, changed);
    return undefined;
  }
  live.useCluster(live.cluster, kubernetes);
  return { ...reached, uid: isOurs(context, ADDRESS.cluster) ? undefined : uid };
}

/** State describes another cluster than the settings lead to. Only --allow-destroy goes on. */
export function forgetCluster(
  { allowDestroy, state }: CheckContext,
  changed: Problem,
): CheckOutput {
  if (!allowDestroy) return { problem: changed };
  const addresses = state.addresses
    .filter(
      ({ part, role, address }) =>
        !role && !GITHUB_PARTS.includes(part) && address !== ADDRESS.mark,
    )
    .map(({ address }) => address);
  const description = 'remove the earlier cluster and what is on it from state, deleting nothing';
  return { stateEdit: { addresses, description } };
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
