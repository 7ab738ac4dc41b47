/** The workloads and data that a removal leaves on members' clusters, each by name. */
import * as kinds from '../../../services/kubernetes/kinds.js';
import type { Kind, KubeObject } from '../../../services/kubernetes/client.js';
import { appliedWith, syncOf } from '../../../bootstrap/resources/cluster/contents.js';
import { syncsBelow, workloadClaim, workloadNamespace, workloads } from '../resources/workloads.js';
import { describeTarget, isRunning } from '../resources/targets.js';
import type { Target } from '../resources/targets.js';
import type { LiveResources } from '../../../bootstrap/resources/live-resources.js';
import type { ManagedResource } from '../../../bootstrap/resources/managed-resource.js';
import type { Kept } from '../../../bootstrap/remove/kept.js';
import type { Removal } from '../../../bootstrap/remove/remove.js';
import { isKind, ofKind } from '../../../bootstrap/resources/resource-kind.js';
import { isUrlOf } from '../../../../constructs/github/repository-address.js';
import { someOf } from '../../../base/words.js';
import { branch } from '../../../bootstrap/resources/github/git.js';
import { repository } from '../../../bootstrap/resources/github/repository.js';

const VOLUMES: Kind = ['v1', 'persistentvolumes'];
const LEFT_BEHIND = 'its data stays until you delete it';

type Volume = KubeObject<{ persistentVolumeReclaimPolicy?: string; claimRef?: { uid?: string } }>;

/** The targets that stay once `going` is deleted. One whose workload goes is only a namespace then. */
export async function targetsAfter(
  live: LiveResources,
  targets: readonly Target[],
  going: readonly ManagedResource[],
): Promise<Target[]> {
  const parts = await live.partsOf([
    ...ofKind(going, workloads),
    ...ofKind(going, workloadClaim),
    ...ofKind(going, workloadNamespace),
  ]);
  const goes = (name: string, isNamespace: boolean): boolean =>
    parts.some((one) => one.name === name && (one.kind === 'Namespace') === isNamespace);
  return targets.flatMap((target) => {
    const { name, namespace } = target;
    if (goes(name, true)) return [];
    if (!goes(name, false)) return target;
    return namespace ? { ...target, sync: undefined, source: undefined, isSynced: false } : [];
  });
}

/** Why a repository or a branch must stay for one of `targets`. */
export function whySourceStays(
  resource: ManagedResource,
  targets: readonly Target[],
): string | undefined {
  const { name, location } = resource;
  const isWhole = isKind(resource, repository);
  const home = isWhole || isKind(resource, branch) ? location.repository : undefined;
  if (!home) return undefined;
  const users = targets.filter(
    ({ source }) =>
      source && isUrlOf(source.spec.url, home) && (isWhole || source.spec.ref?.branch === name),
  );
  return someOf('it has the manifests of the', users.map(describeTarget));
}

export function keptTarget(target: Target, location: Kept['location'], whyItRuns: string): Kept {
  const why = isRunning(target) ? whyItRuns : LEFT_BEHIND;
  return { what: describeTarget(target), why, location };
}

/** What the removal of a member leaves of its `targets`, beyond what `removal` reports itself. */
export async function leftByMember(
  live: LiveResources,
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
    ofKind(removal.resources, workloadNamespace).some((one) => one.name === name);
  return [
    ...targets
      .filter((one) => isRunning(one) || !isJudged(one))
      .map((one) => keptTarget(one, { cluster: live.cluster }, whyItRuns(one))),
    ...(await sharedObjectsLeft(live, removal)),
  ];
}

/** The CRDs and volumes of the workloads that go. Flux prunes those that it is not told to keep. */
async function sharedObjectsLeft(live: LiveResources, removal: Removal): Promise<Kept[]> {
  const roots = ofKind(removal.resources, workloads);
  const kubernetes = roots.length > 0 && (await live.kubernetes());
  if (!kubernetes) return [];
  const syncs = (await Promise.all(roots.map((root) => syncsBelow(root, live)))).flat();
  const isLeft = (object: KubeObject['metadata']): boolean =>
    syncs.some((name) => name === appliedWith(object)) &&
    (roots.some(({ name }) => name === appliedWith(object)) ||
      [object.labels, object.annotations].some(
        (one) => one?.['kustomize.toolkit.fluxcd.io/prune'] === 'disabled',
      ));
  const goesWithClaim = ({ spec }: Volume): boolean =>
    spec.persistentVolumeReclaimPolicy === 'Delete' &&
    ofKind(removal.going, workloadClaim).some(({ identity }) => identity.id === spec.claimRef?.uid);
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
