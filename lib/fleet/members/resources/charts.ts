/** What helm-controller has made for the targets that are charts. A HelmRelease keeps no inventory. */
import { FLUX_NAMESPACE } from '../../../../constructs/layout.js';
import { KEEP_LABEL } from '../../../../constructs/member-layout.js';
import { objectsOf, revisionsOf } from '../../../bootstrap/resources/cluster/helm-records.js';
import type { KubeObject, Kubernetes } from '../../../services/kubernetes/client.js';
import { type HelmRelease, HELM_CONTROLLER } from '../../../services/kubernetes/kinds.js';

type Metadata = KubeObject['metadata'];

/** The name of the target whose chart an object is part of. Hooks and Helm's records have no such label. */
export function chartOf({ labels = {} }: Metadata): string | undefined {
  const isOfTarget = labels['helm.toolkit.fluxcd.io/namespace'] === FLUX_NAMESPACE;
  return isOfTarget ? labels['helm.toolkit.fluxcd.io/name'] : undefined;
}

/** False where the chart itself tells Helm to keep it. Our own mark guards only against a merge. */
export function isMadeByHelm({ labels, annotations, managedFields = [] }: Metadata): boolean {
  const isKept =
    annotations?.['helm.sh/resource-policy'] === 'keep' && labels?.[KEEP_LABEL] !== 'true';
  return !isKept && managedFields.some(({ manager }) => manager === HELM_CONTROLLER);
}

/** The claims among `claims` that the latest version of a release holds. */
export async function claimsOfChart(
  kubernetes: Kubernetes,
  { metadata, spec: { storageNamespace = FLUX_NAMESPACE, releaseName = '' } }: HelmRelease,
  claims: readonly Metadata[],
): Promise<Metadata[]> {
  const listed = objectsOf(
    (await revisionsOf(kubernetes, storageNamespace, releaseName)).slice(-1),
  );
  return claims.filter(
    (claim) =>
      chartOf(claim) === metadata.name &&
      isMadeByHelm(claim) &&
      listed.some(({ kind, name }) => kind === 'PersistentVolumeClaim' && name === claim.name),
  );
}
