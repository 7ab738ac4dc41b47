/** The manifests that a member applies for a target. */
import type { Target } from '../schedule/targets.js';
import type { Labels, Reference } from './schemas.js';
import { follow, type Sources } from './sources.js';
import type { Sync } from './sync.js';

/** Where the seeded templates fetch a target's manifests. Without `commit`, it follows the branch. */
export function referenceOf({ repo, branch, path, commit }: Labels): Reference | undefined {
  if (!repo) return undefined;
  return { repo, branch: branch || 'main', path: path || '.', ...(commit && { commit }) };
}

/** Reads them at the target's commit, if it has one. Undefined if it names no repository. */
export async function followTarget(
  sources: Sources,
  { manifests, placeOf }: Target,
  namespace = 'default',
): Promise<Sync | undefined> {
  const reference = referenceOf(manifests);
  return (
    reference &&
    follow(sources, { reference, placeOf: (...path) => placeOf('manifests', ...path) }, namespace)
  );
}
