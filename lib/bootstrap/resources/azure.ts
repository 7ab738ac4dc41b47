import { INSTALLATION_TAG } from '../../../constructs/layout.js';
import { MARK_TAG } from '../../../constructs/marks.js';
import { API, clusterAt, clusterPath, groupPath } from '../../services/azure/paths.js';
import type { AksCluster, AzureResource } from '../../services/azure/client.js';
import { someOf } from '../../base/words.js';
import { othersObjects } from './cluster/contents.js';
import { type InAzure, isSameCluster, type ManagedResource } from './managed-resource.js';
import type { ResourceKind } from './resource-kind.js';

type Tags = Readonly<Record<string, string>> | null | undefined;

function idOf({ location }: ManagedResource<InAzure>): string {
  return location.azureId;
}

function hasMark(
  { identity: { mark } }: ManagedResource,
  { tags }: AzureResource<unknown>,
): boolean {
  return mark !== undefined && tags?.[MARK_TAG] === mark;
}

/** An Azure id is only a path of names, so it says where a resource is and not whose it is. */
function inAzure<Found>(
  version: string,
): Pick<ResourceKind<Found, InAzure>, 'service' | 'find' | 'importId' | 'delete'> {
  return {
    service: 'azure',
    find: async (resource, live) =>
      (await live.services.azure()).get<Found>(idOf(resource), version),
    importId: idOf,
    delete: async (resource, _, live) =>
      (await live.services.azure()).delete(idOf(resource), version),
  };
}

export const resourceGroup: ResourceKind<AzureResource, InAzure> = {
  ...inAzure(API.groups),
  type: 'azurerm_resource_group',
  noun: 'resource group',
  identify({ id, name, tags }, { config }) {
    const path = groupPath({ ...config.cluster, resourceGroup: String(name) });
    const { [MARK_TAG]: mark, [INSTALLATION_TAG]: installation } = (tags as Tags) ?? {};
    return {
      name: String(name),
      location: { azureId: typeof id === 'string' ? id : path },
      // A group has no id of its own. One from plain Terraform has only the installation's tag.
      identity: mark ? { mark } : { value: installation },
    };
  },
  isOurs: (group, found) =>
    hasMark(group, found) ||
    (group.identity.value !== undefined &&
      found.tags?.[INSTALLATION_TAG] === group.identity.value &&
      !(MARK_TAG in found.tags)),
  async othersContent(group, live, toDelete) {
    const inside = await (await live.services.azure()).list(`${idOf(group)}/resources`, API.groups);
    const going = toDelete.map(({ location }) => location.azureId?.toLowerCase());
    const others = inside.filter(({ id }) => !going.includes(id.toLowerCase()));
    return someOf(
      'it holds',
      others.map(({ name }) => name),
    );
  },
};

export const aksCluster: ResourceKind<AksCluster, InAzure> = {
  ...inAzure(API.clusters),
  type: 'azurerm_kubernetes_cluster',
  noun: 'AKS cluster',
  identify({ id, name, resource_group_name: group, identity, tags }, { config }) {
    // Azure gives each cluster a managed identity of its own, unless its create failed halfway.
    const principal = (identity as { principal_id?: string }[] | undefined)?.[0]?.principal_id;
    const path = clusterPath({
      ...config.cluster,
      resourceGroup: String(group),
      name: String(name),
    });
    return {
      name: String(name),
      location: { azureId: typeof id === 'string' ? id : path },
      identity: principal ? { id: principal } : { mark: (tags as Tags)?.[MARK_TAG] },
    };
  },
  isOurs: (cluster, found) =>
    hasMark(cluster, found) ||
    (cluster.identity.id !== undefined && found.identity?.principalId === cluster.identity.id),
  holds: (cluster, place) => isSameCluster({ cluster: clusterAt(idOf(cluster)) }, place),
  async othersContent(cluster, live, toDelete) {
    const kubernetes = await live.kubernetes(clusterAt(idOf(cluster)));
    return kubernetes && someOf('it holds', await othersObjects(live, kubernetes, toDelete));
  },
};
