import { ADDRESS } from '../../constructs/terraform/state-addresses.js';
import { describeState } from '../config/state-location.js';
import { EXIT, KalypsoError, refuse, type RemovalResult } from '../errors.js';
import type { Installation } from '../installation/installation.js';
import { requireComplete } from '../installation/settings.js';
import {
  environmentNamespace,
  markedNamespaces,
} from '../resources/cluster/namespaces-and-crds.js';
import { describe, holds } from '../resources/kinds.js';
import type { LiveInstallation } from '../resources/live-installation.js';
import { type ManagedResource, meaningOf } from '../resources/managed-resource.js';
import { Removal } from './remove.js';
import { runRemoval } from './run.js';
import { openForRemoval, stateWithout, withDependents } from './select.js';

export async function destroyInstallation(
  installation: Installation,
  deleteRepos: boolean,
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
  });
  const lost = letGoOfLost(live, removal);

  return runRemoval({
    live,
    removal,
    question: `Destroy ${config.name}?`,
    typed: config.name,
    needsYes: true,
    command: deleteRepos ? 'destroy --delete-repos' : 'destroy',
    alsoKept: (deleteRepos ? [] : repositories.filter((one) => live.inState.includes(one))).map(
      (one) => `${describe(one)}: only --delete-repos deletes it`,
    ),
    stateAfter(isDone) {
      const shouldLeaveState = (one: ManagedResource): boolean =>
        removal.shouldLeaveState(one) || lost.includes(one);
      // While a repository of ours remains, state must remember what was seeded in it.
      const forgetsGitHub =
        isDone && live.inState.every((one) => !repositories.includes(one) || shouldLeaveState(one));
      const needsMark = !namespaces.every(shouldLeaveState);
      return stateWithout(
        live,
        (one) => shouldLeaveState(one) || (forgetsGitHub && one.location.repository !== undefined),
        ({ address, role, environment }) =>
          address === ADDRESS.mark ? !needsMark : forgetsGitHub || (!role && !environment),
      );
    },
  });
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

/** Refuses to start without a cluster or repository, unless --allow-destroy lets go of the cluster's contents. */
function letGoOfLost(live: LiveInstallation, removal: Removal): ManagedResource[] {
  const going = removal.changes.flatMap(({ resource }) => resource ?? []);
  return [...removal.outcomes].flatMap(([resource, { error }]) => {
    if (!(error instanceof KalypsoError) || error.exitCode !== EXIT.checkFailed) return [];
    if (going.some((container) => holds(container, resource))) return [];
    if (!resource.location.cluster) throw error;
    if (!live.installation.invocation.options.allowDestroy) {
      const otherwise =
        'If the cluster is gone for good, add --allow-destroy to let go of what was on it.';
      throw new KalypsoError(
        error.problems.map((one) => ({ ...one, remedy: `${one.remedy} ${otherwise}` })),
      );
    }
    removal.outcomes.set(resource, { is: 'kept', reason: 'its cluster is out of reach' });
    return resource;
  });
}
