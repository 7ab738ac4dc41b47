/** Drafts a new version of a workload: other commits in its pinned targets, and nothing else. */
import { fullName } from '../../../constructs/github/repository-address.js';
import { commandLine } from '../../base/command-line.js';
import { groupBy } from '../../base/collections.js';
import { nearest } from '../../base/nearest.js';
import type { CheckedControlPlane } from '../../scheduler/model/control-plane.js';
import { describePlace } from '../../scheduler/model/finding.js';
import { refuse } from '../../base/errors.js';
import { branchKey, type Draft, type Folder, newErrors } from '../proposals/draft.js';
import { editManifest } from '../proposals/objects.js';
import { openProposals } from './earlier.js';
import { unusable } from './find.js';
import { basesOf, type Folders, foldersByEnvironment } from './folders.js';
import { imagesIn } from './images.js';
import { knownWorkloads } from './known.js';
import { pinTargets, pinsOf, requireBuildable, requireFolder, requireRendered } from './pins.js';
import { requireSchedulable } from './plan.js';
import { compare, type Comparison, type Direction } from './refs.js';
import { readTargets, targetsIn, type WrittenTarget } from './target-file.js';

/** The targets that move from one commit of a branch to another. */
export interface VersionChange {
  /** As `owner/name`. */
  readonly repository: string;
  readonly branch: string;
  readonly from: string;
  readonly to: string;
  readonly direction: Exclude<Direction, 'same'>;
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

/** A target's version once the release is merged. */
export interface TargetVersion {
  readonly name: string;
  readonly environment: string;
  /** Undefined if it follows its branch. */
  readonly commit?: string;
}

export interface ReleasePlan {
  readonly workload: string;
  readonly folders: Folders;
  readonly targets: readonly TargetVersion[];
  /** Empty if the control plane has this version. */
  readonly changes: readonly VersionChange[];
  /** The control plane once the release is merged and promoted. */
  readonly model: CheckedControlPlane;
  /** The open release pull requests. `isNewer` means that one proposes a later commit than this. */
  readonly open: readonly { readonly url: string; readonly isNewer: boolean }[];
}

type Located = WrittenTarget & { readonly base: Folder };
interface Move {
  readonly before: Located;
  readonly after: Located;
}

export function releaseTopicOf(workload: string): string {
  return `release-${workload}`;
}

export async function planRelease(
  draft: Draft,
  workload: string,
  ref?: string,
): Promise<ReleasePlan> {
  const promoted = await draft.model('promoted');
  const folders = await foldersByEnvironment(draft, promoted);
  const all = await targetsOf(draft, folders, workload);
  const current = all.filter(({ manifests }) => manifests.commit);
  if (current.length === 0) refuseUnpinned(promoted, workload, all);

  const wanted = await pinTargets(draft, current, { ref });
  const moves = current
    .map((before, index) => ({ before, after: wanted[index] ?? before }))
    .filter(({ before, after }) => before.manifests.commit !== after.manifests.commit);
  await requireBuildable(
    draft,
    moves.map(({ after }) => after),
  );
  await draftMoves(draft, folders, moves);

  const model = moves.length > 0 ? await draft.model('promoted') : promoted;
  requireSchedulable(workload, newErrors(promoted, model));
  if (moves.length > 0) requireRendered(model, workload);

  const groups = groupBy(moves, ({ before }) => {
    const folder = requireFolder(before);
    return [`${branchKey(folder)} ${folder.commit ?? ''}`];
  });
  const changes = [];
  for (const group of groups.values()) changes.push(...(await changeOf(draft, group)));
  const targets = all.map((target) => {
    const { name, environment, manifests } = wanted[current.indexOf(target)] ?? target;
    return { name, environment, commit: manifests.commit };
  });
  const open = await openReleases(draft, workload, folders, wanted);
  return { workload, folders, targets, changes, model, open };
}

/** The workload's targets, except in environments that are no longer declared. */
async function targetsOf(draft: Draft, folders: Folders, workload: string): Promise<Located[]> {
  const found = [];
  for (const base of basesOf(folders)) {
    for (const target of await readTargets(draft, base)) {
      if (target.labels.workload === workload && base.environments.includes(target.environment))
        found.push({ ...target, base });
    }
  }
  return found;
}

function refuseUnpinned(
  model: CheckedControlPlane,
  workload: string,
  [target]: readonly Located[],
): never {
  if (target) {
    unusable(
      `Every target of ${workload} follows its branch, so a push is its release.`,
      `To have versions promoted, give its targets a manifests.commit in ${describePlace(target.manifest.placeOf())}.`,
    );
  }
  const known = knownWorkloads(model);
  const { registration, targets: [other] = [] } = known.find(({ name }) => name === workload) ?? {};
  if (registration) {
    unusable(
      `${workload} is registered, in ${describePlace(registration.placeOf())}, so its Workload decides what runs.`,
      `To pin it, run \`${commandLine('upgrade')}\` and merge what it proposes. Or delete the registration, and add it again without --register.`,
    );
  }
  if (other) {
    unusable(
      `The targets of ${workload} are in ${describePlace(other.placeOf())}, where a change is not promoted.`,
      "Move them to the control plane's main.",
    );
  }
  // A workload can be hidden by an unreadable main, but not by an unreadable registration.
  const isPartlyUnread = model.environments.some(({ outcome }) =>
    outcome().sources.some(
      ({ title, unknown }) => unknown && !title.startsWith('WorkloadRegistration'),
    ),
  );
  if (isPartlyUnread) {
    refuse(
      'CONTROL_PLANE_INVALID',
      `The control plane cannot be read in full, and what can be read has no workload ${workload}.`,
      `Run \`${commandLine('validate')}\`, and mend what it names.`,
    );
  }
  const close = nearest(
    workload,
    known.map(({ name }) => name),
  );
  return refuse(
    'USAGE',
    `The control plane has no workload ${workload}.${close ? ` The nearest name is ${close}.` : ''}`,
    `Correct the name, or first merge the pull requests of \`${commandLine('workload add <repository>')}\`.`,
  );
}

async function draftMoves(draft: Draft, folders: Folders, moves: readonly Move[]): Promise<void> {
  for (const { base, manifest, manifests } of moves.map(({ after }) => after)) {
    const set = manifests.commit ?? '';
    await editManifest(draft, base, manifest, ['spec', 'manifests', 'commit'], { set });
  }
  // The result is read back, because a Kustomize patch can set the commit too.
  const drafted = await targetsOf(draft, folders, moves[0]?.after.labels.workload ?? '');
  for (const { name, environment, manifest, manifests } of moves.map(({ after }) => after)) {
    const read = drafted.find((one) => one.name === name && one.environment === environment);
    if (read?.manifests.commit === manifests.commit) continue;
    refuse(
      'PROPOSAL_CONFLICT',
      `The commit of ${name} cannot be changed in ${describePlace(manifest.placeOf())}.`,
      'Write the target as a YAML document of its own, with a manifests.commit that no patch replaces.',
    );
  }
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
    const was = await draft.syncIfAllowed(requireFolder(before));
    const is = await draft.syncIfAllowed(requireFolder(after));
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
      direction: direction === 'same' ? 'unknown' : direction,
      targets: moves.map(({ after }) => after.name),
      environments: [...new Set(moves.map(({ after }) => after.environment))],
      added,
      removed: { count, commits },
      images: { added: [...gained], removed: [...lost], complete },
    },
  ];
}

/** Finds open releases, so that a pipeline rerun for an older tag does not close a newer one. */
async function openReleases(
  draft: Draft,
  workload: string,
  folders: Folders,
  wanted: readonly Located[],
): Promise<ReleasePlan['open']> {
  const branches = new Map(wanted.map(requireFolder).map((one) => [branchKey(one), one]));
  const open = [];
  for (const { url, manifests } of await openProposals(draft, releaseTopicOf(workload), folders)) {
    const own = targetsIn(manifests).filter(({ labels }) => labels.workload === workload);
    let isNewer = false;
    for (const [key, proposed] of pinsOf(own)) {
      const { repository, commit } = branches.get(key) ?? {};
      if (repository && commit)
        isNewer ||=
          (await compare(draft.github, repository, proposed, commit)).direction === 'backward';
    }
    open.push({ url, isNewer });
  }
  return open;
}
