/** Settles which releases and namespaces in a cluster are ours. */
import { type Check, problem, warning } from '../check.js';
import type { CheckContext } from '../context.js';
import * as kinds from '../../../services/kubernetes/kinds.js';
import type { Kubernetes } from '../../../services/kubernetes/client.js';
import type { ErrorCode } from '../../../base/errors.js';
import { revisionsOf } from '../../resources/cluster/helm-records.js';
import { liveObjects } from '../../resources/cluster/release-objects.js';
import { stillTerminating } from '../../resources/cluster/terminating.js';
import {
  clusterKey,
  type ManagedResource,
  meaningOf,
  type NamespacedResource,
} from '../../resources/managed-resource.js';
import { checkOwnership, ours } from '../ownership.js';
import type { Entered } from './enter.js';
import { helmRelease } from '../../resources/cluster/helm-release.js';
import { ofKind } from '../../resources/resource-kind.js';
import { awaitingRestart, changedSecrets } from '../../resources/cluster/release-secrets.js';

/**
 * Proves the stack's resources in the cluster, and returns the context as `checkOwnership` does.
 * `conflict` is the error code for a release of the stack, other than Flux, that someone is changing.
 */
export async function* checkClusterOwnership(
  context: CheckContext,
  { kubernetes, uid }: Entered,
  conflict: ErrorCode,
): Check<CheckContext> {
  const { live, config } = context;
  // An untracked resource may be from a run whose settings named another cluster or namespace.
  const isHere = (resource: ManagedResource): boolean => {
    const { cluster, namespace = resource.name } = resource.location;
    if (!cluster || clusterKey(cluster) !== clusterKey(live.cluster)) return false;
    if (cluster.uid !== undefined && cluster.uid !== uid) return false;
    return meaningOf(resource).part !== 'scheduler' || namespace === config.scheduler.namespace;
  };
  const proven = yield* checkOwnership(context, [
    ...live.inState.filter(({ location }) => location.cluster),
    ...live.untracked.filter(isHere),
  ]);
  for (const release of ofKind(ours(proven), helmRelease)) {
    const code = meaningOf(release).part === 'flux' ? 'FLUX_INCOMPATIBLE' : conflict;
    yield* checkRevisions(proven, kubernetes, release, code);
  }
  return proven;
}

/** Only a revision that our own run left unfinished may be given up. */
async function* checkRevisions(
  { live, imports }: CheckContext,
  kubernetes: Kubernetes,
  release: NamespacedResource,
  conflict: ErrorCode,
): Check {
  const {
    name,
    address,
    location: { namespace },
  } = release;
  const all = await revisionsOf(kubernetes, namespace, name);
  const isUntracked = imports.includes(release);
  const revisions = all.filter(({ status }) => status.startsWith('pending-'));
  if (revisions.length === 0) return;
  if (
    isUntracked ||
    live.record?.changes.some(
      (one) => one.resource?.address === address && one.status !== 'planned',
    )
  )
    yield { change: { type: 'fail-release', release, revisions } };
  else {
    yield problem(
      conflict,
      `The Helm release ${name} in ${namespace} is being changed, and not by a run from this folder.`,
      `Wait for that to end. If it was killed, run \`helm rollback ${name} --namespace ${namespace}\`.`,
    );
  }
}

function ourRelease(context: CheckContext, address: string): NamespacedResource | undefined {
  return ofKind(ours(context), helmRelease).find((one) => one.address === address);
}

/** Finds what a person or a failed removal deleted from our release, so that the plan restores it. */
export async function* findDeletedObjects(
  context: CheckContext,
  kubernetes: Kubernetes,
  address: string,
): Check {
  const release = ourRelease(context, address);
  if (!release) return;
  const last = (await revisionsOf(kubernetes, release.location.namespace, release.name)).at(-1);
  if (last?.status !== 'deployed') return;
  const missing = (await liveObjects(kubernetes, last))
    .filter(({ found }) => !found)
    .map(({ kind, name }) => `${kind} ${name}`);
  if (missing.length > 0)
    yield { change: { type: 'fail-release', release, revisions: [last], restores: missing } };
}

/** Has Helm restore the Secrets of our release. Terraform does not look inside a release. */
export async function* findChangedSecrets(
  context: CheckContext,
  kubernetes: Kubernetes,
  address: string,
): Check {
  const release = ourRelease(context, address);
  if (!release) return;
  const revisions = await revisionsOf(kubernetes, release.location.namespace, release.name);
  const last = revisions.at(-1);
  const changed = await changedSecrets(kubernetes, release, revisions);
  const others = changed.filter(({ change }) => change === 'replaced');
  for (const { name, namespace } of others) {
    yield warning(
      'TOKEN_NOT_STORED',
      `The Secret ${name} in ${namespace} is not the one that the Helm release ${release.name} made, so the release is not upgraded to restore its Secrets. An upgrade for another reason overwrites it.`,
      `To have it restored, run \`kubectl --namespace ${namespace} delete secret ${name}\` first.`,
    );
  }
  // An upgrade writes every Secret of the release, whoever has made the one of that name.
  if (others.length > 0) return;
  // Terraform upgrades a release that is not deployed in any case.
  if (changed.length > 0 && last?.status === 'deployed') {
    const restores = changed.map(({ name, namespace }) => `Secret ${name} in ${namespace}`);
    yield { change: { type: 'fail-release', release, revisions: [last], restores } };
  }
  const due = [
    ...changed.flatMap(({ readers }) => readers),
    ...(await awaitingRestart(kubernetes, release)),
  ];
  for (const deployment of new Map(due.map((one) => [one.uid, one])).values())
    yield { change: { type: 'restart', release, deployment } };
}

/** Whether the release is ours. Someone else's release must be fully deployed. */
export async function* ownsRelease(
  context: CheckContext,
  kubernetes: Kubernetes,
  { address, namespace, name }: { address: string; namespace: string; name: string },
  conflict: ErrorCode,
): Check<boolean> {
  if (ours(context).some((one) => one.address === address)) return true;
  const status = (await revisionsOf(kubernetes, namespace, name)).at(-1)?.status ?? 'deployed';
  if (status !== 'deployed') {
    yield problem(
      conflict,
      `The Helm release ${name} in ${namespace} is ${status}, and nothing proves that this installation began it.`,
      `Finish it, or remove it with \`helm uninstall ${name} --namespace ${namespace}\`.`,
    );
  }
  return false;
}

/** Whether the stack is to hold the namespace: it is ours already, or it is needed and missing. */
export async function* settleNamespace(
  context: CheckContext,
  kubernetes: Kubernetes,
  { address, name }: { address: string; name: string },
  isNeeded: boolean,
): Check<boolean> {
  const found = await kubernetes.get(kinds.NAMESPACES, undefined, name);
  if (found?.metadata.deletionTimestamp) yield { problem: stillTerminating(found) };
  const isOurs = ours(context).some((one) => one.address === address && one.name === name);
  return isOurs || (isNeeded && !found);
}
