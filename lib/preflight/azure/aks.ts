import { INSTALLATION_TAG } from '../../../constructs/layout.js';
import { API, type AksLocation, clusterPath, groupPath } from '../../clients/azure-paths.js';
import type { AksCluster } from '../../clients/azure.js';
import { KalypsoError } from '../../errors.js';
import { hasFailed, whyNotRunning } from '../../clients/reach-cluster.js';
import { checkOwnership, ours, warnOfMissingState } from '../ownership.js';
import type { CheckContext } from '../result.js';
import { requireTool } from '../prerequisites.js';
import type { ClusterAccess } from '../../clients/services.js';
import { checkCapacity } from './capacity.js';
import { findSubscription } from './subscription.js';
import type { ManagedResource } from '../../resources/managed-resource.js';

/**
 * Settles whether the AKS cluster is created or brought. Returns the way in if it is running, or
 * `replaced` if another cluster has taken the name of ours.
 */
export async function checkAks(
  context: CheckContext,
): Promise<ClusterAccess | 'new' | 'replaced' | undefined> {
  const { config, result, services, live } = context;
  const subscriptionId = await findSubscription(context);
  if (subscriptionId === undefined) return undefined;
  result.settings['cluster.subscriptionId'] = subscriptionId;
  const place = { ...config.cluster, subscriptionId };
  const azure = await services.azure();
  const [group, cluster] = await Promise.all([
    azure.get(groupPath(place), API.groups),
    azure.get<AksCluster>(clusterPath(place), API.clusters),
  ]);

  const isAt = (path: string) => (resource: ManagedResource) =>
    resource.location.azureId?.toLowerCase() === path.toLowerCase();
  const [isGroup, isCluster] = [isAt(groupPath(place)), isAt(clusterPath(place))];
  const tracked = live.inState.find(isCluster);
  if (tracked && (await live.look(tracked)).is === 'theirs') return 'replaced';
  await checkOwnership(context, [
    ...live.resources.filter(isGroup),
    ...live.untracked.filter(isCluster),
  ]);
  const [ownsGroup, ownsCluster] = [ours(context).some(isGroup), ours(context).some(isCluster)];
  const create = ownsCluster || (config.cluster.create && !cluster);
  if (create !== config.cluster.create) result.settings['cluster.create'] = create;
  if (create || ownsGroup) result.settings['cluster.createResourceGroup'] = ownsGroup || !group;
  if (group?.tags?.[INSTALLATION_TAG] === config.name && !ownsGroup) {
    warnOfMissingState(result, `The resource group ${group.name}`);
  }
  if (cluster?.tags?.[INSTALLATION_TAG] && !ownsCluster) {
    warnOfMissingState(result, `The cluster ${cluster.name}`);
  }

  // Helm cannot be planned against a cluster that does not work, so it is repaired first.
  result.failedCluster = cluster && hasFailed(cluster) ? result.imports.find(isCluster) : undefined;
  if (result.failedCluster) {
    result.clusterFirst = true;
    return 'new';
  }
  if (ownsCluster && cluster && cluster.location !== config.cluster.location) {
    await checkCapacity(context, place);
    return 'new';
  }
  if (cluster) return accessTo(context, place, cluster);
  if (!create) {
    result.refuse(
      'CLUSTER_NOT_FOUND',
      `There is no AKS cluster ${place.name} in the resource group ${place.resourceGroup} of subscription ${subscriptionId}.`,
      'Check the names with `az aks list --output table`, or add --create-cluster.',
    );
    return undefined;
  }

  if (config.cluster.auth === 'entra') result.settings['cluster.auth'] = 'local';
  await checkCapacity(context, place);
  return 'new';
}

function accessTo(
  context: CheckContext,
  place: AksLocation,
  cluster: AksCluster,
): ClusterAccess | undefined {
  const { result, env, services, config } = context;
  const problem = whyNotRunning(place, cluster);
  if (problem) throw new KalypsoError(problem);

  const auth = cluster.properties.aadProfile ? 'entra' : 'local';
  if (auth !== (config.cluster.auth ?? 'local')) result.settings['cluster.auth'] = auth;
  const why = `because ${place.name} signs in with Entra ID`;
  const tools =
    services.azureLogin.kind === 'token'
      ? (['kubelogin', 'az'] as const)
      : (['kubelogin'] as const);
  if (auth === 'entra' && tools.map((tool) => requireTool(tool, why, env, result)).includes(false))
    return undefined;
  return { ...place, auth };
}
