/** The API version of each kind of request. */
export const API = {
  resources: '2022-12-01',
  groups: '2021-04-01',
  clusters: '2025-05-01',
  permissions: '2022-04-01',
  skus: '2021-07-01',
  usages: '2024-07-01',
} as const;

export interface AksLocation {
  readonly subscriptionId?: string;
  readonly resourceGroup: string;
  readonly name: string;
}

export function subscriptionPath({ subscriptionId = '' }: AksLocation): string {
  return `/subscriptions/${subscriptionId}`;
}

export function providerPath(cluster: AksLocation, namespace: string): string {
  return `${subscriptionPath(cluster)}/providers/${namespace}`;
}

export function groupPath(cluster: AksLocation): string {
  return `${subscriptionPath(cluster)}/resourceGroups/${cluster.resourceGroup}`;
}

export function clusterPath(cluster: AksLocation): string {
  return `${groupPath(cluster)}/providers/Microsoft.ContainerService/managedClusters/${cluster.name}`;
}

/** The reverse of `clusterPath`. */
export function clusterAt(id: string): AksLocation {
  const [, , subscriptionId, , resourceGroup = '', ...rest] = id.split('/');
  return { subscriptionId, resourceGroup, name: rest.at(-1) ?? '' };
}
