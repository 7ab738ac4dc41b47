/** What a workload that stays cannot do without. That stays too, even where the user has asked for it to go. */
import { SCHEDULER_SECRET } from '../../../../constructs/layout.js';
import { ADDRESS } from '../../../../constructs/terraform/state-addresses.js';
import { clusterAt } from '../../../services/azure/paths.js';
import * as kinds from '../../../services/kubernetes/kinds.js';
import { isOnControlPlane } from '../../../config/stack-props.js';
import { describeTarget, parseRootSync, readTargets } from '../resources/targets.js';
import type { Target } from '../resources/targets.js';
import type { LiveResources } from '../../../bootstrap/resources/live-resources.js';
import type { InAzure, ManagedResource } from '../../../bootstrap/resources/managed-resource.js';
import { someOf } from '../../../base/words.js';
import type { MemberRemovals } from './all-members.js';
import { aksCluster } from '../../../bootstrap/resources/azure.js';
import { schedulerPods } from '../../../bootstrap/resources/cluster/scheduler.js';
import { repository } from '../../../bootstrap/resources/github/repository.js';
import { isKind, ofKind } from '../../../bootstrap/resources/resource-kind.js';
import { KEEP_UNLISTED } from '../../../bootstrap/remove/remove.js';
import type { Users } from '../../../bootstrap/remove/users.js';
import { keptTarget, targetsAfter, whySourceStays } from './left-on-members.js';

const MEMBERS_HIDDEN = 'it may be in use by a member, and this token may not list the members';

/** The workloads that stay once the members are removed, and what `destroy` must keep for them. */
export async function findStayingWorkloads(
  live: LiveResources,
  members: MemberRemovals,
  deleteWorkloads: boolean,
): Promise<Users> {
  const targets = await targetsHere(live, members);
  const [cluster] = ofKind(live.resources, aksCluster);
  const clusterGoes =
    cluster !== undefined && !(await whyClusterStays(cluster, live, members, deleteWorkloads));
  return {
    after: members.onControlPlane,
    whyInUse: usesOf(live, members, clusterGoes ? [] : targets, deleteWorkloads),
    kept: [
      ...members.unlisted.map((name) => ({
        what: `member ${name}`,
        why: 'it is not in the configuration file, or its state is elsewhere',
        location: {},
      })),
      ...members.outOfReach.values(),
      // A brought cluster stays in any case, so others' workloads on it need no mention.
      ...(cluster ? targets : [])
        .filter(({ member }) => member === undefined || !members.runs.has(member))
        .map((one) => keptTarget(one, { cluster: live.cluster }, 'it goes on running')),
    ],
  };
}

/** Why each resource must stay for a workload's sake. `here` are those on the control plane's cluster. */
function usesOf(
  live: LiveResources,
  members: MemberRemovals,
  here: readonly Target[],
  deleteWorkloads: boolean,
): Users['whyInUse'] {
  const elsewhere = [...members.runs.values()].flatMap((run) =>
    run.sharedCluster ? [] : run.targets,
  );
  const unread = [...members.unlisted, ...[...members.outOfReach.keys()].map(({ name }) => name)];
  const scheduler = live.state.has(ADDRESS.scheduler) ? whySchedulerStays(here) : undefined;
  return (resource) => {
    const { address, environment, location } = resource;
    const isOfScheduler = isKind(resource, schedulerPods) || (location.cluster && environment);
    if (isKind(resource, aksCluster))
      return whyClusterStays(resource, live, members, deleteWorkloads);
    if (isKind(resource, repository)) {
      return (
        whySourceStays(resource, [...here, ...elsewhere]) ??
        (scheduler && 'the scheduler stays, and works on it') ??
        someOf('it may be in use by the member', unread) ??
        (members.areHidden ? MEMBERS_HIDDEN : undefined)
      );
    }
    if (address === ADDRESS.scheduler) return scheduler;
    // The scheduler's pods and syncs stay too, because a later `up` would not start them again.
    return scheduler && isOfScheduler ? KEEP_UNLISTED : undefined;
  };
}

/** The targets on the control plane's cluster that the members' removals leave. */
async function targetsHere(live: LiveResources, members: MemberRemovals): Promise<Target[]> {
  // The removal reports a cluster that cannot be reached.
  const kubernetes = await live.kubernetes().catch(() => undefined);
  if (!kubernetes) return [];
  return targetsAfter(live, await readTargets(kubernetes), members.onControlPlane);
}

/** On the control plane's cluster, older templates have workloads fetch with the scheduler's Secret. */
function whySchedulerStays(targets: readonly Target[]): string | undefined {
  const users = targets.filter(({ source }) => source?.spec.secretRef?.name === SCHEDULER_SECRET);
  return someOf(`its Secret ${SCHEDULER_SECRET} is used by the`, users.map(describeTarget));
}

/** The cluster itself is read, because a member can have any name for it, or be in another state. */
async function whyClusterStays(
  { location: { azureId } }: ManagedResource<InAzure>,
  live: LiveResources,
  members: MemberRemovals,
  deleteWorkloads: boolean,
): Promise<string | undefined> {
  const reading = live
    .kubernetes(clusterAt(azureId))
    .then((one) => one && Promise.all([readTargets(one), one.metadata(kinds.KUSTOMIZATIONS)]));
  const [targets, syncs] = (await reading.catch(() => undefined)) ?? [];
  live.installation.io.signal.throwIfAborted();
  const flag = 'Only --delete-workloads deletes it with them';
  if (!targets || !syncs) {
    const maybe = members.all
      .filter((one) => one.kubeContext !== undefined || isOnControlPlane(live.config, one))
      .map(({ name }) => name);
    const reason = someOf('it cannot be looked into, and may run the workloads of', [
      ...maybe,
      ...members.unlisted,
      ...(members.areHidden ? ['members that this token may not list'] : []),
    ]);
    return reason && !deleteWorkloads ? `${reason}. ${flag}` : undefined;
  }
  const others = syncs
    .filter(({ annotations }) => annotations?.['meta.helm.sh/release-name'] !== undefined)
    .flatMap(({ name }) => parseRootSync(name).member ?? [])
    .filter((name) => !members.runs.has(name));
  const attached = someOf('this command does not remove its member', [...new Set(others)]);
  const held = deleteWorkloads ? undefined : someOf('it has the', targets.map(describeTarget));
  return attached ?? (held && `${held}. ${flag}`);
}
