/** The workloads and data that a removal leaves on members' clusters, each by name. */
import * as kinds from '../../../services/kubernetes/kinds.js';
import type { Kind, KubeObject } from '../../../services/kubernetes/client.js';
import { messageOf } from '../../../base/errors.js';
import { readReports } from '../health/reports.js';
import { readMemberClusters } from '../member-clusters.js';
import { formerMembers } from '../removed-members.js';
import { appliedWith, syncOf } from '../../../bootstrap/resources/cluster/contents.js';
import { syncsBelow } from '../resources/workloads.js';
import { describeTarget, isRunning, readTargets } from '../resources/targets.js';
import type { Target } from '../resources/targets.js';
import type { LiveInstallation } from '../../../bootstrap/stack/live-installation.js';
import type { ManagedResource } from '../../../bootstrap/resources/managed-resource.js';
import type { Kept } from '../../../bootstrap/remove/kept.js';
import type { Removal } from '../../../bootstrap/remove/remove.js';

const VOLUMES: Kind = ['v1', 'persistentvolumes'];
const LEFT_BEHIND = 'its data stays until you delete it';

type Volume = KubeObject<{ persistentVolumeReclaimPolicy?: string; claimRef?: { uid?: string } }>;

/** The targets that stay once `going` is deleted. One whose workload goes is only a namespace then. */
export async function targetsAfter(
  live: LiveInstallation,
  targets: readonly Target[],
  going: readonly ManagedResource[],
): Promise<Target[]> {
  const parts = await live.partsOf(going.filter(({ kind }) => kind.startsWith('workload')));
  const goes = (name: string, isNamespace: boolean): boolean =>
    parts.some((one) => one.name === name && (one.kind === 'Namespace') === isNamespace);
  return targets.flatMap((target) => {
    const { name, namespace } = target;
    if (goes(name, true)) return [];
    if (!goes(name, false)) return target;
    return namespace ? { ...target, sync: undefined, source: undefined, isSynced: false } : [];
  });
}

export function keptTarget(target: Target, location: Kept['location'], whyItRuns: string): Kept {
  const why = isRunning(target) ? whyItRuns : LEFT_BEHIND;
  return { what: describeTarget(target), why, location };
}

/** What the removal of a member leaves of its `targets`, beyond what `removal` reports itself. */
export async function leftByMember(
  live: LiveInstallation,
  targets: readonly Target[],
  removal: Removal,
  deleteWorkloads: boolean,
): Promise<Kept[]> {
  const whyItRuns = ({ sync, root = '' }: Target): string => {
    if (!deleteWorkloads) return 'it goes on running, and only --delete-workloads deletes it';
    if (sync && !syncOf(sync.metadata)) return 'Flux is told not to prune it';
    return `its root sync ${root} is gone, so nothing proves it ours`;
  };
  const isJudged = ({ name }: Target): boolean =>
    removal.resources.some((one) => one.kind === 'workload_namespace' && one.name === name);
  return [
    ...targets
      .filter((one) => isRunning(one) || !isJudged(one))
      .map((one) => keptTarget(one, { cluster: live.cluster }, whyItRuns(one))),
    ...(await sharedObjectsLeft(live, removal)),
  ];
}

/** The CRDs and volumes of the workloads that go. Flux prunes those that it is not told to keep. */
async function sharedObjectsLeft(live: LiveInstallation, removal: Removal): Promise<Kept[]> {
  const roots = removal.resources.filter(({ kind }) => kind === 'workloads');
  const kubernetes = roots.length > 0 && (await live.kubernetes());
  if (!kubernetes) return [];
  const syncs = (await Promise.all(roots.map((root) => syncsBelow(root, live)))).flat();
  const isLeft = (object: KubeObject['metadata']): boolean =>
    syncs.includes(appliedWith(object) ?? '') &&
    (roots.some(({ name }) => name === appliedWith(object)) ||
      [object.labels, object.annotations].some(
        (one) => one?.['kustomize.toolkit.fluxcd.io/prune'] === 'disabled',
      ));
  const goesWithClaim = ({ spec }: Volume): boolean =>
    spec.persistentVolumeReclaimPolicy === 'Delete' &&
    removal.going.some(
      ({ kind, identity }) => kind === 'workload_claim' && identity.id === spec.claimRef?.uid,
    );
  const location = { cluster: live.cluster };
  const [crds, volumes] = await Promise.all([
    kubernetes.metadata(kinds.CRDS),
    kubernetes.list<Volume>(VOLUMES),
  ]);
  return [
    ...crds.filter(isLeft).map(({ name }) => ({
      what: `CRD ${name}`,
      why: 'deleting it would delete every object of its kind',
      location,
    })),
    ...volumes
      .filter((one) => isLeft(one.metadata) && !goesWithClaim(one))
      .map(({ metadata }) => ({ what: `volume ${metadata.name}`, why: LEFT_BEHIND, location })),
  ];
}

/** The targets of an environment on the clusters of members that have served it. */
export async function leftOfEnvironment(
  live: LiveInstallation,
  environment: string,
): Promise<{ kept: Kept[]; targets: Target[] }> {
  const { installation } = live;
  const targets: Target[] = [];
  const members = [...live.config.members, ...formerMembers(installation.loaded)];
  const unknown = await readMemberClusters(installation, members, async ({ name }, cluster) => {
    const all = await readTargets(cluster.kubernetes);
    targets.push(...all.filter((one) => one.member === name && one.environment === environment));
  });
  targets.sort((one, other) => (one.member ?? '').localeCompare(other.member ?? ''));
  const kept = targets.map((target) => {
    const one = keptTarget(target, {}, 'it goes on running, and follows its own repository');
    return { ...one, what: `${one.what} on ${target.member ?? ''}` };
  });
  if (unknown.size === 0) return { kept, targets };

  // A member that has never reported on this branch has none of its workloads.
  const { github } = live.services;
  const branch = await readReports(github, live.repository('gitops'), environment, [
    ...unknown.keys(),
  ]).catch(() => undefined);
  for (const [name, error] of unknown) {
    if (branch?.reports.has(name) === false) continue;
    const why = `they go on running, and cannot be listed: ${messageOf(error)}`;
    kept.push({ what: `the workloads of ${environment} on ${name}`, why, location: {} });
  }
  return { kept, targets };
}
