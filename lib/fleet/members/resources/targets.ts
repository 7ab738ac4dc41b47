/** The deployment targets on a cluster, whichever member or installation has brought them. */
import { FLUX_NAMESPACE } from '../../../../constructs/layout.js';
import * as kinds from '../../../services/kubernetes/kinds.js';
import type { KubeObject, Kubernetes } from '../../../services/kubernetes/client.js';
import { appliedWith } from '../../../bootstrap/resources/cluster/contents.js';
import { inventoryOf } from '../../../bootstrap/resources/cluster/flux.js';

/** What deploys a target: a HelmRelease for a chart, and otherwise a Kustomization. */
export type TargetSync = kinds.Kustomization | kinds.HelmRelease;

/** A target's namespace and its sync have the same name. A retired workload has only the namespace. */
export interface Target {
  readonly name: string;
  readonly namespace?: KubeObject['metadata'];
  readonly sync?: TargetSync;
  readonly source?: kinds.GitRepository;
  /** The name of the sync that applied it last. */
  readonly root?: string;
  /** Whether that sync exists, and still applies it. */
  readonly isSynced: boolean;
  /** Set where `root` is named like a member's root sync. */
  readonly member?: string;
  readonly environment?: string;
}

/** The inverse of `rootSync`. An environment's name has no hyphen. */
export function parseRootSync(name = ''): Pick<Target, 'member' | 'environment'> {
  const [, member, environment] = /^kalypso-(.+)-([a-z\d]+)$/.exec(name) ?? [];
  return { member, environment };
}

export function kindOf({ spec }: TargetSync): 'Kustomization' | 'HelmRelease' {
  return 'sourceRef' in spec ? 'Kustomization' : 'HelmRelease';
}

export function sourceOf(
  { metadata, spec }: TargetSync,
  sources: readonly kinds.GitRepository[],
): kinds.GitRepository | undefined {
  const reference = 'sourceRef' in spec ? spec.sourceRef : spec.chart?.spec.sourceRef;
  const { name, namespace = metadata.namespace } = reference ?? {};
  return sources.find((one) => one.metadata.name === name && one.metadata.namespace === namespace);
}

/** Empty on a cluster without helm-controller. */
export function listReleases(kubernetes: Kubernetes): Promise<kinds.HelmRelease[]> {
  return kubernetes.list<kinds.HelmRelease>(kinds.HELM_RELEASES, FLUX_NAMESPACE);
}

export async function readTargets(kubernetes: Kubernetes): Promise<Target[]> {
  const [namespaces, syncs, sources, releases] = await Promise.all([
    kubernetes.metadata(kinds.NAMESPACES),
    kubernetes.list<kinds.Kustomization>(kinds.KUSTOMIZATIONS),
    kubernetes.list<kinds.GitRepository>(kinds.GIT_REPOSITORIES),
    listReleases(kubernetes),
  ]);
  return targetsAmong(namespaces, syncs, sources, releases);
}

export function targetsAmong(
  namespaces: readonly KubeObject['metadata'][],
  syncs: readonly kinds.Kustomization[],
  sources: readonly kinds.GitRepository[],
  releases: readonly kinds.HelmRelease[],
): Target[] {
  const own = [...syncs, ...releases].filter(
    ({ metadata }) => metadata.namespace === FLUX_NAMESPACE,
  );
  const names = [...namespaces, ...own.map(({ metadata }) => metadata)]
    .filter(
      (one) =>
        !one.deletionTimestamp &&
        (one.labels?.['deployment-target'] ?? parseRootSync(appliedWith(one)).member) !== undefined,
    )
    .map(({ name }) => name);
  return [...new Set(names)].sort().map((name) => {
    const namespace = namespaces.find((one) => one.name === name);
    const sync = own.find(({ metadata }) => metadata.name === name);
    const root = (sync && appliedWith(sync.metadata)) ?? (namespace && appliedWith(namespace));
    const isSynced = syncs
      .filter(({ metadata }) => metadata.name === root)
      .some((one) => inventoryOf(one).some((entry) => entry.name === name));
    const source = sync && sourceOf(sync, sources);
    return { name, namespace, sync, source, root, isSynced, ...parseRootSync(root) };
  });
}

/** Whether it runs, as opposed to being the namespace that a retired workload has left behind. */
export function isRunning({ sync, isSynced }: Target): boolean {
  return sync !== undefined || isSynced;
}

export function describeTarget(target: Target): string {
  return `${isRunning(target) ? 'workload' : 'namespace'} ${target.name}`;
}
