/** Helm, with small charts of Flux and the scheduler. It keeps a release in a Secret. */
import { gzipSync } from 'node:zlib';
import type { Cluster, Manifest } from './kubernetes.js';
import { type Item, momentOf } from './ledger.js';
import { fail } from './wire.js';

export interface Release {
  readonly name: string;
  readonly namespace: string;
  readonly values?: Readonly<Record<string, string>>;
}

function crd(name: string): Manifest {
  const spec = { versions: [{ name: 'v1beta2', served: true }] };
  return { kind: 'CustomResourceDefinition', metadata: { name }, spec };
}

function deployment(name: string, namespace: string): Manifest {
  const status = { replicas: 1, availableReplicas: 1 };
  const spec = { replicas: 1, template: { spec: { containers: [{}] } } };
  return { kind: 'Deployment', metadata: { name, namespace }, spec, status };
}

export function sync(name: string, url: string, branch: string, target?: string): Manifest[] {
  const metadata = { name, namespace: 'flux-system' };
  const secretRef = { name: 'gh-repo-secret' };
  return [
    { kind: 'GitRepository', metadata, spec: { url, ref: { branch }, secretRef } },
    { kind: 'Kustomization', metadata, spec: { sourceRef: { name }, targetNamespace: target } },
  ];
}

function chartOf({ name, namespace, values }: Release): Manifest[] {
  if (name === 'flux') {
    return [
      crd('gitrepositories.source.toolkit.fluxcd.io'),
      crd('kustomizations.kustomize.toolkit.fluxcd.io'),
      deployment('source-controller', namespace),
      deployment('kustomize-controller', namespace),
    ];
  }
  return [
    crd('environments.scheduler.kalypso.io'),
    deployment('kalypso-scheduler-controller-manager', namespace),
    { kind: 'Secret', metadata: { name: 'gh-repo-secret', namespace: 'flux-system' } },
    ...sync('control-plane', values?.controlPlaneURL ?? '', 'main', namespace),
  ];
}

export function recordOf(cluster: Cluster | undefined, release: Release): Item | undefined {
  return cluster?.find('Secret', `sh.helm.release.v1.${release.name}.v1`, release.namespace);
}

function stored(release: Release, status: string, moment: string): object {
  const manifest = chartOf(release)
    .map((one) => JSON.stringify(one))
    .join('\n---\n');
  const info = { status, first_deployed: moment };
  const json = JSON.stringify({ info, config: release.values, manifest, chart: {} });
  return { data: { release: Buffer.from(gzipSync(json).toString('base64')).toString('base64') } };
}

/** Helm first records the release as pending, so a kill can leave just that. */
export function beginInstall(cluster: Cluster, release: Release): void {
  const { name, namespace } = release;
  if (recordOf(cluster, release)) fail(400, 'cannot re-use a name that is still in use');
  const labels = { owner: 'helm', name, version: '1' };
  const metadata = { name: `sh.helm.release.v1.${name}.v1`, namespace, labels };
  const record = cluster.create({ kind: 'Secret', metadata }, 'helm', `release ${name}`);
  Object.assign(record.data, stored(release, 'pending-install', momentOf(record.id)));
}

/** Takes over the objects of an earlier release of that name. Returns `first_deployed`. */
export function finishInstall(cluster: Cluster, release: Release): number {
  const annotations = { 'meta.helm.sh/release-name': release.name };
  for (const { kind, metadata, ...rest } of chartOf(release)) {
    const earlier = cluster.find(kind, metadata.name, metadata.namespace);
    if (earlier && !earlier.data.metadata.annotations) fail(400, 'invalid ownership metadata');
    if (earlier) continue;
    const listedAs = metadata.namespace && `release ${release.name}`;
    const manifest = { kind, metadata: { ...metadata, annotations }, ...rest };
    const { uid } = cluster.create(manifest, 'helm', listedAs).data.metadata;
    if (kind !== 'Deployment') continue;
    const pod = { ...metadata, ownerReferences: [{ uid }] };
    cluster.create({ kind: 'Pod', metadata: pod }, 'kube-controller-manager', listedAs);
  }
  const record = recordOf(cluster, release) ?? fail(404, 'release: not found');
  Object.assign(record.data, stored(release, 'deployed', momentOf(record.id)));
  return Date.parse(momentOf(record.id)) / 1000;
}

/** Goes by names alone, and leaves the CRDs. */
export function uninstall(cluster: Cluster, release: Release): void {
  const record = recordOf(cluster, release);
  if (!record) return;
  for (const { kind, metadata } of chartOf(release))
    if (metadata.namespace) cluster.remove(cluster.find(kind, metadata.name, metadata.namespace));
  cluster.remove(record);
}
