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
import { readRegistrations } from '../../../services/github/registrations.js';
import { aboutMember, MEMBERS_AT_ONCE, memberIo, openMember } from '../open.js';
import { formerMembers, isRemoved } from '../removed-members.js';
import {
  type MemberRemoval,
  type MemberRun,
  openMemberForRemoval,
  planMemberRemoval,
} from './member.js';

export interface MemberRemovals {
  /** The listed members, and the removed ones of which something was kept, in reach or not. */
  readonly all: readonly Member[];
  readonly runs: ReadonlyMap<string, MemberRun>;
  /** The registered members that there is no state for. */
  readonly unlisted: readonly string[];
  /** What they delete from the control plane's own cluster. */
  readonly onControlPlane: readonly ManagedResource[];
  /** The removed members whose cluster is out of reach, each with its line for the plan. */
  readonly outOfReach: ReadonlyMap<Member, Kept>;
}

interface Opened {
  readonly member: Member;
  readonly live: LiveInstallation;
}

/** A kubeconfig context can lead to an AKS cluster, or to the same cluster as another context. */
function uidOf(live: LiveInstallation): Promise<string | undefined> {
  return live
    .kubernetes()
    .then((kubernetes) => kubernetes && clusterUid(kubernetes))
    .catch(() => undefined);
}

/** The removals of all members, as part of that of the installation. */
export async function planMemberRemovals(
  controlPlane: LiveInstallation,
  request: MemberRemoval,
): Promise<MemberRemovals> {
  const { invocation, loaded, config, connection: known } = controlPlane.installation;
  const about = <T>({ name }: Member, work: Promise<T>): Promise<T> =>
    work.catch((error: unknown) => {
      const { problems } = classify(memberIo(invocation.io, name), error);
      throw new KalypsoError(problems.map((one) => aboutMember(name, one)));
    });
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
  const opened = (
    await pMap([...config.members, ...former], (one) => about(one, open(one)), {
      concurrency: MEMBERS_AT_ONCE,
    })
  ).flat();

  // Of several members on one cluster, the one that installed Flux and the Secret goes last.
  const owns = ({ live: { state } }: Opened): number =>
    Number(state.has(MEMBER_ADDRESS.flux)) + Number(state.has(MEMBER_ADDRESS.workloadsSecret));
  opened.sort((one, other) => owns(one) - owns(other));
  const uids = await pMap(opened, ({ live }) => uidOf(live), { concurrency: MEMBERS_AT_ONCE });
  const clusters = opened.map(({ member }, index) => uids[index] ?? clusterNameOf(member));
  const home = opened.length > 0 ? await uidOf(controlPlane) : undefined;
  const onControlPlane: ManagedResource[] = [];
  const planned = await pMap(
    [...new Set(clusters)],
    async (cluster) => {
      const [runs, after] = [new Map<string, MemberRun>(), [] as ManagedResource[]];
      const here = opened.filter((_, index) => clusters[index] === cluster);
      for (const { member, live } of here) {
        const isLast = member === here.at(-1)?.member;
        const earlier = isLast ? [...runs.values()].map(({ removal }) => removal) : [];
        const run = await about(
          member,
          planMemberRemoval(live, member, { ...request, after: [...after], earlier }),
        );
        const isShared = cluster === home || isOnControlPlane(config, member);
        runs.set(member.name, {
          ...run,
          sharedCluster: isShared ? controlPlane.cluster : undefined,
        });
        after.push(...run.removal.going);
        if (isShared) onControlPlane.push(...run.removal.going);
      }
      return [...runs];
    },
    { concurrency: MEMBERS_AT_ONCE },
  );
  const all = [...opened.map(({ member }) => member), ...outOfReach.keys()];
  const runs = new Map(planned.flat());
  const { github } = controlPlane.services;
  const registered = await readRegistrations(github, controlPlane.repository('gitops'));
  const unlisted = (registered ?? []).map(({ name }) => name).filter((name) => !runs.has(name));
  return { all, runs, unlisted, onControlPlane, outOfReach };
}
