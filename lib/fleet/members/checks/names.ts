/**
 * Targets are named `<environment>-<cluster type>-<target>`. So in one cluster, only one
 * Kustomization may sync each pair of environment and cluster type.
 */
import path from 'node:path';
import {
  isUrlOf,
  type RepositoryAddress,
} from '../../../../constructs/github/repository-address.js';
import { FLUX_NAMESPACE } from '../../../../constructs/layout.js';
import { rootSync } from '../../../../constructs/member-layout.js';
import { ADDRESS } from '../../../../constructs/terraform/state-addresses.js';
import * as kinds from '../../../services/kubernetes/kinds.js';
import type { Kubernetes } from '../../../services/kubernetes/client.js';
import { commandLine } from '../../../base/command-line.js';
import { type Check, type CheckOutput, problem } from '../../../bootstrap/preflight/check.js';
import type { CheckContext } from '../../../bootstrap/preflight/context.js';
import { readReports } from '../health/reports.js';
import { inventoryOf } from '../../../bootstrap/resources/cluster/flux.js';
import { describeTarget, parseRootSync, targetsAmong } from '../resources/targets.js';
import { kindOf, listReleases, sourceOf, type Target } from '../resources/targets.js';
import { clusterUid } from '../../../bootstrap/resources/locations.js';
import type { State } from '../../../services/terraform/state.js';
import { someOf } from '../../../base/words.js';
import type { Member } from '../../../config/members.js';

/** Reads the state of another member, which may be a removed one. */
export type StateOf = (member: string) => Promise<State | undefined>;

export async function* checkTargetNames(
  context: CheckContext,
  { name, environments, clusterType }: Member,
  kubernetes: Kubernetes,
  gitops: RepositoryAddress,
  stateOf: StateOf | undefined,
): Check {
  const [sources, syncs, namespaces, releases] = await Promise.all([
    kubernetes.list<kinds.GitRepository>(kinds.GIT_REPOSITORIES),
    kubernetes.list<kinds.Kustomization>(kinds.KUSTOMIZATIONS),
    kubernetes.metadata(kinds.NAMESPACES),
    listReleases(kubernetes),
  ]);
  const all = targetsAmong(namespaces, syncs, sources, releases);
  const isOfFolder = ({ spec }: kinds.Kustomization): boolean =>
    path.posix.join('/', spec.path ?? '', '/') === `/${clusterType}/`;
  for (const environment of environments) {
    const prefix = `${environment}-${clusterType}-`;
    const targets = all.filter(
      (one) =>
        one.name.startsWith(prefix) &&
        (one.namespace?.labels?.['cluster-type'] ?? clusterType) === clusterType,
    );
    const own = syncs.find(
      ({ metadata }) =>
        metadata.name === rootSync(name, environment) && metadata.namespace === FLUX_NAMESPACE,
    );
    const isRival = (sync: kinds.Kustomization): boolean => {
      if (targets.some(({ root, isSynced }) => isSynced && root === sync.metadata.name))
        return true;
      const { url = '', ref } = sourceOf(sync, sources)?.spec ?? {};
      if (ref?.branch !== environment || !isOfFolder(sync)) return false;
      // Another repository's folder of that name is harmless if it has other things than targets.
      const applied = inventoryOf(sync);
      return (
        isUrlOf(url, gitops) ||
        parseRootSync(sync.metadata.name).member !== undefined ||
        applied.length === 0 ||
        applied.some((one) => one.name.startsWith(prefix))
      );
    };
    for (const sync of syncs.filter((one) => one !== own && isRival(one)))
      yield takenByRival(clusterType, sync, sourceOf(sync, sources)?.spec.url, environment);
    // A member that syncs this folder already takes over nothing new.
    if (own && isOfFolder(own)) continue;
    const left = targets.filter(({ member, isSynced }) => member && !isSynced);
    for (const member of new Set(left.flatMap((one) => one.member ?? []))) {
      const state = member === name ? context.state : await stateOf?.(member);
      if (await wasOurs(context, kubernetes, gitops, { member, environment, state })) continue;
      yield leftByStranger(
        member,
        left.filter((one) => one.member === member),
      );
    }
  }
}

/** Whether the member that has left targets on this cluster was one of this installation's. */
async function wasOurs(
  { services }: CheckContext,
  kubernetes: Kubernetes,
  gitops: RepositoryAddress,
  { member, environment, state }: { member: string; environment: string; state?: State },
): Promise<boolean> {
  const recorded = state?.record(ADDRESS.clusterIdentity);
  if (recorded) return recorded.uid === (await clusterUid(kubernetes));
  // The member's state may be lost or elsewhere, but its commit statuses are in our repository.
  return (await readReports(services.github, gitops, environment, [member])).reports.has(member);
}

function takenByRival(
  clusterType: string,
  { metadata: { name, namespace = '' } }: kinds.Kustomization,
  url: string | undefined,
  environment: string,
): CheckOutput {
  const { member } = parseRootSync(name);
  const kubectl = `kubectl --namespace ${namespace}`;
  const release = member
    ? `run \`${commandLine(`member remove ${member}`)}\` in its installation`
    : `keep its workloads with \`${kubectl} patch kustomization ${name} --type merge --patch '{"spec":{"prune":false,"deletionPolicy":"Orphan"}}'\`, and then run \`${kubectl} delete kustomization ${name}\``;
  return problem(
    'MEMBER_TAKEN',
    `The Kustomization ${name} already syncs ${clusterType} of ${environment} on this cluster${url ? `, from ${url}` : ''}. Two syncs would take its workloads from each other.`,
    `Choose another cluster, environment or --cluster-type. Or ${release}.`,
  );
}

function leftByStranger(member: string, targets: readonly Target[]): CheckOutput {
  const objects = targets.flatMap(({ name, namespace, sync }) => [
    ...(namespace ? [`namespace/${name}`] : []),
    ...(sync ? [`${kindOf(sync).toLowerCase()}/${name}`] : []),
  ]);
  const lead = `A member ${member} that is not known to be this installation's has left the`;
  return problem(
    'MEMBER_TAKEN',
    `${someOf(lead, targets.map(describeTarget)) ?? ''} on this cluster. A target of the same name would take that over, with its data.`,
    `Choose another cluster, environment or --cluster-type, or have that installation delete it. To take it over, run \`kubectl --namespace ${FLUX_NAMESPACE} label ${objects.join(' ')} kustomize.toolkit.fluxcd.io/name-\`.`,
  );
}
