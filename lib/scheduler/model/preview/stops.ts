import { type Snapshot, textOf } from '../read/snapshot.js';
import { isGenerated, type Layout } from '../schedule/files.js';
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
    const [namespace = '', reconciler = ''] = ['namespace', 'reconciler'].map((name) =>
      textOf(existing?.files.get(`${folder}/${name}.yaml`)),
    );
    const keepsData =
      /fluxcd\.io\/prune"?: "?disabled/.test(namespace) &&
      reconciler.includes('kustomize.toolkit.fluxcd.io/v');
    return { target, clusterType, keepsData, losesClusterType: !clusterTypes.has(clusterType) };
  });
}
