import { FLUX_NAMESPACE, SCHEDULER_SECRET } from '../../../constructs/layout.js';
import { ADDRESS } from '../../../constructs/terraform/state-addresses.js';
import { describeState } from '../../config/state-location.js';
import { refuse, type RemovalResult } from '../../base/errors.js';
import type { Installation } from '../stack/installation.js';
import { saveRemoval } from '../../fleet/members/removed-members.js';
import { requireComplete } from '../../config/settings.js';
import {
  environmentNamespace,
  markedNamespaces,
} from '../resources/cluster/namespaces-and-crds.js';
import { sourcesUsing } from '../resources/cluster/secret.js';
import { readTargets, type Target } from '../../fleet/members/resources/targets.js';
import { describe } from '../resources/kinds.js';
import type { LiveInstallation } from '../stack/live-installation.js';
import { type ManagedResource, meaningOf } from '../resources/managed-resource.js';
import { someOf } from '../../base/words.js';
import {
  whyClusterStays,
  whySchedulerStays,
  whySourceStays,
} from '../../fleet/members/remove/in-use.js';
import type { Kept } from './kept.js';
import { otherEnvironmentsLeft, pullRequestsLeft } from './left-on-github.js';
import { keptTarget, targetsAfter } from '../../fleet/members/remove/left-on-members.js';
import { letGoOfLost } from './lost.js';
import { type MemberRemovals, planMemberRemovals } from '../../fleet/members/remove/member.js';
import { KEEP_UNLISTED, Removal, type RemovalOptions } from './remove.js';
import { runRemoval } from './run.js';
import { openForRemoval, stateWithout, withDependents } from './select.js';

export async function destroyInstallation(
  installation: Installation,
  deleteRepos: boolean,
  deleteWorkloads = false,
): Promise<RemovalResult> {
  const { stack, journal, config, target, loaded } = installation;
  const state = await stack.idleState();
  if (state.isEmpty && !journal.record) {
    refuse(
      'NO_STATE',
      `There is no state for ${config.name} in ${describeState(target.state(loaded))}, so nothing is known to be ours.`,
      'Run this where the installation was made, or name it with --config or --name.',
    );
  }
  requireComplete(loaded);
  const live = await openForRemoval(installation, state);
  const flags = [deleteRepos && '--delete-repos', deleteWorkloads && '--delete-workloads'];
  const command = ['destroy', ...flags].filter(Boolean).join(' ');
  const members = await planMemberRemovals(live, { deleteWorkloads, command });
  const repositories = live.resources.filter(
    (one) => meaningOf(one).removedBy === 'destroy --delete-repos',
  );
  const selected = await withDependents(live, [
    ...live.resources.filter((one) => meaningOf(one).removedBy === 'destroy'),
    ...(deleteRepos ? repositories : []),
  ]);
  const namespaces = await environmentNamespaces(live, selected);
  const targets = await targetsHere(live, members);
  const cluster = selected.find(({ address }) => address === ADDRESS.cluster);
  const clusterGoes =
    cluster !== undefined && !(await whyClusterStays(cluster, live, members, deleteWorkloads));
  const here = clusterGoes ? [] : targets;
  const removal = await Removal.plan(live, [...selected, ...namespaces], {
    askedFor: ['azurerm_kubernetes_cluster', 'github_repository'],
    after: members.onControlPlane,
    whyInUse: usesOf(live, members, here, deleteWorkloads),
  });
  const lost = letGoOfLost(live, removal);
  const alsoKept: Kept[] = [
    ...(deleteRepos ? [] : repositories.filter((one) => live.inState.includes(one))).map((one) => ({
      what: describe(one),
      why: 'only --delete-repos deletes it',
      location: one.location,
    })),
    ...members.unlisted.map((name) => ({
      what: `member ${name}`,
      why: 'it is not in the configuration file, or its state is elsewhere',
      location: {},
    })),
    ...members.outOfReach.values(),
    // A brought cluster stays in any case, so others' workloads on it need no mention.
    ...(cluster ? targets : [])
      .filter(({ member = '' }) => !members.runs.has(member))
      .map((one) => keptTarget(one, { cluster: live.cluster }, 'it goes on running')),
    ...(await sourcesLosingToken(live, [...members.onControlPlane, ...removal.going])),
    ...(await otherEnvironmentsLeft(live)),
    ...(await pullRequestsLeft(live)),
  ];

  const result = await runRemoval(
    {
      live,
      removal,
      question: `Destroy ${config.name}?`,
      typed: config.name,
      needsYes: true,
      command,
      alsoKept,
      stateAfter(isDone) {
        const shouldLeaveState = (one: ManagedResource): boolean =>
          removal.shouldLeaveState(one) || lost.includes(one);
        // While a repository of ours remains, state must remember what was seeded in it.
        const forgetsGitHub =
          isDone &&
          live.inState.every((one) => !repositories.includes(one) || shouldLeaveState(one));
        const needsMark = !namespaces.every(shouldLeaveState);
        return stateWithout(
          live,
          (one) =>
            shouldLeaveState(one) || (forgetsGitHub && one.location.repository !== undefined),
          ({ address, role, environment }) =>
            address === ADDRESS.mark ? !needsMark : forgetsGitHub || (!role && !environment),
        );
      },
    },
    members.runs,
  );
  for (const member of config.removedMembers ?? []) {
    const left = await members.runs.get(member.name)?.live.installation.stack.state();
    if (left?.isEmpty) saveRemoval(installation.invocation, member, false);
  }
  return result;
}

