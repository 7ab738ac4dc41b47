/** What a member's root syncs have applied. Terraform knows none of it. */
import { FLUX_NAMESPACE } from '../../../constructs/layout.js';
import { rootSync } from '../../../constructs/member-layout.js';
import * as kinds from '../../clients/kinds.js';
import type { ApiResource, KubeObject, Kubernetes } from '../../clients/kubernetes.js';
import type { LiveInstallation } from '../live-installation.js';
import type { ManagedResource } from '../managed-resource.js';
import type { ResourceKind } from '../resource-kind.js';
import { appliedWith, syncOf } from './contents.js';
import { deleteFluxObjects, inventoryOf } from './flux.js';
import { namespace } from './namespaces-and-crds.js';
import { clusterOf, until } from './waiting.js';

type Applied = KubeObject['metadata'] & { readonly type: ApiResource };

async function rootOf(
  { name, location }: ManagedResource,
  live: LiveInstallation,
): Promise<kinds.Kustomization | undefined> {
  const kubernetes = await live.kubernetes(location.cluster);
  return kubernetes?.get<kinds.Kustomization>(kinds.KUSTOMIZATIONS, location.namespace, name);
}

/** Suspended, it applies nothing again, and Flux prunes nothing when it goes, whatever its settings. */
export const runningSync: ResourceKind<kinds.Kustomization> = {
  noun: 'root sync',
  service: 'cluster',
  blocksRemoval: true,
  async find(resource, live) {
    const root = await rootOf(resource, live);
    return root?.spec.suspend ? undefined : root;
  },
  isOurs: ({ identity }, { metadata }) => identity.id === metadata.uid,
  delete: async (resource, _, live) => runningSync.write?.(resource, 'suspended', live),
  contentOf: () => 'running',
  async write(resource, value, live) {
    const { name, location, identity } = resource;
    const patch = { metadata: { uid: identity.id }, spec: { suspend: value !== 'running' } };
    const kubernetes = await clusterOf(resource, live);
    await kubernetes.patch(kinds.KUSTOMIZATIONS, location.namespace, name, patch);
  },
};

/** The objects in a sync's inventory that are still its own to prune. */
async function appliedBy(kubernetes: Kubernetes, root: kinds.Kustomization): Promise<Applied[]> {
  const entries = inventoryOf(root);
  const types = (await kubernetes.apiResources()).filter(({ group, kind }) =>
    entries.some((one) => one.group === group && one.kind === kind),
  );
  const lists = types.map(async (type) =>
    (await kubernetes.metadata(type.path)).map((one): Applied => ({ ...one, type })),
  );
  const owner = `${root.metadata.namespace ?? ''}/${root.metadata.name}`;
  const isListed = ({ type, name, namespace: home = '' }: Applied): boolean =>
    entries.some((one) => one.kind === type.kind && one.name === name && one.namespace === home);
  return (await Promise.all(lists)).flat().filter((one) => syncOf(one) === owner && isListed(one));
}

/** Each can hold others' objects. A namespace is judged by itself, and a CRD stays. */
const CONTAINERS = ['Namespace', 'CustomResourceDefinition'];

export const workloads: ResourceKind<Applied[]> = {
  noun: 'workloads of',
  service: 'cluster',
  blocksRemoval: true,
  isRegenerated: true,
  async find(resource, live) {
    const root = await rootOf(resource, live);
    if (!root || root.metadata.uid !== resource.identity.id) return undefined;
    const applied = await appliedBy(await clusterOf(resource, live), root);
    const objects = applied.filter(({ type }) => !CONTAINERS.includes(type.kind));
    return objects.length > 0 ? objects : undefined;
  },
  // `find` returns nothing else.
  isOurs: () => true,
  parts: async (resource, live) =>
    ((await workloads.find(resource, live)) ?? []).map((one) => ({ ...one, kind: one.type.kind })),
  async delete(resource, objects, live) {
    const kubernetes = await clusterOf(resource, live);
    // Each target's sync prunes its application, and needs its service account to do that.
    const syncs = objects.filter(({ type }) => type.kind === 'Kustomization');
    await deleteFluxObjects(
      live,
      kubernetes,
      syncs.map((one) => [one.type.path, one]),
    );
    for (const one of objects) await kubernetes.delete(one.type.path, one);
    await until(live, async () => !(await workloads.find(resource, live)));
  },
};

/** It goes while the root sync is still there, whose inventory is what proves it ours. */
export const workloadNamespace: ResourceKind<KubeObject> = {
  ...namespace,
  identify: undefined,
  blocksRemoval: true,
  isRegenerated: true,
};

/** What must go before a member's release: its root syncs and, if asked for, what they have applied. */
export async function memberResources(
  live: LiveInstallation,
  release: ManagedResource,
  deleteWorkloads: boolean,
): Promise<ManagedResource[]> {
  const { location } = release;
  const kubernetes = await clusterOf(release, live);
  const resources: ManagedResource[] = [];
  for (const { kind, name } of await live.partsOf([release])) {
    const root = kind === 'Kustomization' && (await rootOf({ ...release, name }, live));
    if (!root) continue;
    const identity = { id: root.metadata.uid };
    resources.push({ kind: 'running_sync', name, location, identity });
    if (!deleteWorkloads) continue;
    resources.push({ kind: 'workloads', name, location, identity });
    for (const { type, name: applied, uid } of await appliedBy(kubernetes, root)) {
      if (type.kind !== 'Namespace') continue;
      const place = { name: applied, location: { cluster: location.cluster } };
      resources.push({ kind: 'workload_namespace', ...place, identity: { id: uid } });
    }
  }
  return resources;
}

/** The workloads of a member that `deleting` leaves, each with the reason. */
export async function workloadsLeft(
  live: LiveInstallation,
  member: string,
  deleting: readonly ManagedResource[],
): Promise<string[]> {
  const roots = deleting.filter(({ kind }) => kind === 'workloads');
  if (!roots[0]) return [];
  const kubernetes = await clusterOf(roots[0], live);
  const syncs = await kubernetes.metadata(kinds.KUSTOMIZATIONS, FLUX_NAMESPACE);
  return syncs.flatMap((sync) => {
    const root = appliedWith(sync);
    const kept = `workload ${sync.name}`;
    if (roots.some(({ name }) => name === root))
      return syncOf(sync) ? [] : `${kept}: Flux is told not to prune it`;
    // An environment that the member no longer serves has lost its root sync, and with it the proof.
    const isOrphan =
      root?.startsWith(rootSync(member, '')) && syncs.every(({ name }) => name !== root);
    return isOrphan
      ? `${kept}: its root sync ${root ?? ''} is gone, so nothing proves it ours`
      : [];
  });
}
