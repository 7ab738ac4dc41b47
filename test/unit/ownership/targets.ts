/** What a member's Flux leaves on a cluster. */
import { KEPT_LABELS } from '../../../constructs/member-layout.js';
import type { Cluster, Manifest } from './kubernetes.js';

const HOME = 'flux-system';

export function apply(cluster: Cluster, sync: string, { metadata, ...rest }: Manifest): void {
  const labels = {
    'kustomize.toolkit.fluxcd.io/name': sync,
    'kustomize.toolkit.fluxcd.io/namespace': HOME,
    ...metadata.labels,
  };
  cluster.create({ ...rest, metadata: { ...metadata, labels } }, 'kustomize-controller');
}

export interface TargetOptions {
  readonly name?: string;
  readonly root?: string;
  readonly clusterType?: string;
  readonly url?: string;
  readonly branch?: string;
  readonly secret?: string;
  /** Leaves only what outlives a workload. */
  readonly isRetired?: boolean;
}

export function addTarget(cluster: Cluster, options: TargetOptions = {}): void {
  const { name = 'dev-default-shop', root = 'kalypso-east-dev', clusterType = 'default' } = options;
  const { url = 'https://github.com/acme/shop', branch = 'main' } = options;
  const labels = { ...KEPT_LABELS, 'deployment-target': 'shop', 'cluster-type': clusterType };
  apply(cluster, root, { kind: 'Namespace', metadata: { name, labels } });
  const metadata = { name, namespace: HOME };
  apply(cluster, root, { kind: 'ServiceAccount', metadata: { ...metadata, labels: KEPT_LABELS } });
  if (options.isRetired) return;
  const secretRef = { name: options.secret ?? 'kalypso-member-east' };
  const source = { ...metadata, name: `${name}-1a2b` };
  const spec = { url, ref: { branch }, secretRef };
  apply(cluster, root, { kind: 'GitRepository', metadata: source, spec });
  const entries = ['data', 'cache'].map((claim) => ({
    id: `${name}_${claim}__PersistentVolumeClaim`,
  }));
  const sync = { spec: { sourceRef: source }, status: { inventory: { entries } } };
  apply(cluster, root, { kind: 'Kustomization', metadata, ...sync });
}

/** A sync of one folder of a GitOps repository, which has applied these namespaces. */
export function addRootSync(
  cluster: Cluster,
  name: string,
  { url = 'https://github.com/acme/other-gitops', branch = 'dev', path = './default' } = {},
  applied: readonly string[] = [],
): void {
  const annotations = { 'meta.helm.sh/release-name': 'a-release' };
  const metadata = { name, namespace: HOME, annotations };
  const status = { inventory: { entries: applied.map((one) => ({ id: `_${one}__Namespace` })) } };
  cluster.create({ kind: 'GitRepository', metadata, spec: { url, ref: { branch } } }, 'helm');
  const spec = { path, sourceRef: { name } };
  cluster.create({ kind: 'Kustomization', metadata, spec, status }, 'helm');
}
