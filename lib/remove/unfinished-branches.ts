/** Starter files that a failed run wrote on a branch that an earlier failed run had made. */
import { commandLine } from '../command-line.js';
import { holds } from '../resources/kinds.js';
import type { LiveInstallation } from '../resources/live-installation.js';
import { type ManagedResource, meaningOf, placeOf } from '../resources/managed-resource.js';

/**
 * A rollback keeps these. It cannot delete their branch, and a commit that removes a file would
 * make the branch look like the team's, so that no later run would finish it or delete it.
 */
export async function filesOnEarlierBranches(
  live: LiveInstallation,
  created: readonly ManagedResource[],
): Promise<ManagedResource[]> {
  const places = created.map(placeOf);
  const earlier = live.resources.filter(
    (one) => one.kind === 'github_branch' && !places.includes(placeOf(one)),
  );
  const files: ManagedResource[] = [];
  for (const file of created) {
    if (meaningOf(file).purpose !== 'starter' || !earlier.some((one) => holds(one, file))) continue;
    const ownership = await live.look(file).catch(() => undefined);
    if (ownership?.is !== 'absent') files.push(file);
  }
  return files;
}

/** Another rollback would keep the same files, so the way on is another command. */
export function remedyForEarlierBranches(files: readonly ManagedResource[]): string {
  const [environment, ...more] = new Set(files.map((file) => file.environment));
  const removal =
    environment !== undefined && more.length === 0
      ? `env remove ${environment} --delete-branches`
      : 'destroy --delete-repos';
  return `Repeat the command that failed, which finishes the work of both runs. To undo both, run \`${commandLine(removal)}\`.`;
}
