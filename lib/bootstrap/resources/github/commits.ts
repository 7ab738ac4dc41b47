import { markTrailer } from '../../../../constructs/marks.js';
import { type GitHubResource, isSameRepository } from '../managed-resource.js';
import { get } from './requests.js';
import type { ResourceContext } from '../resource-kind.js';

export interface Commit {
  readonly sha: string;
  readonly parents: readonly unknown[];
  readonly commit: { readonly message: string };
  readonly files?: readonly { readonly filename: string }[];
}

/**
 * Whether this program made a commit in the repository of `near`. State has the commit of each
 * file. Where the reply was lost, the commit has the run's mark and changes only that file.
 */
export async function isOurCommit(
  live: ResourceContext,
  near: GitHubResource,
  { sha, commit }: Commit,
): Promise<boolean> {
  const files = live.resources.filter(
    (one) => one.kind === 'github_repository_file' && isSameRepository(one.location, near.location),
  );
  if (files.some(({ identity }) => identity.id === sha)) return true;
  const marked = files.filter(
    ({ identity: { id, mark } }) => !id && mark && commit.message.includes(markTrailer(mark)),
  );
  if (marked.length === 0) return false;
  const [changed, ...more] = (await get<Commit>(live, near, `/commits/${sha}`))?.files ?? [];
  return more.length === 0 && marked.some(({ name }) => name === changed?.filename);
}

export async function areOurCommits(
  live: ResourceContext,
  near: GitHubResource,
  commits: readonly Commit[],
): Promise<boolean> {
  for (const commit of commits) if (!(await isOurCommit(live, near, commit))) return false;
  return true;
}
