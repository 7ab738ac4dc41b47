/**
 * The targets that a commit of the GitOps repository holds. Their files are searched and not parsed,
 * because a branch has thousands, and a team's own template may write any kind of object.
 */
import type { RepositoryAddress } from '../../../constructs/github/repository-address.js';
import { PROMOTION_FOLDER } from '../../../constructs/promotion-layout.js';
import { groupBy } from '../../base/collections.js';
import { ReadBudget } from '../../scheduler/model/read/budget.js';
import { textOf } from '../../scheduler/model/read/snapshot.js';
import { RECONCILER_FILE } from '../../scheduler/model/schedule/files.js';
import { readTarball } from '../../scheduler/sources/read-tarball.js';
import type { GitHub } from '../../services/github/client.js';
import { HELD_FROM_ANNOTATION } from './holds.js';
import { REVISION_ANNOTATION, versionAt } from './revision.js';

export interface RenderedVersion {
  /** Its URL. */
  readonly repository?: string;
  readonly branch?: string;
  /** Missing where the target follows its branch. */
  readonly commit?: string;
  readonly tag?: string;
  /** The commit that the control plane names, while a hold runs another. */
  readonly heldFrom?: string;
}

export interface RenderedTarget extends RenderedVersion {
  readonly name: string;
  readonly workload: string;
  readonly clusterType: string;
  /** The text of its folder, by which two commits are compared. */
  readonly text: string;
}

export interface Rendered {
  /** Also those that have no target. */
  readonly clusterTypes: readonly string[];
  readonly byWorkload: ReadonlyMap<string, readonly RenderedTarget[]>;
}

/** Finds a key's first value, in a block or in braces, and not in a comment. */
function finder(key: string): (text: string) => string | undefined {
  const value = `"([^"\\n]*)"|'([^'\\n]*)'|([^\\s,}]+)`;
  const pattern = new RegExp(`^(?:[^#\\n]*[ {,])?"?(?:${key})"?: +(?:${value})`, 'm');
  return (text) => pattern.exec(text)?.slice(1).find(Boolean);
}

const FIND = {
  repository: finder('url|repoURL'),
  branch: finder('branch|targetRevision'),
  commit: finder('commit|targetRevision'),
  revision: finder(REVISION_ANNOTATION),
  heldFrom: finder(HELD_FROM_ANNOTATION),
  workload: finder('workload'),
};

/** What a target's reconciler.yaml has Flux or Argo CD run. */
export function renderedVersion(reconciler: string): RenderedVersion {
  const [named = '', branch] = [FIND.commit(reconciler), FIND.branch(reconciler)];
  const isPinned = /^[0-9a-f]{40}$/.test(named);
  return {
    repository: FIND.repository(reconciler),
    branch: isPinned && branch === named ? undefined : branch,
    ...(isPinned && versionAt(named, FIND.revision(reconciler))),
    heldFrom: FIND.heldFrom(reconciler),
  };
}

/** Takes one request. Undefined if the commit is missing, or too large to read. */
export async function readRendered(
  github: GitHub,
  gitops: RepositoryAddress,
  commit: string,
): Promise<Rendered | undefined> {
  const snapshot = await readTarball(github, gitops, commit, commit, new ReadBudget());
  if (!snapshot || snapshot.truncated) return undefined;
  const textAt = (path: string): string => textOf(snapshot.files.get(path)) ?? '';
  const paths = [...snapshot.files.keys()].filter(
    (path) => /^[^./][^/]*\//.test(path) && !path.startsWith(`${PROMOTION_FOLDER}/`),
  );
  const folders = groupBy(paths, (path) => [path.split('/', 2).join('/')]);
  const targets = [...folders]
    .filter(([folder]) => snapshot.files.has(`${folder}/${RECONCILER_FILE}`))
    .map(([folder, files]): RenderedTarget => {
      const [clusterType = '', name = ''] = folder.split('/');
      return {
        ...{ name, clusterType, text: files.map(textAt).join('\n') },
        workload: FIND.workload(textAt(`${folder}/namespace.yaml`)) ?? name,
        ...renderedVersion(textAt(`${folder}/${RECONCILER_FILE}`)),
      };
    });
  return {
    clusterTypes: [...new Set(paths.map((path) => path.slice(0, path.indexOf('/'))))],
    byWorkload: groupBy(targets, ({ workload }) => [workload]),
  };
}
