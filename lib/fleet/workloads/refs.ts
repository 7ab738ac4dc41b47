/** Finds the commit that a person means, and how two commits are related. */
import { fullName, type RepositoryAddress } from '../../../constructs/github/repository-address.js';
import { at, type GitHub, headOf } from '../../services/github/client.js';
import { statusOf, unlessAbsent } from '../../services/http.js';
import { refuse } from '../../base/errors.js';
import type { BranchAddress, Draft } from '../proposals/draft.js';
import { unusable } from './find.js';

/** What GitHub answers about a commit that it does not have, or about an ambiguous short id. */
const NO_SUCH_COMMIT = 422;
const COMMIT_ID = /^[0-9a-f]{4,40}$/i;
/** What git forbids in a ref's name. GitHub would read some of it as an expression, such as `main~1`. */
const NO_REF = /^$|[\p{Cc} ~^:?*[\\]|\.\.|@\{|\/\/|^[/.]|[/.]$/u;

/** Where a second commit is relative to a first. `unknown`: no shared history, or one is gone. */
export type Direction = 'forward' | 'same' | 'backward' | 'diverged' | 'unknown';
const DIRECTIONS = {
  ahead: 'forward',
  identical: 'same',
  behind: 'backward',
  diverged: 'diverged',
} as const;

export interface Comparison {
  readonly direction: Direction;
  /** How many commits the second has that the first has not. */
  readonly count: number;
  /** Up to 250 of those commits, newest first. */
  readonly commits: readonly { readonly id: string; readonly subject: string }[];
}

export function requireRefName(ref: string): void {
  if (!NO_REF.test(ref)) return;
  const message = `${JSON.stringify(ref)} is no tag or commit id.`;
  refuse('USAGE', message, 'Give the name of a tag, or the first digits of a commit id.');
}

export async function compare(
  github: GitHub,
  repository: RepositoryAddress,
  first: string,
  second: string,
): Promise<Comparison> {
  if (first === second) return { direction: 'same', count: 0, commits: [] };
  const basehead = `${first}...${second}`;
  const reply = await unlessAbsent(
    github.repos.compareCommitsWithBasehead({ ...at(repository), basehead }),
  );
  if (!reply) return { direction: 'unknown', count: 0, commits: [] };
  const { status, ahead_by: count, commits } = reply.data;
  return {
    direction: DIRECTIONS[status],
    count,
    commits: commits
      .map(({ sha, commit }) => ({ id: sha, subject: commit.message.split(/[\r\n]/)[0] ?? '' }))
      .reverse(),
  };
}

/**
 * Whether a commit is on the branch. Flux clones only that branch, while GitHub also serves commits
 * of other branches and of forks.
 */
export async function isOnBranch(
  draft: Draft,
  branch: BranchAddress,
  commit: string,
): Promise<boolean> {
  const head = await draft.head(branch);
  if (!head) return false;
  const { direction } = await compare(draft.github, branch.repository, commit, head);
  return direction === 'forward' || direction === 'same';
}

/**
 * The commit of a tag or an id, or the head for the branch's own name. As in git, a full id comes
 * before a tag, and a tag before a branch or a short id.
 */
export async function findCommit(
  draft: Draft,
  branch: BranchAddress,
  ref: string,
): Promise<string | undefined> {
  const { github } = draft;
  const { repository } = branch;
  const commitOf = async (name: string): Promise<string | undefined> => {
    try {
      return (await unlessAbsent(github.repos.getCommit({ ...at(repository), ref: name })))?.data
        .sha;
    } catch (error) {
      if (statusOf(error) === NO_SUCH_COMMIT) return undefined;
      throw error;
    }
  };
  const isId = COMMIT_ID.test(ref);
  if (isId && ref.length === 40) return commitOf(ref.toLowerCase());
  const tag = `tags/${ref.replace(/^refs\/tags\//, '')}`;
  // The ref of an annotated tag names the tag's own object, which only the second request peels.
  if (await unlessAbsent(github.git.getRef({ ...at(repository), ref: tag }))) return commitOf(tag);
  if (ref.replace(/^refs\/heads\//, '') === branch.branch) return draft.head(branch);
  // GitHub would also take the digits for the name of a branch.
  const commit = isId ? await commitOf(ref.toLowerCase()) : undefined;
  return commit?.startsWith(ref.toLowerCase()) ? commit : undefined;
}

/** As `findCommit`, but refuses what Flux could not fetch from the branch. */
export async function requireCommit(draft: Draft, at: BranchAddress, ref: string): Promise<string> {
  const { repository, branch } = at;
  const name = fullName(repository);
  const commit = await findCommit(draft, at, ref);
  if (!commit && (await headOf(draft.github, repository, ref))) {
    unusable(
      `${ref} is a branch of ${name}, and the targets name the branch ${branch}.`,
      `Merge it into ${branch}, and give a tag or commit of that.`,
    );
  }
  if (!commit)
    unusable(
      `${name} has no tag or commit ${ref}.`,
      'Push it first, or give more digits of its id.',
    );
  if (!(await isOnBranch(draft, at, commit))) {
    unusable(
      `${ref} is not on the branch ${branch} of ${name}, so Flux could not fetch it.`,
      `Give a tag or commit of ${branch}. With none, each target gets the head of its own branch.`,
    );
  }
  return commit;
}
