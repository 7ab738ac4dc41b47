/** Two copies of a platform service have the same objects, so a cluster can run only one. */
import { commandLine } from '../../base/command-line.js';
import { refuse } from '../../base/errors.js';
import type { Member } from '../../config/members.js';
import { clusterNameOf } from '../../config/stack-props.js';
import type { CheckedControlPlane } from '../../scheduler/model/control-plane.js';
import { repositoryName } from '../../scheduler/model/read/addresses.js';
import { isPlatformService } from '../../scheduler/model/read/target-manifests.js';
import type { Draft } from '../proposals/draft.js';
import { folderPath } from '../proposals/objects.js';
import { unusable } from './find.js';
import {
  clustersOf,
  copiesIn,
  type Copy,
  describeCopy,
  memberRunning,
  sharedCluster,
} from './neighbours.js';

function folderOf({ target: { manifests } }: Copy): string {
  return `${repositoryName(manifests.repo ?? '').toLowerCase()} ${folderPath(manifests.path ?? '.')}`;
}

/** Within one environment, a workload's other folders are its other parts, such as its CRDs. */
function areCopies(one: Copy, other: Copy): boolean {
  if (one === other) return false;
  const isOneWorkload = one.target.workload === other.target.workload;
  return folderOf(one) === folderOf(other) || (isOneWorkload && one.schedule !== other.schedule);
}

function platformCopies(model: CheckedControlPlane): [Copy, Copy][] {
  const all = copiesIn(model).filter(({ target }) => isPlatformService(target));
  return all.flatMap((one) =>
    all.filter((other) => areCopies(one, other)).map((other): [Copy, Copy] => [one, other]),
  );
}

function describePair([one, other]: [Copy, Copy], cluster: string): string {
  return `The platform service ${one.target.workload} would run twice on ${cluster}, as ${describeCopy(one)} and ${describeCopy(other)}, which would overwrite each other.`;
}

export async function requireOneCopy(
  draft: Draft,
  model: CheckedControlPlane,
  workload: string,
  members: readonly Member[],
): Promise<void> {
  const pairs = platformCopies(model).filter(([one]) => one.target.workload === workload);
  const clusters = pairs.length > 0 ? await clustersOf(draft, model, members) : [];
  for (const [one, other] of pairs) {
    const cluster = sharedCluster(clusters, one, other);
    if (!cluster) continue;
    unusable(
      describePair([one, other], cluster),
      other.target.workload !== workload
        ? `Remove ${other.target.workload} first, or release that in place of this.`
        : one.schedule === other.schedule
          ? `Give --cluster-type only one of ${one.clusterType.name} and ${other.clusterType.name}.`
          : `Give --env only one of the environments that a cluster serves, such as --env ${one.target.environment}.`,
    );
  }
}

/** Refuses a member that would bring a second copy to its cluster. `others` are the rest of the members. */
export async function requireNoSecondCopy(
  draft: Draft,
  member: Member,
  others: readonly Member[],
): Promise<void> {
  const cluster = [member, ...others.filter((one) => clusterNameOf(one) === clusterNameOf(member))];
  if (cluster.length === 1 && member.environments.length === 1) return;
  // The member's own checks say what to do about a control plane that is missing.
  if (!(await draft.head(draft.main))) return;
  const pair = platformCopies(await draft.model('promoted')).find(
    ([one, other]) => memberRunning([member], one) && memberRunning(cluster, other),
  );
  if (!pair) return;
  const { workload, environment } = pair[0].target;
  refuse(
    'MEMBER_TAKEN',
    describePair(pair, clusterNameOf(member)),
    `Choose another cluster, or fewer environments. Or first run \`${commandLine(`workload remove ${workload} --env ${environment}`)}\`, and merge that.`,
  );
}
