import { INSTALLATION_TAG } from '../../../../constructs/layout.js';
import { API, type AksLocation, clusterPath, groupPath } from '../../../services/azure/paths.js';
import type { AksCluster } from '../../../services/azure/client.js';
import { ADDRESS } from '../../../../constructs/terraform/state-addresses.js';
import { kubeloginEnvironment } from '../../../services/credentials/azure-login.js';
import { refuse } from '../../../base/errors.js';
import {
  accessTo,
  azArguments,
  hasFailed,
  reachCluster,
} from '../../../services/kubernetes/reach-cluster.js';
import { checkOwnership, ours, warnOfMissingState } from '../ownership.js';
import type { CheckContext } from '../result.js';
import { requireTool } from '../prerequisites.js';
import type { ClusterAccess } from '../../../services/services.js';
import { checkCapacity } from './capacity.js';
import { noteOthersTags, noteRanges } from './drift.js';
import { checkMayCreateCluster } from './permissions.js';
import { findSubscription } from './subscription.js';
import type { ManagedResource } from '../../resources/managed-resource.js';
import { aksCluster } from '../../resources/azure.js';
import { ofKind } from '../../resources/resource-kind.js';

const CHECK_NAMES = 'Check the names with `az aks list --output table`';

/**
 * Settles whether the AKS cluster is created or brought. Returns the way in if it is running, or
 * `replaced` if another cluster has taken the name of ours, or `closed` if the API server is
 * unreachable and this run changes its authorized IP ranges.
 */
export async function checkAks(
  context: CheckContext,
): Promise<ClusterAccess | 'new' | 'replaced' | 'closed' | undefined> {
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

  noteOthersTags(context, [ownsGroup ? group : undefined, ownsCluster ? cluster : undefined]);

  // Helm cannot be planned against a cluster that does not work, so it is repaired first.
  result.failedCluster =
    cluster && hasFailed(cluster) ? ofKind(result.imports, aksCluster).find(isCluster) : undefined;
  if (result.failedCluster) {
    result.clusterFirst = true;
    return 'new';
  }
  if (ownsCluster && cluster && cluster.location !== config.cluster.location) {
    await checkCapacity(context, place);
    return 'new';
  }
  if (cluster) {
    const access = checkRunning(context, place, cluster);
    if (!ownsCluster || !access) return access;
    await checkCapacity(context, place, cluster);
    if (!noteRanges(context, cluster)) return access;
    return reachCluster(services, access).then(
      () => access,
      () => 'closed' as const,
    );
  }
  if (!create) {
    result.refuse(
      'CLUSTER_NOT_FOUND',
      noSuchCluster(place),
      `${CHECK_NAMES}, or add --create-cluster.`,
    );
    return undefined;
  }

  if (config.cluster.auth === 'entra') result.settings['cluster.auth'] = 'local';
  await Promise.all([
    checkCapacity(context, place),
    checkMayCreateCluster(context, place, group !== undefined),
  ]);
  return 'new';
}

/** The way into an AKS cluster that is only ever brought. */
export async function checkBroughtAks(context: CheckContext): Promise<ClusterAccess | undefined> {
  const { config, result, services } = context;
  const subscriptionId = await findSubscription(context);
  if (subscriptionId === undefined) return undefined;
  result.settings['cluster.subscriptionId'] = subscriptionId;
  const place = { ...config.cluster, subscriptionId };
  const cluster = await (await services.azure()).get<AksCluster>(clusterPath(place), API.clusters);
  if (cluster) return checkRunning(context, place, cluster);
  return refuse('CLUSTER_NOT_FOUND', noSuchCluster(place), `${CHECK_NAMES}.`);
}

function noSuchCluster({ name, resourceGroup, subscriptionId = '' }: AksLocation): string {
  return `There is no AKS cluster ${name} in the resource group ${resourceGroup} of subscription ${subscriptionId}.`;
}

function checkRunning(
  { result, env, services, config, state }: CheckContext,
  place: AksLocation,
  cluster: AksCluster,
): ClusterAccess | undefined {
  if (cluster.sku?.name === 'Automatic' && !state.has(ADDRESS.clusterIdentity)) {
    refuse(
      'CLUSTER_UNSUPPORTED',
      `${place.name} is an AKS Automatic cluster, which Terraform's Azure provider refuses to read.`,
      'Use an AKS cluster of the Base SKU, or add --create-cluster with another name.',
    );
  }
  const access = accessTo(place, cluster);
  if (hasFailed(cluster)) {
    result.warn(
      'CLUSTER_OPERATION_FAILED',
      `The last operation on the AKS cluster ${place.name} failed. The cluster may still be running.`,
      `If this run does not correct the cause, run \`az aks update ${azArguments(place)}\`.`,
    );
  }
  if (access.auth !== (config.cluster.auth ?? 'local'))
    result.settings['cluster.auth'] = access.auth;
  if (access.auth !== 'entra') return access;
  const why = `because ${place.name} signs in with Entra ID`;
  const usesAz = !('AAD_LOGIN_METHOD' in kubeloginEnvironment(services.azureLogin));
  const tools = usesAz ? (['kubelogin', 'az'] as const) : (['kubelogin'] as const);
  return tools.map((tool) => requireTool(tool, why, env, result)).includes(false)
    ? undefined
    : access;
}
