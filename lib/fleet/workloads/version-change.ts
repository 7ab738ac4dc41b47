/** What it means for targets to move from one commit to another: the commits and images between. */
import { fullName } from '../../../constructs/github/repository-address.js';
import { groupBy } from '../../base/collections.js';
import { branchKey, type Draft } from '../proposals/draft.js';
import { syncOfTarget } from '../proposals/manifests.js';
import { imagesIn } from './images.js';
import { requireFolder } from './pins.js';
import { compare, type Comparison, type Direction } from './refs.js';
import type { DeploymentTarget } from './target-file.js';

/** The targets that move from one commit of a branch to another. */
export interface VersionChange {
  /** As `owner/name`. */
  readonly repository: string;
  readonly branch: string;
  readonly from: string;
  readonly to: string;
  /** `same` is a commit that is released again, to end a rollback. */
  readonly direction: Direction;
  readonly targets: readonly string[];
  readonly environments: readonly string[];
  /** The commits that `to` has and `from` has not: how many, and up to 250, newest first. */
  readonly added: Omit<Comparison, 'direction'>;
  /** The commits that are taken back. */
  readonly removed: Omit<Comparison, 'direction'>;
  readonly images: {
    readonly added: readonly string[];
    readonly removed: readonly string[];
    /** False if some manifests could not be built here, for example without kubectl. */
    readonly complete: boolean;
  };
}

export interface Move<T extends DeploymentTarget = DeploymentTarget> {
  readonly before: T;
  readonly after: T;
}

export async function changesOf(draft: Draft, moves: readonly Move[]): Promise<VersionChange[]> {
  const groups = groupBy(moves, ({ before }) => {
    const folder = requireFolder(before);
    return [`${branchKey(folder)} ${folder.commit ?? ''}`];
  });
  const changes = [];
  for (const group of groups.values()) changes.push(...(await changeOf(draft, group)));
  return changes;
}

/** `moves` all start at one commit of one branch. */
async function changeOf(draft: Draft, moves: readonly Move[]): Promise<VersionChange[]> {
  const [first] = moves;
  if (!first) return [];
  const { repository, branch, commit: from = '' } = requireFolder(first.before);
  const to = first.after.manifests.commit ?? '';
  const { direction, ...added } = await compare(draft.github, repository, from, to);
  const isBack = direction === 'backward' || direction === 'diverged';
  const { count, commits } = await compare(draft.github, repository, to, isBack ? from : to);
  const [gained, lost] = [new Set<string>(), new Set<string>()];
  let complete = true;
  for (const { before, after } of moves) {
    const was = await syncOfTarget(draft, before);
    const is = await syncOfTarget(draft, after);
    complete &&= was?.complete === true && is?.complete === true;
    const [old, next] = [imagesIn(was), imagesIn(is)];
    for (const image of next) if (!old.includes(image)) gained.add(image);
    for (const image of old) if (!next.includes(image)) lost.add(image);
  }
  return [
    {
      repository: fullName(repository),
      branch,
      from,
      to,
      direction,
      targets: moves.map(({ after }) => after.name),
      environments: [...new Set(moves.map(({ after }) => after.environment))],
      added,
      removed: { count, commits },
      images: { added: [...gained], removed: [...lost], complete },
    },
  ];
}
