import { type Snapshot, textOf } from '../read/snapshot.js';
import { isGenerated } from '../schedule/files.js';
import type { FileChange } from './changes.js';

/** A target that runs on a cluster type now, and no longer does after the scheduler's next commit. */
export interface Stop {
  readonly target: string;
  readonly clusterType: string;
  /** Whether the manifests on the GitOps branch tell Flux to keep its namespace. */
  readonly keepsData: boolean;
}

export function stopsAmong(changes: readonly FileChange[], existing?: Snapshot): Stop[] {
  const folders = changes
    .filter(({ change, path }) => change === 'delete' && isGenerated(path))
    .map(({ path }) => path.slice(0, path.lastIndexOf('/')));
  return [...new Set(folders)].map((folder) => {
    const [clusterType = '', target = ''] = folder.split('/');
    const namespace = textOf(existing?.files.get(`${folder}/namespace.yaml`)) ?? '';
    return { target, clusterType, keepsData: /fluxcd\.io\/prune"?: "?disabled/.test(namespace) };
  });
}
