/** What a member is sure to refuse among a target's manifests. Custom resources may be too. */
import { FLUX_GROUP } from '../../services/kubernetes/kinds.js';
import { isRecord } from '../../scheduler/model/read/documents.js';
import type { Manifest } from '../../scheduler/model/read/manifest.js';
import type { Sync } from '../../scheduler/model/read/sync.js';
import type { Rights } from './manifests.js';
import { baselineFaults } from './pod-security.js';

/** Kinds of Kubernetes itself that the role `admin`, bound in one namespace, cannot write. */
const BEYOND_ADMIN = new Set([
  ...['APIService', 'ClusterRole', 'ClusterRoleBinding', 'CSIDriver', 'CustomResourceDefinition'],
  ...['IngressClass', 'LimitRange', 'MutatingWebhookConfiguration', 'Namespace'],
  ...['PersistentVolume', 'PriorityClass', 'ResourceQuota', 'RuntimeClass', 'StorageClass'],
  ...['ValidatingAdmissionPolicy', 'ValidatingAdmissionPolicyBinding'],
  'ValidatingWebhookConfiguration',
]);

/** The references that the member chart's policy for tenants checks. */
function referredNamespaces({ whole }: Manifest): string[] {
  const { apiVersion, spec } = isRecord(whole) ? whole : {};
  if (!String(apiVersion).includes(`.${FLUX_GROUP}/`) || !isRecord(spec)) return [];
  const chart = isRecord(spec.chart) && isRecord(spec.chart.spec) ? spec.chart.spec : {};
  const { sourceRef, chartRef, imageRepositoryRef, eventSources, resources } = spec;
  return [sourceRef, chartRef, imageRepositoryRef, chart.sourceRef, eventSources, resources]
    .flat()
    .flatMap((one) => (isRecord(one) && typeof one.namespace === 'string' ? one.namespace : []));
}

function refusalsOf(manifest: Manifest, rights: Rights): string[] {
  const { title, whole } = manifest;
  const [kind = ''] = title.split(' ');
  if (kind === 'Namespace' && rights.ignoresNamespaces) return [];
  if (rights.isConfined && BEYOND_ADMIN.has(kind)) return [title];
  const faults = [
    ...(rights.hasPodSecurity ? baselineFaults(whole) : []),
    ...(rights.isConfined ? referredNamespaces(manifest) : [])
      .filter((namespace) => namespace !== rights.namespace)
      .map((namespace) => `a reference to the namespace ${namespace}`),
  ];
  return faults.length > 0 ? [`${title} (${faults.join(', ')})`] : [];
}

/** With the `rights` that a target has on each of its cluster types. */
export function refusedObjects(sync: Sync | undefined, rights: readonly Rights[]): string[] {
  const refused = rights.flatMap((one) => [
    ...(sync?.manifests ?? []).flatMap((manifest) => refusalsOf(manifest, one)),
    ...(sync?.remote ?? []).map((path) => `the remote base ${path}`),
  ]);
  return [...new Set(refused)];
}