/** Why each resource must stay for a workload's sake. `here` are those on the control plane's cluster. */
function usesOf(
  live: LiveInstallation,
  members: MemberRemovals,
  here: readonly Target[],
  deleteWorkloads: boolean,
): RemovalOptions['whyInUse'] {
  const elsewhere = [...members.runs.values()].flatMap((run) =>
    run.sharedCluster ? [] : run.targets,
  );
  const unread = [...members.unlisted, ...[...members.outOfReach.keys()].map(({ name }) => name)];
  const scheduler = live.state.has(ADDRESS.scheduler) ? whySchedulerStays(here) : undefined;
  return (resource) => {
    const { kind, address, environment, location } = resource;
    if (kind === 'azurerm_kubernetes_cluster')
      return whyClusterStays(resource, live, members, deleteWorkloads);
    if (kind === 'github_repository') {
      return (
        whySourceStays(resource, [...here, ...elsewhere]) ??
        (scheduler && 'the scheduler stays, and works on it') ??
        someOf('it may be in use by the member', unread)
      );
    }
    if (address === ADDRESS.scheduler) return scheduler;
    // The scheduler's pods and syncs stay too, because a later `up` would not start them again.
    const isOfScheduler = kind === 'scheduler_pods' || (location.cluster && environment);
    return scheduler && isOfScheduler ? KEEP_UNLISTED : undefined;
  };
}

/** The targets on the control plane's cluster that the members' removals leave. */
async function targetsHere(live: LiveInstallation, members: MemberRemovals): Promise<Target[]> {
  // The removal reports a cluster that cannot be reached.
  const kubernetes = await live.kubernetes().catch(() => undefined);
  if (!kubernetes) return [];
  return targetsAfter(live, await readTargets(kubernetes), members.onControlPlane);
}

/** The team's own sources that have borrowed the scheduler's token, which goes with the scheduler. */
async function sourcesLosingToken(
  live: LiveInstallation,
  going: readonly ManagedResource[],
): Promise<Kept[]> {
  const { cluster } = going.find(({ address }) => address === ADDRESS.scheduler)?.location ?? {};
  if (!cluster) return [];
  const location = { cluster, namespace: FLUX_NAMESPACE };
  const secret = { kind: 'kubernetes_secret_v1', name: SCHEDULER_SECRET, location, identity: {} };
  const why = `it needs another Secret to go on fetching, because ${SCHEDULER_SECRET} goes with the scheduler`;
  const sources = await sourcesUsing(secret, live, going).then(
    (names) => names.map((name) => `source ${name}`),
    () => [`any source that uses ${SCHEDULER_SECRET} (they cannot be listed)`],
  );
  return sources.map((what) => ({ what, why, location }));
}

/** Those with our mark, and those of the scheduler that goes, so that an unproven one is listed as kept. */
async function environmentNamespaces(
  live: LiveInstallation,
  selected: readonly ManagedResource[],
): Promise<ManagedResource[]> {
  const served = selected
    .filter(({ kind }) => kind === 'environment_syncs')
    .map(({ name }) => name);
  const isMarked = (live.state.mark ?? live.record?.mark) !== undefined;
  // If the cluster cannot be listed, the removal says so for the namespaces that the file names.
  const marked = isMarked
    ? await markedNamespaces(live).catch(() =>
        live.config.environments.map(({ name }) => environmentNamespace(live, name)),
      )
    : [];
  return [...marked, ...served.map((name) => environmentNamespace(live, name))];
}
