import { type AksLocation, API, clusterPath } from '../azure/paths.js';
import type { AksCluster } from '../azure/client.js';
import { statusOf } from '../http.js';
import type { Kubernetes } from './client.js';
import { KalypsoError, messageOf, type Problem } from '../../base/errors.js';
import { shellWord } from '../../base/command-line.js';
import type { ClusterAccess, Services } from '../services.js';

export interface Reached {
  readonly kubernetes: Kubernetes;
  readonly version: string;
  readonly access: ClusterAccess;
}

/** Connects, and says in plain words why it cannot. */
export async function reachCluster(services: Services, access: ClusterAccess): Promise<Reached> {
  try {
    const kubernetes = await services.kubernetes(access);
    const { gitVersion } = await kubernetes.send<{ gitVersion: string }>('GET', '/version');
    return { kubernetes, version: gitVersion, access };
  } catch (error) {
    if (error instanceof KalypsoError) throw error;
    const name = access.kubeContext ?? access.name;
    const refused = [401, 403].includes(statusOf(error) ?? 0);
    throw new KalypsoError({
      code: refused ? 'CLUSTER_FORBIDDEN' : 'CLUSTER_UNREACHABLE',
      message: `The cluster ${name} ${refused ? 'refuses these credentials' : 'is unreachable'}: ${messageOf(error)}`,
      remedy: refused
        ? 'Sign in to it again, as an administrator.'
        : 'Check that it runs, and that this machine is in its network or its authorized IP ranges.',
    });
  }
}

/** The cluster of an installation that has been made. Undefined when Azure says that it is gone. */
export async function reachInstalled(
  services: Services,
  access: ClusterAccess,
): Promise<(Reached & { readonly aks?: AksCluster }) | undefined> {
  if (access.kubeContext) return reachCluster(services, access);
  if (access.subscriptionId === undefined) {
    throw new KalypsoError({
      code: 'AZURE_SUBSCRIPTION_UNUSABLE',
      message: `The subscription of the cluster ${access.name} is not known.`,
      remedy: 'Set ARM_SUBSCRIPTION_ID, or cluster.subscriptionId.',
    });
  }
  const cluster = await (await services.azure()).get<AksCluster>(clusterPath(access), API.clusters);
  if (!cluster) return undefined;
  return { ...(await reachCluster(services, accessTo(access, cluster))), aks: cluster };
}

/** How to connect to an AKS cluster. Throws if Azure says that it is not running. */
export function accessTo(place: AksLocation, cluster: AksCluster): ClusterAccess {
  const problem = whyNotRunning(place, cluster);
  if (problem) throw new KalypsoError(problem);
  return { ...place, auth: cluster.properties.aadProfile ? 'entra' : 'local' };
}

/** A cluster as the arguments of `az aks`. */
export function azArguments({ name, resourceGroup }: AksLocation): string {
  return `--name ${name} --resource-group ${shellWord(resourceGroup)}`;
}

/** A failed provisioning state describes only the last operation. The cluster may well be running. */
export function hasFailed({ properties }: AksCluster): boolean {
  return ['Failed', 'Canceled'].includes(properties.provisioningState);
}

function whyNotRunning(place: AksLocation, { properties }: AksCluster): Problem | undefined {
  const condition =
    properties.powerState?.code === 'Stopped' ? 'Stopped' : properties.provisioningState;
  const problem = (remedy: string): Problem => ({
    code: 'CLUSTER_NOT_RUNNING',
    message: `The AKS cluster ${place.name} is ${condition}.`,
    remedy,
  });
  if (condition === 'Stopped')
    return problem(`Start it with \`az aks start ${azArguments(place)}\`.`);
  if (['Creating', 'Deleting', 'Starting', 'Stopping'].includes(condition))
    return problem('Wait until Azure has finished, then run this again.');
  return undefined;
}
