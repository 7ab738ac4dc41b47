/** The Secrets of a Helm release that no longer hold what Helm wrote. No value leaves this file. */
import type { KubeObject, Kubernetes } from '../../../services/kubernetes/client.js';
import { type Deployment, DEPLOYMENTS, SECRETS } from '../../../services/kubernetes/kinds.js';
import { isMadeBy, type Manifest, manifestsOf, type Revision } from './helm-records.js';

export interface ChangedSecret {
  readonly name: string;
  readonly namespace?: string;
  /** `replaced` means that another Secret has its name, which Helm has not marked as the release's. */
  readonly change: 'deleted' | 'edited' | 'replaced';
  /** The release's Deployments that read it when they start, and so may still run with other data. */
  readonly readers: readonly KubeObject['metadata'][];
}

interface SecretData {
  readonly data?: Readonly<Record<string, string>> | null;
}

interface Container {
  readonly env?: readonly { valueFrom?: { secretKeyRef?: { name?: string } } }[];
}

export async function changedSecrets(
  kubernetes: Kubernetes,
  release: string,
  revision: Revision,
): Promise<ChangedSecret[]> {
  const manifests = manifestsOf(revision);
  const home = revision.secret.namespace;
  const changed: ChangedSecret[] = [];
  for (const secret of manifests.filter(({ kind }) => kind === 'Secret')) {
    const { name, namespace } = secret.metadata;
    const found = await kubernetes.get<KubeObject & SecretData>(SECRETS, namespace, name);
    // Keys that someone has added are theirs, and Helm leaves them.
    const written = Object.entries((secret as SecretData).data ?? {});
    if (found && written.every(([key, value]) => found.data?.[key] === value)) continue;
    const readers = await Promise.all(
      manifests
        .filter((one) => reads(one, secret))
        .map(({ metadata }) => kubernetes.get<Deployment>(DEPLOYMENTS, namespace, metadata.name)),
    );
    changed.push({
      name,
      namespace,
      change: !found ? 'deleted' : isMadeBy(found.metadata, release, home) ? 'edited' : 'replaced',
      readers: readers
        .flatMap((one) => one?.metadata ?? [])
        .filter((one) => isMadeBy(one, release, home)),
    });
  }
  return changed;
}

function reads({ kind, metadata, spec }: Manifest, { metadata: secret }: Manifest): boolean {
  if (kind !== 'Deployment' || metadata.namespace !== secret.namespace) return false;
  const { containers } = (spec as { template: { spec: { containers: Container[] } } }).template
    .spec;
  return containers
    .flatMap(({ env }) => env ?? [])
    .some(({ valueFrom }) => valueFrom?.secretKeyRef?.name === secret.name);
}
