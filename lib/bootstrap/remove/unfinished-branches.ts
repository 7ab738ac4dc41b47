/** Starter files that a failed run wrote on a branch that an earlier failed run had made. */
import { commandLine } from '../../base/command-line.js';
import { branch } from '../resources/github/git.js';
import type { LiveResources } from '../resources/live-resources.js';
import { type ManagedResource, meaningOf, placeOf } from '../resources/managed-resource.js';
import { ofKind } from '../resources/resource-kind.js';

/**
 * The files that a rollback must keep. A branch with no file in state is proven ours only while
 * all its commits are, and a commit that removes a file is recorded nowhere. No later run would
 * then finish that branch or delete it.
 */
export async function filesOnUnfinishedBranches(
  live: LiveResources,
  created: readonly ManagedResource[],
): Promise<ManagedResource[]> {
  const places = new Set(created.map(placeOf));
  const isEarlier = (one: ManagedResource): boolean => !places.has(placeOf(one));
  const unfinished = ofKind(live.resources, branch).filter(
    (one) =>
      isEarlier(one) &&
      !live.inState.some((file) => isEarlier(file) && live.kinds.holds(one, file)),
  );
  const files: ManagedResource[] = [];
  for (const file of created) {
    if (
      meaningOf(file).purpose !== 'starter' ||
      !unfinished.some((one) => live.kinds.holds(one, file))
    )
      continue;
    // The removal reports a file that was edited or cannot be read, and keeps its environment.
    const ownership = await live.look(file).catch(() => undefined);
    if (ownership?.is === 'ours') files.push(file);
  }
  return files;
}

/** Another rollback would keep the same files, so the way on is another command. */
export function remedyForUnfinishedBranches(
  { config }: LiveResources,
  files: readonly ManagedResource[],
): string {
  const finish =
    'An earlier run made these branches, and failed too. Repeat the command that failed, which finishes the work of both runs.';
  const environments = [...new Set(files.flatMap(({ environment }) => environment ?? []))];
  // The last environment cannot be removed.
  const leavesOne = config.environments.some(({ name }) => !environments.includes(name));
  if (environments.length === 0 || !leavesOne) return finish;
  const removals = environments.map(
    (name) => `\`${commandLine(`env remove ${name} --delete-branches`)}\``,
  );
  return `${finish} To delete the branches instead, with all their commits, run ${removals.join(' and ')}.`;
}
