/** What a member's root syncs have applied. Terraform knows none of it. */
import { FLUX_NAMESPACE } from '../../../../constructs/layout.js';
import { KEEP_LABEL, rootSync } from '../../../../constructs/member-layout.js';
import * as kinds from '../../../services/kubernetes/kinds.js';
import type {
  ApiResource,
  Kind,
  KubeObject,
  Kubernetes,
} from '../../../services/kubernetes/client.js';
import type {
  InNamespace,
  InCluster,
  ManagedResource,
  NamespacedResource,
} from '../../../bootstrap/resources/managed-resource.js';
import type { ResourceContext, ResourceKind } from '../../../bootstrap/resources/resource-kind.js';
import { appliedWith, syncOf } from '../../../bootstrap/resources/cluster/contents.js';
import { deleteFluxObjects, inventoryOf } from '../../../bootstrap/resources/cluster/flux.js';
import { namespace } from '../../../bootstrap/resources/cluster/namespaces-and-crds.js';
import { chartOf, claimsOfChart, isMadeByHelm } from './charts.js';
import { listReleases, readTargets, type Target } from './targets.js';
import { clusterOf, until } from '../../../bootstrap/resources/cluster/waiting.js';

export const CLAIMS: Kind = ['v1', 'persistentvolumeclaims'];

type Applied = KubeObject['metadata'] & { readonly type: ApiResource };
type Inventory = ReturnType<typeof inventoryOf>;

async function rootOf(
  { name, location }: NamespacedResource,
  live: ResourceContext,
): Promise<kinds.Kustomization | undefined> {
  const kubernetes = await live.kubernetes(location.cluster);
  return kubernetes?.get<kinds.Kustomization>(kinds.KUSTOMIZATIONS, location.namespace, name);
}

