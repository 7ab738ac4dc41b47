import { ADDRESS } from '../../constructs/terraform/state-addresses.js';
import { describeState } from '../config/state-location.js';
import { refuse, type RemovalResult } from '../errors.js';
import type { Installation } from '../installation/installation.js';
import { requireComplete } from '../installation/settings.js';
import {
  environmentNamespace,
  markedNamespaces,
} from '../resources/cluster/namespaces-and-crds.js';
import { describe } from '../resources/kinds.js';
import type { LiveInstallation } from '../resources/live-installation.js';
import { type ManagedResource, meaningOf } from '../resources/managed-resource.js';
import { letGoOfLost } from './lost.js';
import { planMemberRemovals, unlistedMembers } from './member.js';
import { Removal } from './remove.js';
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
  const members = await planMemberRemovals(installation, { deleteWorkloads, command });
  const repositories = live.resources.filter(
    (one) => meaningOf(one).removedBy === 'destroy --delete-repos',
  );
  const selected = await withDependents(live, [
    ...live.resources.filter((one) => meaningOf(one).removedBy === 'destroy'),
    ...(deleteRepos ? repositories : []),
  ]);
  const namespaces = await environmentNamespaces(live, selected);
  const removal = await Removal.plan(live, [...selected, ...namespaces], {
    askedFor: ['azurerm_kubernetes_cluster', 'github_repository'],
    after: members.onControlPlane,
  });
  const lost = letGoOfLost(live, removal);

  return runRemoval(
    {
      live,
      removal,
      question: `Destroy ${config.name}?`,
      typed: config.name,
      needsYes: true,
      command,
      alsoKept: [
        ...(deleteRepos ? [] : repositories.filter((one) => live.inState.includes(one))).map(
          (one) => `${describe(one)}: only --delete-repos deletes it`,
        ),
        ...(await unlistedMembers(live, [...members.runs.keys()])),
      ],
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
