/** Notices a target that deploys what was written for another environment. */
import { posix } from 'node:path';
import { folderPath, foldersUp, isInside } from '../proposals/objects.js';
import type { DeclaredTarget, Doubt } from './find.js';
import { holdsVariants } from './layout.js';
import { EnvironmentNames } from './name-words.js';
import { valuesOf } from './targets.js';

type Deployed = Pick<DeclaredTarget, 'environment' | 'manifests'>;

/**
 * The target's folder and values files that are named after another environment. Its folder also
 * counts if it is that of one of `originals`, from which it was copied, and they differ in theirs.
 */
export function borrowedBy(
  { environment, manifests }: Deployed,
  originals: readonly Deployed[],
  chain: readonly string[],
): string[] {
  const names = new EnvironmentNames(chain);
  const folderOf = (one: Deployed['manifests']): string => folderPath(one.path ?? '.');
  const folder = folderOf(manifests);
  const isAnothers = (path: string, fit?: 'exact'): boolean =>
    names.namedBy(posix.basename(path), fit).length > 0 &&
    !names.fit(posix.basename(path), environment);
  const theirs = originals.filter((one) => folderOf(one.manifests) === folder);
  const isOneOfSeveral =
    new Set(theirs.map((one) => one.environment)).size === 1 &&
    originals.some((one) => !theirs.some((its) => its.environment === one.environment)) &&
    posix.basename(folder) !== 'base';
  const isNamed = foldersUp(folder).some((one) =>
    isAnothers(one, holdsVariants(posix.dirname(one)) ? undefined : 'exact'),
  );
  return [
    ...(isNamed || isOneOfSeveral ? [folder] : []),
    ...valuesOf(manifests).filter((file) =>
      foldersUp(file).some((one) => !isInside(folder, one) && isAnothers(one)),
    ),
  ];
}

export function borrowingAmong(targets: readonly Deployed[], chain: readonly string[]): Doubt[] {
  const borrowing = targets.flatMap((target) =>
    borrowedBy(target, [], chain).map((path) => `${target.environment} gets ${path}`),
  );
  if (borrowing.length === 0) return [];
  return [
    {
      message: `What is named after one environment reaches another: ${borrowing.join(', ')}.`,
      remedy: 'Check that its settings, such as a database, are right there.',
    },
  ];
}
