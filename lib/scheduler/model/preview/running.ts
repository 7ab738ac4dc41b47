/** What the scheduler's next commit does to running targets: which stop, and which restart. */
import { isRecord } from '../read/documents.js';
import { groupOf, mapsIn, objectsOfKind, textAt, valuesIn } from '../read/nested.js';
import { type Snapshot, textOf } from '../read/snapshot.js';
import { CONFIG_FILE, isGenerated, type Layout, RECONCILER_FILE } from '../schedule/files.js';
import type { FileChange } from './changes.js';

/** A target that the scheduler's next commit takes away from a cluster type. */
export interface Stop {
  readonly target: string;
  readonly clusterType: string;
  /** Whether Flux deploys it, and the manifests on the GitOps branch tell Flux to keep its namespace. */
  readonly keepsData: boolean;
  /** Whether the cluster type goes too. Flux prunes nothing when a sync's whole folder is missing. */
  readonly losesClusterType: boolean;
}

export function stopsAmong(
  changes: readonly FileChange[],
  { clusterTypes }: Layout,
  existing?: Snapshot,
): Stop[] {
  const folders = changes
    .filter(({ change, path }) => change === 'delete' && isGenerated(path))
    .map(({ path }) => path.slice(0, path.lastIndexOf('/')));
  return [...new Set(folders)].map((folder) => {
    const [clusterType = '', target = ''] = folder.split('/');
    const objects = ['namespace', 'reconciler'].flatMap((name) =>
      valuesIn(textOf(existing?.files.get(`${folder}/${name}.yaml`))),
    );
    const keepsData =
      objectsOfKind(objects, 'Namespace').some(isNeverPruned) &&
      objects.some((one) => /^(kustomize|helm)\.toolkit\.fluxcd\.io$/.test(groupOf(one)));
    return { target, clusterType, keepsData, losesClusterType: !clusterTypes.has(clusterType) };
  });
}

function isNeverPruned(object: unknown): boolean {
  return ['labels', 'annotations'].some(
    (key) => textAt(object, 'metadata', key, 'kustomize.toolkit.fluxcd.io/prune') === 'disabled',
  );
}

/** A running target whose configuration changes, or whose pods are restarted as if it did. */
export interface Reconfigured {
  readonly target: string;
  readonly clusterType: string;
  /** Whether its sync patches the pod templates anew. If not, the pods keep their old values. */
  readonly restartsPods: boolean;
}

export function reconfiguredAmong(
  changes: readonly FileChange[],
  existing?: Snapshot,
): Reconfigured[] {
  const found = new Map<string, Reconfigured>();
  for (const { path, change, content = '' } of changes) {
    const [clusterType = '', target = '', name] = path.split('/');
    if (change !== 'update' || (name !== CONFIG_FILE && name !== RECONCILER_FILE)) continue;
    const restartsPods =
      name === RECONCILER_FILE &&
      podPatchesIn(content) !== podPatchesIn(textOf(existing?.files.get(path)) ?? '');
    const folder = `${clusterType}/${target}`;
    if (restartsPods || (name === CONFIG_FILE && !found.has(folder)))
      found.set(folder, { target, clusterType, restartsPods });
  }
  return [...found.values()];
}

/** What the patches of a rendered Kustomization or HelmRelease do to pod templates. */
function podPatchesIn(reconciler: string): string {
  const patches = [...mapsIn(...valuesIn(reconciler))].flatMap(({ patch }) =>
    typeof patch === 'string' ? valuesIn(patch) : [],
  );
  return JSON.stringify(
    patches.flatMap((one) => (isRecord(one) && isRecord(one.spec) && one.spec.template) || []),
  );
}
