/** Chooses the commits of targets, and makes sure that members would run exactly those. */
import { fullName } from '../../../constructs/github/repository-address.js';
import { commandLine } from '../../base/command-line.js';
import { shortId } from '../../base/words.js';
import { remembered } from '../../base/collections.js';
import type { CheckedControlPlane } from '../../scheduler/model/control-plane.js';
import { describeFinding, isError } from '../../scheduler/model/finding.js';
import { hasKind } from '../../scheduler/model/read/manifest.js';
import { refuse } from '../../base/errors.js';
import { branchKey, type Draft, type Folder } from '../proposals/draft.js';
import { folderOfManifests, headOfManifests } from '../proposals/manifests.js';
import { describeFolder, folderPath } from '../proposals/objects.js';
import { unusable } from './find.js';
import { requireCommit } from './refs.js';
import { atCommit, type DeploymentTarget } from './target-file.js';

/** Commits by the `branchKey` of their branch. */
export type Pins = ReadonlyMap<string, string>;

/** The commits that these targets are pinned at. If two on one branch differ, the last one wins. */
export function pinsOf(targets: readonly Pick<DeploymentTarget, 'manifests'>[]): Pins {
  return new Map(
    targets.flatMap(({ manifests }) => {
      const folder = folderOfManifests(manifests);
      return folder?.commit ? [[branchKey(folder), folder.commit] as const] : [];
    }),
  );
}

export function requireFolder({ name, manifests }: DeploymentTarget): Folder {
  return (
    folderOfManifests(manifests) ??
    unusable(
      `The target ${name} names no repository on github.com, so its commit cannot be looked up.`,
      'Correct its manifests.repo. For another host, add the workload with --follow, and write manifests.commit by hand.',
    )
  );
}

/** Pins each target to `ref`, or else to what `kept` has for its branch, or else to that branch's head. */
export async function pinTargets<T extends DeploymentTarget>(
  draft: Draft,
  targets: readonly T[],
  { ref, kept }: { readonly ref?: string; readonly kept?: Pins },
): Promise<T[]> {
  const commits = new Map<string, Promise<string>>();
  const choose = async (target: T, folder: Folder): Promise<string> => {
    const head = await headOfManifests(draft, target.manifests);
    if (!head) {
      unusable(
        `The target ${target.name} names the branch ${folder.branch} of ${fullName(folder.repository)}, which does not exist, or this token cannot see it.`,
        'Push to that branch, correct the target, or use a token that can read the repository.',
      );
    }
    if (ref !== undefined) return requireCommit(draft, folder, ref);
    return kept?.get(branchKey(folder)) ?? head;
  };
  const all: T[] = [];
  for (const target of targets) {
    const folder = requireFolder(target);
    const commit = await remembered(commits, branchKey(folder), () => choose(target, folder));
    all.push(atCommit(target, commit));
  }
  return all;
}

/**
 * Refuses commits that Flux cannot apply. A later push would not fix a pinned commit, and a member
 * that cannot apply it stops every promotion.
 */
export async function requireBuildable(
  draft: Draft,
  targets: readonly DeploymentTarget[],
): Promise<void> {
  const seen = new Set<string>();
  for (const target of targets.filter(({ manifests }) => manifests.commit)) {
    const folder = requireFolder(target);
    const { repository, commit = '' } = folder;
    const subject = `${describeFolder({ repository, path: folderPath(folder.path) })} at ${shortId(commit)}`;
    if (seen.has(subject)) continue;
    seen.add(subject);
    const sync = await draft.syncIfAllowed(folder);
    if (!sync) unusable(`${subject} cannot be read.`, 'Use a token with Contents read there.');
    const fault = sync.findings.find(isError);
    if (fault) {
      unusable(
        `${subject} cannot be applied by Flux. ${describeFinding({ ...fault, branch: undefined })}`,
        `${fault.fix} Then run this for the new commit.`,
      );
    }
    if (hasKind(sync.manifests, 'Workload')) {
      unusable(
        `${subject} holds a Workload among its manifests, and members do not know that kind.`,
        'Move the Workload to a folder that no target deploys.',
      );
    }
  }
}

/** Refuses templates that ignore `manifests.commit`, since members would follow the branch. */
export function requireRendered({ environments }: CheckedControlPlane, workload: string): void {
  for (const { name, outcome } of environments) {
    const { files, assignments, faults } = outcome().schedule;
    for (const { target, clusterType } of assignments) {
      const { commit } = target.manifests;
      if (target.workload !== workload || !commit) continue;
      const text = files?.get(`${clusterType.name}/${target.name}/reconciler.yaml`);
      if (text?.includes(commit)) continue;
      if (text === undefined) {
        const [fault] = faults.values();
        refuse(
          'CONTROL_PLANE_INVALID',
          `The preview of ${name} cannot show that ${target.name} would be pinned.${fault ? ` ${describeFinding(fault)}` : ''}`,
          fault?.fix ?? `Run \`${commandLine(`preview --env ${name}`)}\`, and mend what it names.`,
        );
      }
      refuse(
        'CONTROL_PLANE_INVALID',
        `The Template ${clusterType.spec.reconciler} in ${name} ignores manifests.commit, so every push would reach ${target.name} with no promotion.`,
        `Run \`${commandLine('upgrade')}\`, merge what it proposes, and run this again. A template of your own must pass that key on.`,
      );
    }
  }
}
