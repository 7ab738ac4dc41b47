/** Settles which releases and namespaces in a cluster are ours. */
import { ADDRESS } from '../../../../constructs/terraform/state-addresses.js';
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
import { addressesOf, type CheckContext } from '../result.js';
import { helmRelease } from '../../resources/cluster/helm-release.js';
import { ofKind } from '../../resources/resource-kind.js';

function conflictAt(address: string | undefined): ErrorCode {
  const { part } = meaningOf({ address });
  if (part === 'member') return 'MEMBER_TAKEN';
  return part === 'flux' ? 'FLUX_INCOMPATIBLE' : 'SCHEDULER_CONFLICT';
}

export async function checkClusterOwnership(
  context: CheckContext,
  kubernetes: Kubernetes,
): Promise<void> {
  const { live, config } = context;
  // An untracked resource may be from a run whose settings named another cluster or namespace.
  const isHere = (resource: ManagedResource): boolean => {
    const { cluster, namespace = resource.name } = resource.location;
    if (!cluster || clusterKey(cluster) !== clusterKey(live.cluster)) return false;
    if (cluster.uid !== undefined && cluster.uid !== context.result.clusterUid) return false;
    return meaningOf(resource).part !== 'scheduler' || namespace === config.scheduler.namespace;
  };
  await checkOwnership(context, [
    ...live.inState.filter(({ location }) => location.cluster),
    ...live.untracked.filter(isHere),
  ]);
  for (const release of ofKind(ours(context), helmRelease))
    await checkRevisions(context, kubernetes, release);
}

/** Only a revision that our own run left unfinished may be given up. */
async function checkRevisions(
  { live, result }: CheckContext,
  kubernetes: Kubernetes,
  release: NamespacedResource,
): Promise<void> {
  const {
    name,
    address,
    location: { namespace },
  } = release;
  const all = await revisionsOf(kubernetes, namespace, name);
  const isUntracked = result.imports.includes(release);
  const revisions = all.filter(({ status }) => status.startsWith('pending-'));
  if (revisions.length === 0) return;
  if (
    isUntracked ||
    live.record?.changes.some(
      (one) => one.resource?.address === address && one.status !== 'planned',
    )
  )
    result.unfinishedReleases.push({ release, revisions });
  else {
    result.refuse(
      conflictAt(address),
      `The Helm release ${name} in ${namespace} is being changed, and not by a run from this folder.`,
      `Wait for that to end. If it was killed, run \`helm rollback ${name} --namespace ${namespace}\`.`,
    );
  }
}

/** Notes what a person or a failed removal deleted from our release, so that the plan restores it. */
export async function findDeletedObjects(
  context: CheckContext,
  kubernetes: Kubernetes,
  address: string,
): Promise<void> {
  const release = ofKind(ours(context), helmRelease).find((one) => one.address === address);
  if (!release) return;
  const last = (await revisionsOf(kubernetes, release.location.namespace, release.name)).at(-1);
  if (last?.status !== 'deployed') return;
  const missing = (await liveObjects(kubernetes, last))
    .filter(({ found }) => !found)
    .map(({ kind, name }) => `${kind} ${name}`);
  if (missing.length > 0)
    context.result.unfinishedReleases.push({ release, revisions: [last], missing });
}

/** Whether the release is ours. Someone else's must be whole. */
export async function ownsRelease(
  context: CheckContext,
  kubernetes: Kubernetes,
  address: string,
  namespace: string,
  name: string,
): Promise<boolean> {
  if (ours(context).some((one) => one.address === address)) return true;
  const status = (await revisionsOf(kubernetes, namespace, name)).at(-1)?.status ?? 'deployed';
  if (status !== 'deployed') {
    context.result.refuse(
      conflictAt(address),
      `The Helm release ${name} in ${namespace} is ${status}, and nothing proves that this installation began it.`,
      `Finish it, or remove it with \`helm uninstall ${name} --namespace ${namespace}\`.`,
    );
  }
  return false;
}

export async function settleNamespace(
  context: CheckContext,
  kubernetes: Kubernetes,
  key: 'flux' | 'scheduler',
  name: string,
  needed: boolean,
): Promise<void> {
  const { result, config } = context;
  const address = key === 'flux' ? addressesOf(context).fluxNamespace : ADDRESS.schedulerNamespace;
  const found = await kubernetes.get(kinds.NAMESPACES, undefined, name);
  if (found?.metadata.deletionTimestamp) {
    const { code, message, remedy } = stillTerminating(found);
    result.refuse(code, message, remedy);
  }
  const isOurs = ours(context).some((one) => one.address === address && one.name === name);
  const create = isOurs || (needed && !found);
  const assumed = config[key].createNamespace ?? result.effective(config, `${key}.install`) ?? true;
  if (create !== assumed) result.settings[`${key}.createNamespace`] = create;
}
