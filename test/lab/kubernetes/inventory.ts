import { ApiError, type KubeObject, type KubernetesApi } from './client.js';
import { NotReady } from './status.js';

export const KUSTOMIZE_GROUP = 'kustomize.toolkit.fluxcd.io';
const DEFINITIONS = ['Namespace', 'CustomResourceDefinition', 'ClusterRole'];

export interface InventoryEntry {
  id: string;
  v: string;
}

export function inventoryEntry({ apiVersion, kind, metadata }: KubeObject): InventoryEntry {
  const [v, group = ''] = apiVersion.split('/').reverse();
  return { id: [metadata.namespace ?? '', metadata.name, group, kind].join('_'), v: v! };
}

function objectOf({ id, v }: InventoryEntry): KubeObject {
  const [namespace, name, group, kind] = id.split('_');
  return { apiVersion: group ? `${group}/${v}` : v, kind: kind!, metadata: { namespace, name } };
}

/** The objects that a Kustomization has applied, each with no more than its kind and name. */
export const inventoryOf = (sync: KubeObject): KubeObject[] =>
  (sync.status?.inventory?.entries ?? []).map(objectOf);

export const subjectOf = ({ kind, metadata }: KubeObject) =>
  [kind, metadata.namespace, metadata.name].filter(Boolean).join('/');

const ownerLabels = ({ metadata }: KubeObject) => ({
  [`${KUSTOMIZE_GROUP}/name`]: metadata.name,
  [`${KUSTOMIZE_GROUP}/namespace`]: metadata.namespace,
});

/** The object as the cluster has it now. Nothing if the object or its kind is gone. */
export async function liveObject(api: KubernetesApi, object: KubeObject) {
  const path = await api.pathOf(object).catch(() => undefined);
  return path ? api.get(path) : undefined;
}

/**
 * Returns a line for each change. Definitions go first. Within a stage, one invalid object keeps
 * all the others out.
 */
export async function applyAll(api: KubernetesApi, sync: KubeObject, objects: KubeObject[]) {
  const changes: string[] = [];
  for (const isDefinition of [true, false]) {
    const stage = objects.filter(({ kind }) => DEFINITIONS.includes(kind) === isDefinition);
    const versions = new Map<KubeObject, string | undefined>();
    for (const object of stage) versions.set(object, await applyOne(api, sync, object, true));
    for (const [object, before] of versions) {
      if ((await applyOne(api, sync, object, false)) === before) continue;
      changes.push(`${subjectOf(object)} ${before ? 'configured' : 'created'}`);
    }
  }
  return changes;
}

/** Returns the object's resource version, which a dry run leaves as it was. */
async function applyOne(api: KubernetesApi, sync: KubeObject, object: KubeObject, dryRun: boolean) {
  const labels = { ...object.metadata.labels, ...ownerLabels(sync) };
  const labelled = { ...object, metadata: { ...object.metadata, labels } };
  try {
    const { metadata } = await api.apply(labelled, { manager: 'kustomize-controller', dryRun });
    return metadata.resourceVersion as string | undefined;
  } catch (error) {
    const reason = error instanceof ApiError && error.reason ? ` (${error.reason})` : '';
    const step = dryRun ? `dry-run failed${reason}` : 'apply failed';
    throw new Error(`${subjectOf(object)} ${step}: ${(error as Error).message}`, { cause: error });
  }
}

/** Returns a line for each object that it deleted. One failure does not save the other objects. */
export async function deleteAll(api: KubernetesApi, sync: KubeObject, objects: KubeObject[]) {
  const changes: string[] = [];
  let errors = '';
  for (const object of objects.toReversed()) {
    try {
      const live = await liveObject(api, object);
      if (!live || !mayDelete(sync, live)) continue;
      await api.delete(await api.pathOf(object));
      changes.push(`${subjectOf(object)} deleted`);
    } catch (error) {
      errors += `${subjectOf(object)} delete failed: ${(error as Error).message};`;
    }
  }
  if (errors) throw new NotReady('PruneFailed', `delete failed, errors: ${errors}`);
  return changes;
}

function isMarked({ metadata: { labels, annotations } }: KubeObject, key: string, value: string) {
  return [labels, annotations].some(
    (marks) => marks?.[`${KUSTOMIZE_GROUP}/${key}`]?.toLowerCase() === value,
  );
}

/** Flux neither applies such an object, nor lists it, nor prunes it while it is in the source. */
export const isIgnored = (object: KubeObject) => isMarked(object, 'ssa', 'ignore');

function mayDelete(sync: KubeObject, live: KubeObject): boolean {
  // An object that another Kustomization has since taken over is no longer ours to delete.
  const isOurs = Object.entries(ownerLabels(sync)).every(
    ([key, value]) => live.metadata.labels?.[key] === value,
  );
  return isOurs && !['prune', 'reconcile'].some((key) => isMarked(live, key, 'disabled'));
}
