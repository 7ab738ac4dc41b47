import pMap from 'p-map';
import { memberRelease } from '../../../../constructs/member-layout.js';
import { ADDRESS, MEMBER_ADDRESS } from '../../../../constructs/terraform/state-addresses.js';
import { FLUX_NAMESPACE } from '../../../../constructs/layout.js';
import { damagedRegistration, readRegistrations } from '../../../services/github/registrations.js';
import { commandLine } from '../../../base/command-line.js';
import { memberOf } from '../../../config/member-settings.js';
import type { Member } from '../../../config/members.js';
import { clusterNameOf, isOnControlPlane } from '../../../config/stack-props.js';
import { KalypsoError, messageOf, refuse } from '../../../base/errors.js';
import { classify } from '../../../services/failure.js';
import type { Installation } from '../../../bootstrap/stack/installation.js';
import { aboutMember, MEMBERS_AT_ONCE, memberIo, openMember } from '../open.js';
import { formerMembers, isRemoved } from '../removed-members.js';
import { isAdmissionPolicy, policiesOf } from '../resources/admission-policies.js';
import { revisionsOf } from '../../../bootstrap/resources/cluster/helm-records.js';
import { keptWorkloads } from '../resources/workloads.js';
import { readTargets, type Target } from '../resources/targets.js';
import type { LiveInstallation } from '../../../bootstrap/stack/live-installation.js';
import { clusterUid } from '../../../bootstrap/resources/locations.js';
import type { ManagedResource } from '../../../bootstrap/resources/managed-resource.js';
import type { Kept } from '../../../bootstrap/remove/kept.js';
import { leftByMember, targetsAfter } from './left-on-members.js';
import { letGoOfLost, requireMayLetGo } from '../../../bootstrap/remove/lost.js';
import { Removal } from '../../../bootstrap/remove/remove.js';
import type { RemovalRun } from '../../../bootstrap/remove/run.js';
import { openForRemoval, stateWithout, withDependents } from '../../../bootstrap/remove/select.js';

interface MemberRemoval {
  readonly deleteWorkloads: boolean;
  /** The command that finishes the job after a failure. */
  readonly command: string;
  readonly after?: readonly ManagedResource[];
  /** The removals of the other members on its cluster, if it is the last. */
  readonly earlier?: readonly Removal[];
}

export interface MemberRun extends RemovalRun {
  /** Its workloads and left-behind namespaces that stay. */
  readonly targets: readonly Target[];
  /** Whether a later removal has anything to finish. */
  keepsAnything(): boolean;
}

/** Undefined for a member of which nothing was made, or nothing is left. */
export async function openMemberForRemoval(
  installation: Installation,
): Promise<LiveInstallation | undefined> {
  const state = await installation.stack.idleState();
  if (state.isEmpty && !installation.journal.record) return undefined;
  return openForRemoval(installation, state);
}

export async function planMemberRemoval(
  live: LiveInstallation,
  { deleteWorkloads, command, after, earlier = [] }: MemberRemoval,
): Promise<MemberRun> {
  const member = memberOf(live.config);
  const isAttached = live.state.has(ADDRESS.clusterIdentity);
  const kubernetes = await live.kubernetes().catch((error: unknown) => {
    if (isAttached) requireMayLetGo(live, error);
    return undefined;
  });
  const selected = await withDependents(live, live.resources, { deleteWorkloads });
  // The state proves that this member was on this cluster, and no other has its name there now.
  const wasRemoved =
    isAttached &&
    kubernetes !== undefined &&
    (await revisionsOf(kubernetes, FLUX_NAMESPACE, memberRelease(member.name))).length === 0;
  if (wasRemoved) selected.push(...(await policiesOf(live, member.name)));
  if (wasRemoved && deleteWorkloads) selected.push(...(await keptWorkloads(live, member)));
  // An earlier member's policies may have been kept only for namespaces that go with this one.
  const inherited = earlier.flatMap(({ outcomes }) =>
    [...outcomes]
      .filter(([one, { is }]) => is === 'kept' && isAdmissionPolicy(one))
      .map(([policy]) => ({ policy, outcomes })),
  );
  selected.push(...inherited.map(({ policy }) => policy));
  const removal = await Removal.plan(live, selected, { after });
  // Each is then listed once: here if it goes, and otherwise under its own member.
  for (const { policy, outcomes } of inherited) {
    if (removal.going.includes(policy)) outcomes.delete(policy);
    else removal.outcomes.delete(policy);
  }
  const lost = letGoOfLost(live, removal);
  const own = (kubernetes ? await readTargets(kubernetes) : []).filter(
    (target) => isAttached && target.member === member.name,
  );
  const targets = await targetsAfter(live, own, removal.going);
  const keepsAnything = (): boolean =>
    kubernetes !== undefined &&
    (targets.length > 0 || [...removal.outcomes.values()].some(({ is }) => is === 'kept'));
  return {
    live,
    removal,
    command,
    targets,
    keepsAnything,
    alsoKept: await leftByMember(live, targets, removal, deleteWorkloads),
    // What is kept stays in state with its cluster's identity, so that it is still known to be ours.
    stateAfter: (isDone) =>
      stateWithout(
        live,
        (one) => removal.shouldLeaveState(one) || lost.includes(one),
        ({ address }) => address !== ADDRESS.clusterIdentity || (isDone && !keepsAnything()),
      ),
  };
}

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
          planMemberRemoval(live, { ...request, after: [...after], earlier }),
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

/** Without its environment a member would sync a branch that is gone or abandoned. */
export async function requireUnserved(live: LiveInstallation, environment: string): Promise<void> {
  const gitops = live.repository('gitops');
  const registered = ((await readRegistrations(live.services.github, gitops)) ?? []).map(
    ({ name, registration }) => {
      if (registration) return { name, ...registration };
      const { message, remedy } = damagedRegistration(gitops, name);
      return refuse('ENVIRONMENT_IN_USE', `${name} may serve ${environment}. ${message}`, remedy);
    },
  );
  const serving = [...registered, ...live.config.members].filter(({ environments }) =>
    environments.includes(environment),
  );
  const commands = serving.map(({ name, environments }) => {
    const rest = environments.filter((one) => one !== environment);
    const command =
      rest.length > 0
        ? `member add ${name} --env ${rest.join(',')} --yes`
        : `member remove ${name}`;
    return `\`${commandLine(command)}\``;
  });
  if (serving.length === 0) return;
  refuse(
    'ENVIRONMENT_IN_USE',
    `${environment} is served by ${[...new Set(serving.map(({ name }) => name))].join(', ')}.`,
    `First run ${[...new Set(commands)].join(' and ')}. The workloads stay.`,
  );
}
