/** Which targets run on one cluster. A member can serve several environments, and members can share a cluster. */
import type { Registration } from '../../../constructs/member-layout.js';
import { groupBy } from '../../base/collections.js';
import type { Member } from '../../config/members.js';
import { clusterNameOf } from '../../config/stack-props.js';
import type { CheckedControlPlane } from '../../scheduler/model/control-plane.js';
import type { Assignment } from '../../scheduler/model/schedule/assignments.js';
import type { Schedule } from '../../scheduler/model/schedule/schedule.js';
import { readRegistrations } from '../../services/github/registrations.js';
import type { Draft } from '../proposals/draft.js';

/** A target on one cluster type, with its environment's schedule. */
export interface Copy extends Assignment {
  readonly schedule: Schedule;
}

/** The members that are on one cluster. */
export type Cluster = readonly ({ readonly name: string } & Pick<
  Registration,
  'environments' | 'clusterType'
>)[];

export function copiesIn({ environments }: CheckedControlPlane): Copy[] {
  return environments.flatMap(({ outcome }) => {
    const { schedule } = outcome();
    return schedule.assignments.map((one) => ({ ...one, schedule }));
  });
}

export function describeCopy({ target, clusterType }: Copy): string {
  return `${target.name} (${target.environment}, ${clusterType.name})`;
}

/** Only the settings say where a member is, so one that is merely registered counts as a cluster. */
export async function clustersOf(
  draft: Draft,
  { environments }: CheckedControlPlane,
  members: readonly Member[],
): Promise<Cluster[]> {
  const gitops = environments.find((one) => one.gitops?.repository)?.gitops?.repository;
  const registered = (gitops && (await readRegistrations(draft.github, gitops))) ?? [];
  return [
    ...groupBy(members, (member) => [clusterNameOf(member)]).values(),
    ...registered.flatMap(({ name, registration }) =>
      registration && !members.some((one) => one.name === name)
        ? [[{ name, ...registration }]]
        : [],
    ),
  ];
}

export function memberRunning(cluster: Cluster, copy: Copy): string | undefined {
  return cluster.find(
    ({ environments, clusterType }) =>
      environments.includes(copy.target.environment) && clusterType === copy.clusterType.name,
  )?.name;
}

/** Names a cluster that runs both, if they are two and there is one. */
export function sharedCluster(
  clusters: readonly Cluster[],
  one: Copy,
  other: Copy,
): string | undefined {
  if (one.schedule === other.schedule && one.clusterType === other.clusterType) {
    const all = `every ${one.clusterType.name} cluster of ${one.target.environment}`;
    return one.target === other.target ? undefined : all;
  }
  const shared = clusters.find((its) => memberRunning(its, one) && memberRunning(its, other));
  return shared && `the cluster of ${memberRunning(shared, one) ?? ''}`;
}