/** A suspended sync applies nothing more, and Flux prunes nothing when it is deleted. */
export const runningSync: ResourceKind<kinds.Kustomization, InNamespace> = {
  type: 'running_sync',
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

async function listAll(
  kubernetes: Kubernetes,
  isWanted: (type: ApiResource) => boolean,
): Promise<Applied[]> {
  const lists = (await kubernetes.apiResources())
    .filter(isWanted)
    .map(async (type) =>
      (await kubernetes.metadata(type.path)).map((one): Applied => ({ ...one, type })),
    );
  return (await Promise.all(lists)).flat();
}

/** The objects of the given types that a root sync has applied, and that no team has told it to keep. */
async function labelledBy(
  kubernetes: Kubernetes,
  root: string,
  isWanted: (type: ApiResource) => boolean,
): Promise<Applied[]> {
  const all = await listAll(kubernetes, isWanted);
  return all.filter((one) => syncOf(one) === `${FLUX_NAMESPACE}/${root}`);
}

/** A target's objects are in its namespace, or are named after it. */
function isOf({ name, source }: Target, object: Applied): boolean {
  const names = [name, `flux-${name}`, source?.metadata.name];
  return object.namespace === name || names.includes(object.name);
}

/** Replaces the inventory of a deleted root sync. It omits what retired workloads left behind. */
async function lastInventory(kubernetes: Kubernetes, root: string): Promise<Inventory> {
  const running = (await readTargets(kubernetes)).filter(({ sync }) => sync);
  return (await labelledBy(kubernetes, root, () => true))
    .filter(
      (one) => one.labels?.[KEEP_LABEL] !== 'true' || running.some((target) => isOf(target, one)),
    )
    .map(({ type: { group, kind }, name, namespace = '' }) => ({ group, kind, name, namespace }));
}

/** Empty if another Kustomization now has the root sync's name. */
async function inventoryFor(
  resource: NamespacedResource,
  live: ResourceContext,
): Promise<Inventory> {
  const { id, value = '[]' } = resource.identity;
  const root = await rootOf(resource, live);
  if (root?.metadata.uid !== id) return [];
  return root ? inventoryOf(root) : (JSON.parse(value) as Inventory);
}

/** The objects in a root sync's inventory that are still its own, and that no staying workload needs. */
async function appliedBy(resource: NamespacedResource, live: ResourceContext): Promise<Applied[]> {
  const entries = await inventoryFor(resource, live);
  if (entries.length === 0) return [];
  const kubernetes = await clusterOf(resource, live);
  const [labelled, targets] = await Promise.all([
    labelledBy(kubernetes, resource.name, ({ group, kind }) =>
      entries.some((one) => one.group === group && one.kind === kind),
    ),
    readTargets(kubernetes),
  ]);
  const staying = targets.filter(({ sync }) => sync && !syncOf(sync.metadata));
  const isListed = ({ type, name, namespace: home = '' }: Applied): boolean =>
    entries.some((one) => one.kind === type.kind && one.name === name && one.namespace === home);
  return labelled.filter((one) => isListed(one) && !staying.some((target) => isOf(target, one)));
}

/** A namespace and a claim are each judged and listed by themselves. A CRD and a volume stay. */
const HOLD_DATA = /^(Namespace|PersistentVolume(Claim)?|CustomResourceDefinition)$/;

/** What Helm has made for the HelmReleases among `objects`, with its hooks and records. */
async function madeByCharts(kubernetes: Kubernetes, objects: Applied[]): Promise<Applied[]> {
  const charts = objects.filter(({ type }) => type.kind === 'HelmRelease').map(({ name }) => name);
  if (charts.length === 0) return [];
  const all = await listAll(kubernetes, ({ kind }) => !HOLD_DATA.test(kind));
  return all.filter(
    (one) => isMadeByHelm(one) && charts.includes(chartOf(one) ?? one.namespace ?? ''),
  );
}

export const workloads: ResourceKind<Applied[], InNamespace> = {
  type: 'workloads',
  noun: 'workloads',
  describe: ({ name }) => `workloads of ${name}`,
  service: 'cluster',
  blocksRemoval: true,
  isRegenerated: true,
  async find(resource, live) {
    const applied = await appliedBy(resource, live);
    const objects = applied.filter(({ type }) => !HOLD_DATA.test(type.kind));
    return objects.length > 0 ? objects : undefined;
  },
  // `find` returns nothing else.
  isOurs: () => true,
  async parts(resource, live) {
    const objects = await workloads.find(resource, live);
    if (!objects) return [];
    const made = await madeByCharts(await clusterOf(resource, live), objects);
    return [...objects, ...made].map((one) => ({ ...one, kind: one.type.kind }));
  },
  async delete(resource, objects, live) {
    const kubernetes = await clusterOf(resource, live);
    // Each target's sync prunes its application, and needs its service account to do that.
    const syncs = objects.filter(({ type }) => kinds.SYNC_KINDS.includes(type.kind));
    // Uninstalling a chart leaves its hooks.
    const made = await madeByCharts(kubernetes, objects);
    await deleteFluxObjects(
      live,
      kubernetes,
      syncs.map((one) => [one.type.path, one]),
    );
    for (const one of [...made, ...objects]) await kubernetes.delete(one.type.path, one);
    await until(live, async () => !(await workloads.find(resource, live)));
  },
};

/** A workload's volume claim. Flux is told to keep it, so that no merge deletes data. */
export const workloadClaim: ResourceKind<KubeObject, InCluster> = {
  type: 'workload_claim',
  noun: 'volume claim',
  describe: ({ name, location }) => `volume claim ${name} in ${String(location.namespace)}`,
  service: 'cluster',
  blocksRemoval: true,
  find: async ({ name, location }, live) =>
    (await live.kubernetes(location.cluster))?.get(CLAIMS, location.namespace, name),
  isOurs: ({ identity }, { metadata }) =>
    identity.id === metadata.uid && (syncOf(metadata) !== undefined || isMadeByHelm(metadata)),
  parts: ({ name, location }) => [{ kind: 'PersistentVolumeClaim', name, ...location }],
  async delete(resource, { metadata }, live) {
    await (await clusterOf(resource, live)).delete(CLAIMS, metadata);
    if (!(await until(live, async () => !(await workloadClaim.find(resource, live)))))
      throw new Error('It is still being deleted, because a pod uses it.');
  },
};

/** A workload's namespace. It is deleted before the root sync, whose inventory proves it ours. */
export const workloadNamespace: ResourceKind<KubeObject, InCluster> = {
  ...namespace,
  type: 'workload_namespace',
  identify: undefined,
  blocksRemoval: true,
  isRegenerated: true,
};

/** The root sync of `resource` and those that it has made, but for any that stays. Some may be gone. */
export async function syncsBelow(
  resource: NamespacedResource,
  live: ResourceContext,
): Promise<string[]> {
  const kubernetes = await clusterOf(resource, live);
  const lists = [kinds.KUSTOMIZATIONS, kinds.HELM_RELEASES].map((kind) =>
    kubernetes.metadata(kind, FLUX_NAMESPACE),
  );
  const staying = (await Promise.all(lists))
    .flat()
    .filter((one) => !syncOf(one) || appliedWith(one) !== resource.name)
    .map(({ name }) => name);
  const below = (await inventoryFor(resource, live))
    .filter(
      ({ kind, namespace: home }) => kinds.SYNC_KINDS.includes(kind) && home === FLUX_NAMESPACE,
    )
    .map(({ name }) => name);
  return [resource.name, ...below.filter((name) => !staying.includes(name))];
}

/** The workloads of one root sync, with their claims and namespaces. */
async function withData(
  resource: NamespacedResource,
  live: ResourceContext,
): Promise<ManagedResource[]> {
  const { cluster } = resource.location;
  const kubernetes = await clusterOf(resource, live);
  const [applied, below, syncs, releases, claims] = await Promise.all([
    appliedBy(resource, live),
    syncsBelow(resource, live),
    kubernetes.list<kinds.Kustomization>(kinds.KUSTOMIZATIONS, FLUX_NAMESPACE),
    listReleases(kubernetes),
    kubernetes.metadata(CLAIMS),
  ]);
  const ofCharts = await Promise.all(
    releases
      .filter(({ metadata }) => below.includes(metadata.name))
      .map((release) => claimsOfChart(kubernetes, release, claims)),
  );
  // A claim that has left its sync's manifests is left-behind data, although it has that sync's label.
  const isListedBy = (sync: kinds.Kustomization, claim: KubeObject['metadata']): boolean =>
    syncOf(claim) === `${FLUX_NAMESPACE}/${sync.metadata.name}` &&
    inventoryOf(sync).some(
      ({ kind, name, namespace: home }) =>
        kind === 'PersistentVolumeClaim' && name === claim.name && home === claim.namespace,
    );
  const isGoing = (claim: KubeObject['metadata']): boolean =>
    [...applied, ...ofCharts.flat()].some(({ uid }) => uid === claim.uid) ||
    syncs.some((sync) => below.includes(sync.metadata.name) && isListedBy(sync, claim));
  const as =
    (kind: string) =>
    ({ name, namespace: home, uid }: KubeObject['metadata']): ManagedResource => ({
      kind,
      name,
      location: { cluster, namespace: home },
      identity: { id: uid },
    });
  return [
    resource,
    ...claims.filter(isGoing).map(as(workloadClaim.type)),
    ...applied.filter(({ type }) => type.kind === 'Namespace').map(as(workloadNamespace.type)),
  ];
}

/** The root syncs of a member's release, which are suspended before that release goes. */
export async function rootSyncsOf(
  live: ResourceContext,
  release: NamespacedResource,
): Promise<NamespacedResource[]> {
  const { location } = release;
  const roots: NamespacedResource[] = [];
  for (const { kind, name } of await live.partsOf([release])) {
    const root = kind === 'Kustomization' && (await rootOf({ ...release, name }, live));
    if (root)
      roots.push({ kind: runningSync.type, name, location, identity: { id: root.metadata.uid } });
  }
  return roots;
}

/** What some root syncs have applied. */
export async function syncedWorkloads(
  live: ResourceContext,
  roots: readonly NamespacedResource[],
): Promise<ManagedResource[]> {
  const resources: ManagedResource[] = [];
  for (const root of roots)
    resources.push(...(await withData({ ...root, kind: workloads.type }, live)));
  return resources;
}

/** The workloads that an earlier removal of a member kept. They still have its root syncs' labels. */
export async function keptWorkloads(
  live: ResourceContext,
  member: { readonly name: string; readonly environments: readonly string[] },
): Promise<ManagedResource[]> {
  const location = { cluster: live.cluster, namespace: FLUX_NAMESPACE };
  const resources: ManagedResource[] = [];
  for (const environment of member.environments) {
    const name = rootSync(member.name, environment);
    const place = { kind: workloads.type, name, location, identity: {} };
    const value = JSON.stringify(await lastInventory(await clusterOf(place, live), name));
    resources.push(...(await withData({ ...place, identity: { value } }, live)));
  }
  return resources;
}
