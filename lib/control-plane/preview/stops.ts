import { type Snapshot, textOf } from '../read/snapshot.js';
import { isGenerated, type Layout } from '../schedule/files.js';
import type { FileChange } from './changes.js';

/** A target that the scheduler's next commit takes away from a cluster type. */
export interface Stop {
  readonly target: string;
  readonly clusterType: string;
  /** Whether the manifests on the GitOps branch tell Flux to keep its namespace. */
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
    const namespace = textOf(existing?.files.get(`${folder}/namespace.yaml`)) ?? '';
    return {
      target,
      clusterType,
      keepsData: /fluxcd\.io\/prune"?: "?disabled/.test(namespace),
      losesClusterType: !clusterTypes.has(clusterType),
    };
  });
}
