/** The scheduler's next commit, compared with the GitOps branch. */
import { structuredPatch } from 'diff';
import { compareStrings } from '../../../go-template/index.js';
import { type Snapshot, textOf } from '../read/snapshot.js';
import { fateOf, type Files, isGenerated, type Layout, README } from '../schedule/files.js';

/** Beyond this many changed lines, a comparison is slow and nobody reads it. */
const MAX_EDIT_LENGTH = 2000;
const ORDER = ['delete', 'unknown', 'update', 'add', 'write', 'none'] as const;

export interface FileChange {
  readonly path: string;
  /**
   * `write` is an `add`, `update` or `none` on a branch that cannot be read. `unknown` depends on a
   * source that cannot be read, or on a function that cannot be previewed.
   */
  readonly change: (typeof ORDER)[number];
  /** What the scheduler writes. */
  readonly content?: string;
  /** The hunks of a unified diff. */
  readonly diff?: string;
}

/** Deletions come first. Unless `knowsTargets`, a folder that we do not expect may still be a target's. */
export function changesOf(
  layout: Layout & { readonly files: Files },
  existing: Snapshot | undefined,
  knowsTargets: boolean,
): FileChange[] {
  const changes: FileChange[] = [];
  // git may have changed the line endings of a checkout.
  const isSame = (text: string | undefined, content: string): boolean =>
    text === content ||
    (existing?.isWorkingTree === true && text?.replaceAll('\r\n', '\n') === content);
  for (const [path, entry] of existing?.files ?? []) {
    if (fateOf(path, layout) !== 'deleted') continue;
    const mayBeTarget = !knowsTargets && layout.clusterTypes.has(path.split('/')[0] ?? '');
    // Only the scheduler's own files are quoted, since others may be anything.
    const diff = isGenerated(path) ? diffOf(textOf(entry), '') : undefined;
    changes.push(mayBeTarget ? { path, change: 'unknown' } : { path, change: 'delete', diff });
  }
  for (const [path, content] of layout.files) {
    const entry = existing?.files.get(path);
    const isReadme = path.endsWith(`/${README}`);
    if (content === undefined) changes.push({ path, change: 'unknown' });
    else if (!existing) changes.push({ path, change: 'write', content });
    else if (entry && (isReadme || isSame(textOf(entry), content)))
      changes.push({ path, change: 'none', content });
    else {
      const diff = isReadme ? undefined : diffOf(entry ? textOf(entry) : '', content);
      changes.push({ path, change: entry ? 'update' : 'add', content, diff });
    }
  }
  return changes.sort(
    (a, b) => ORDER.indexOf(a.change) - ORDER.indexOf(b.change) || compareStrings(a.path, b.path),
  );
}

function diffOf(before: string | undefined, after: string): string | undefined {
  if (before === undefined) return undefined;
  const options = { context: 3, maxEditLength: MAX_EDIT_LENGTH };
  return structuredPatch('', '', before, after, undefined, undefined, options)
    ?.hunks.flatMap(({ oldStart, oldLines, newStart, newLines, lines }) => [
      ...(before && after ? [`@@ -${oldStart},${oldLines} +${newStart},${newLines} @@`] : []),
      ...lines,
    ])
    .join('\n');
}
