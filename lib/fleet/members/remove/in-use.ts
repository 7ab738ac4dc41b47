/** What a workload that stays cannot do without. That stays too, even where the user has asked for it to go. */
import { isUrlOf } from '../../../../constructs/github/repository-address.js';
import { SCHEDULER_SECRET } from '../../../../constructs/layout.js';
import { clusterAt } from '../../../services/azure/paths.js';
import * as kinds from '../../../services/kubernetes/kinds.js';
import { isOnControlPlane } from '../../../config/stack-props.js';
import { describeTarget, parseRootSync, readTargets } from '../resources/targets.js';
import type { Target } from '../resources/targets.js';
import type { LiveInstallation } from '../../../bootstrap/stack/live-installation.js';
import type { ManagedResource } from '../../../bootstrap/resources/managed-resource.js';
import { someOf } from '../../../base/words.js';
import type { MemberRemovals } from './member.js';

/** Why a repository or a branch must stay for one of `targets`. */
export function whySourceStays(
  { kind, name, location: { repository } }: ManagedResource,
  targets: readonly Target[],
): string | undefined {
  if (!repository || !['github_repository', 'github_branch'].includes(kind)) return undefined;
  const users = targets.filter(
    ({ source }) =>
      source &&
      isUrlOf(source.spec.url, repository) &&
      (kind === 'github_repository' || source.spec.ref?.branch === name),
  );
  return someOf('it has the manifests of the', users.map(describeTarget));
}

/** On the control plane's cluster, older templates have workloads fetch with the scheduler's Secret. */
export function whySchedulerStays(targets: readonly Target[]): string | undefined {
  const users = targets.filter(({ source }) => source?.spec.secretRef?.name === SCHEDULER_SECRET);
  return someOf(`its Secret ${SCHEDULER_SECRET} is used by the`, users.map(describeTarget));
}

/** The cluster itself is read, because a member can have any name for it, or be in another state. */
export async function whyClusterStays(
  { location: { azureId = '' } }: ManagedResource,
  live: LiveInstallation,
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
