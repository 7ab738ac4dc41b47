/** The Secrets of a Helm release that no longer hold what Helm wrote. No value leaves this file. */
import type { KubeObject, Kubernetes } from '../../../services/kubernetes/client.js';
import { DEPLOYMENTS, SECRETS } from '../../../services/kubernetes/kinds.js';
import { isMadeBy, type Manifest, manifestsOf, type Revision } from './helm-records.js';
import type { NamespacedResource } from '../managed-resource.js';

/**
 * Is on a Deployment from before its Secret is restored until it has been restarted. Once the
 * Secret is right, nothing else would tell a retry or a later run that the restart is still due.
 */
export const RESTART_LABEL = 'kalypso-bootstrap/needs-restart';

export interface ChangedSecret {
  readonly name: string;
  readonly namespace: string;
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
  { name: release, location: { namespace: home } }: NamespacedResource,
  revisions: readonly Revision[],
): Promise<ChangedSecret[]> {
  // An upgrade that did not finish may have left a Secret as the revision before it had it.
  const current = revisions
    .slice(revisions.at(-1)?.status === 'deployed' ? -1 : -2)
    .map(withoutHooks);
  const manifests = current.at(-1) ?? [];
  const changed: ChangedSecret[] = [];
  for (const secret of manifests.filter(({ kind }) => kind === 'Secret')) {
    const { name, namespace = home } = secret.metadata;
    const found = await kubernetes.get<KubeObject & SecretData>(SECRETS, namespace, name);
    const versions = current.flat().filter((one) => isSameObject(one, secret));
    if (found && versions.some((one) => hasDataOf(found, one as SecretData))) continue;
    const readers = await Promise.all(
      manifests
        .filter((one) => reads(one, secret))
        .map(({ metadata }) => kubernetes.get(DEPLOYMENTS, namespace, metadata.name)),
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

/** The release's Deployments that have the `RESTART_LABEL`. */
export async function awaitingRestart(
  kubernetes: Kubernetes,
  { name, location: { namespace } }: NamespacedResource,
): Promise<KubeObject['metadata'][]> {
  const labelled = await kubernetes.list(DEPLOYMENTS, namespace, `${RESTART_LABEL}=true`);
  return labelled.map(({ metadata }) => metadata).filter((one) => isMadeBy(one, name, namespace));
}

/** Helm may delete the objects of a hook itself. */
function withoutHooks(revision: Revision): Manifest[] {
  return manifestsOf({ ...revision, manifests: revision.manifests.slice(0, 1) });
}

function isSameObject({ kind, metadata }: Manifest, other: Manifest): boolean {
  const { name, namespace } = other.metadata;
  return kind === other.kind && metadata.name === name && metadata.namespace === namespace;
}

/** Keys that someone has added are theirs, and Helm leaves them. */
function hasDataOf(found: SecretData, written: SecretData): boolean {
  return Object.entries(written.data ?? {}).every(([key, value]) => found.data?.[key] === value);
}

function reads({ kind, metadata, spec }: Manifest, { metadata: secret }: Manifest): boolean {
  if (kind !== 'Deployment' || metadata.namespace !== secret.namespace) return false;
  const { containers } = (spec as { template: { spec: { containers: Container[] } } }).template
    .spec;
  return containers
    .flatMap(({ env }) => env ?? [])
    .some(({ valueFrom }) => valueFrom?.secretKeyRef?.name === secret.name);
}
