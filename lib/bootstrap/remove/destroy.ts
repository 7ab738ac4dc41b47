/** What `destroy` removes of an installation's own stack. */
import { FLUX_NAMESPACE, SCHEDULER_SECRET } from '../../../constructs/layout.js';
import { ADDRESS } from '../../../constructs/terraform/state-addresses.js';
import { describeState } from '../../config/state-location.js';
import { refuse } from '../../base/errors.js';
import type { Installation } from '../stack/installation.js';
import { requireComplete } from '../../config/settings.js';
import {
  environmentNamespace,
  markedNamespaces,
} from '../resources/cluster/namespaces-and-crds.js';
import { clusterSecret, sourcesUsing } from '../resources/cluster/secret.js';
import type { LiveInstallation } from '../stack/live-installation.js';
import { type ManagedResource, meaningOf } from '../resources/managed-resource.js';
import type { Kept } from './kept.js';
import { otherEnvironmentsLeft, pullRequestsLeft } from './left-on-github.js';
import { abandonUnreachable } from './out-of-reach.js';
import { Removal } from './remove.js';
import { stateWithout, withDependents } from './dependents.js';
import { openForRemoval } from './open.js';
import { aksCluster } from '../resources/azure.js';
import { environmentSyncs } from '../resources/cluster/scheduler.js';
import { repository } from '../resources/github/repository.js';
import type { Kinds } from '../resources/kinds.js';
import { ofKind } from '../resources/resource-kind.js';
import type { RemovalRun } from './run.js';
import type { Users } from './users.js';

export async function openForDestroy(
  installation: Installation,
  kinds?: Kinds,
): Promise<LiveInstallation> {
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
  return openForRemoval(installation, state, kinds);
}

export async function planDestroy(
  live: LiveInstallation,
  deleteRepos: boolean,
  { after = [], whyInUse, kept }: Users,
): Promise<RemovalRun> {
  const repositories = live.resources.filter(
    (one) => meaningOf(one).removedBy === 'destroy --delete-repos',
  );
  const selected = await withDependents(live, [
    ...live.resources.filter((one) => meaningOf(one).removedBy === 'destroy'),
    ...(deleteRepos ? repositories : []),
  ]);
  const namespaces = await environmentNamespaces(live, selected);
  const removal = await Removal.plan(live, [...selected, ...namespaces], {
    askedFor: [aksCluster, repository],
    after,
    whyInUse,
  });
  const abandoned = abandonUnreachable(live, removal);
  const alsoKept: Kept[] = [
    ...(deleteRepos ? [] : repositories.filter((one) => live.inState.includes(one))).map((one) => ({
      what: live.kinds.describe(one),
      why: 'only --delete-repos deletes it',
      location: one.location,
    })),
    ...kept,
    ...(await sourcesLosingToken(live, [...after, ...removal.going])),
    ...(await otherEnvironmentsLeft(live)),
    ...(await pullRequestsLeft(live)),
  ];

  return {
    live,
    removal,
    alsoKept,
    stateAfter(isDone) {
      const shouldLeaveState = (one: ManagedResource): boolean =>
        removal.shouldLeaveState(one) || abandoned.includes(one);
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
  };
}

/** The team's own sources that have borrowed the scheduler's token, which goes with the scheduler. */
async function sourcesLosingToken(
  live: LiveInstallation,
  going: readonly ManagedResource[],
): Promise<Kept[]> {
  const { cluster } = going.find(({ address }) => address === ADDRESS.scheduler)?.location ?? {};
  if (!cluster) return [];
  const location = { cluster, namespace: FLUX_NAMESPACE };
  const secret = { kind: clusterSecret.type, name: SCHEDULER_SECRET, location, identity: {} };
  const why = `it needs another Secret to go on fetching, because ${SCHEDULER_SECRET} goes with the scheduler`;
  const sources = await sourcesUsing(secret, live, going).then(
    (names) => names.map((name) => `source ${name}`),
    () => [`any source that uses ${SCHEDULER_SECRET} (they cannot be listed)`],
  );
  return sources.map((what) => ({ what, why, location }));
}

/**
 * The namespaces with our mark, and those that the departing scheduler serves. The latter are
 * selected so that one without the mark is listed as kept.
 */
async function environmentNamespaces(
  live: LiveInstallation,
  selected: readonly ManagedResource[],
): Promise<ManagedResource[]> {
  const served = ofKind(selected, environmentSyncs).map(({ name }) => name);
  const isMarked = (live.state.mark ?? live.record?.mark) !== undefined;
  // If the cluster cannot be listed, the removal says so for the namespaces that the file names.
  const marked = isMarked
    ? await markedNamespaces(live).catch(() =>
        live.config.environments.map(({ name }) => environmentNamespace(live, name)),
      )
    : [];
  return [...marked, ...served.map((name) => environmentNamespace(live, name))];
}
