/** Plans the removal of every member, as part of `destroy`. */
import pMap from 'p-map';
import { MEMBER_ADDRESS } from '../../../../constructs/terraform/state-addresses.js';
import { KalypsoError, messageOf } from '../../../base/errors.js';
import type { Kept } from '../../../bootstrap/remove/kept.js';
import { clusterUid } from '../../../bootstrap/resources/locations.js';
import type { ManagedResource } from '../../../bootstrap/resources/managed-resource.js';
import type { LiveInstallation } from '../../../bootstrap/stack/live-installation.js';
import type { Member } from '../../../config/members.js';
import { clusterNameOf, isOnControlPlane } from '../../../config/stack-props.js';
import { classify } from '../../../services/failure.js';
import { aboutMember, MEMBERS_AT_ONCE, memberIo, openMember } from '../open.js';
import { formerMembers, isRemoved } from '../removed-members.js';
import {
  type MemberRemoval,
  type MemberRun,
  openMemberForRemoval,
  planMemberRemoval,
} from './member.js';
import { registeredMembers } from './registered.js';
import { groupBy } from '../../../base/collections.js';
import type { Io } from '../../../base/io.js';
import type { Installation } from '../../../bootstrap/stack/installation.js';

const AT_ONCE = { concurrency: MEMBERS_AT_ONCE };

export interface MemberRemovals {
  /** The listed members, and the removed ones of which something was kept, in reach or not. */
  readonly all: readonly Member[];
  readonly runs: ReadonlyMap<string, MemberRun>;
  /** The registered members that there is no state for. */
  readonly unlisted: readonly string[];
  /** Whether the registered members cannot be listed, so that there may be more. */
  readonly areHidden: boolean;
  /** What they delete from the control plane's own cluster. */
  readonly onControlPlane: readonly ManagedResource[];
  /** The removed members whose cluster is out of reach, each with its line for the plan. */
  readonly outOfReach: ReadonlyMap<Member, Kept>;
}

interface Opened {
  readonly member: Member;
  readonly live: LiveInstallation;
}

export async function planMemberRemovals(
  controlPlane: LiveInstallation,
  request: MemberRemoval,
): Promise<MemberRemovals> {
  const { config, installation } = controlPlane;
  const { opened, outOfReach } = await openAll(installation);
  const home = opened.length > 0 ? await uidOf(controlPlane) : undefined;
  const planOneCluster = async ([cluster, here]: [string, Opened[]]): Promise<
    [string, MemberRun][]
  > => {
    const runs = new Map<string, MemberRun>();
    for (const { member, live } of here) {
      const before = [...runs.values()].map(({ removal }) => removal);
      const after = before.flatMap(({ going }) => going);
      const earlier = member === here.at(-1)?.member ? before : [];
      const planning = planMemberRemoval(live, member, { ...request, after, earlier });
      const run = await about(installation.io, member, planning);
      const isShared = cluster === home || isOnControlPlane(config, member);
      runs.set(member.name, { ...run, sharedCluster: isShared ? controlPlane.cluster : undefined });
    }
    return [...runs];
  };
  const planned = await pMap(await byCluster(opened), planOneCluster, AT_ONCE);
  const runs = new Map(planned.flat());
  const { members, areHidden } = await registeredMembers(controlPlane);
  return {
    all: [...opened.map(({ member }) => member), ...outOfReach.keys()],
    runs,
    unlisted: members.map(({ name }) => name).filter((name) => !runs.has(name)),
    areHidden,
    onControlPlane: [...runs.values()].flatMap((run) =>
      run.sharedCluster ? run.removal.going : [],
    ),
    outOfReach,
  };
}

/** Opens each member that has anything to remove, in the order of removal. */
async function openAll(
  controlPlane: Installation,
): Promise<Pick<MemberRemovals, 'outOfReach'> & { opened: Opened[] }> {
  const { invocation, loaded, config, connection: known } = controlPlane;
  const former = formerMembers(loaded);
  const outOfReach = new Map<Member, Kept>();
  const open = async (member: Member): Promise<Opened[]> => {
    const io = memberIo(invocation.io, member.name);
    const opened = await openMember({ ...invocation, io }, loaded, member, { known });
    const live = await openMemberForRemoval(opened);
    const isFormer = former.includes(member);
    if (!live || (isFormer && !isRemoved(live.state))) return [];
    // The cluster of a removed member has often been retired since, which must not stop a destroy.
    const failure =
      isFormer && !invocation.options.allowDestroy
        ? await live.kubernetes().then(() => undefined, messageOf)
        : undefined;
    if (failure === undefined) return [{ member, live }];
    outOfReach.set(member, {
      what: `what was kept of the removed member ${member.name}`,
      why: `${failure} If it is gone for good, --allow-destroy lets go of it`,
      location: { cluster: live.cluster },
    });
    return [];
  };
  const all = [...config.members, ...former];
  const opened = await pMap(all, (one) => about(invocation.io, one, open(one)), AT_ONCE);
  // Of several members on one cluster, the one that installed Flux and the Secret goes last.
  const owns = ({ live: { state } }: Opened): number =>
    Number(state.has(MEMBER_ADDRESS.flux)) + Number(state.has(MEMBER_ADDRESS.workloadsSecret));
  return { opened: opened.flat().sort((one, other) => owns(one) - owns(other)), outOfReach };
}

/** By the cluster's UID, or by its name where it is out of reach. */
async function byCluster(opened: readonly Opened[]): Promise<Map<string, Opened[]>> {
  const uids = await pMap(opened, ({ live }) => uidOf(live), AT_ONCE);
  return groupBy(opened, (one) => [uids[opened.indexOf(one)] ?? clusterNameOf(one.member)]);
}

/** A kubeconfig context can lead to an AKS cluster, or to the same cluster as another context. */
function uidOf(live: LiveInstallation): Promise<string | undefined> {
  return live
    .kubernetes()
    .then((kubernetes) => kubernetes && clusterUid(kubernetes))
    .catch(() => undefined);
}

/** Names the member in any failure of `work`. */
function about<T>(io: Io, { name }: Member, work: Promise<T>): Promise<T> {
  return work.catch((error: unknown) => {
    const { problems } = classify(memberIo(io, name), error);
    throw new KalypsoError(problems.map((one) => aboutMember(name, one)));
  });
}
