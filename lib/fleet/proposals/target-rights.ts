/** What a target may create on a member, and which of its manifests the member is sure to refuse. */
import { POD_SECURITY_LABEL } from '../../../constructs/member-layout.js';
import { FLUX_GROUP } from '../../services/kubernetes/kinds.js';
import { isRecord } from '../../scheduler/model/read/documents.js';
import type { Manifest } from '../../scheduler/model/read/manifest.js';
import type { Sync } from '../../scheduler/model/read/sync.js';
import type { Assignment } from '../../scheduler/model/schedule/assignments.js';
import type { Schedule } from '../../scheduler/model/schedule/schedule.js';
import { baselineFaults } from './pod-security.js';

/** What the rendered templates allow one target on one cluster type. */
export interface Rights {
  readonly namespace: string;
  /** Whether the templates name it as a platform service, which may change the whole cluster. */
  readonly isAdministrator: boolean;
  /** Whether Flux applies it as an account that is bound in one namespace. */
  readonly isConfined: boolean;
  /** Whether its namespace enforces Pod Security's baseline, or more. */
  readonly hasPodSecurity: boolean;
  /** Whether its sync leaves out a Namespace among its manifests. */
  readonly ignoresNamespaces: boolean;
}

export function rightsOf({ files }: Schedule, { clusterType, target }: Assignment): Rights {
  const [reconciler = '', namespace = ''] = ['reconciler', 'namespace'].map((name) =>
    files?.get(`${clusterType.name}/${target.name}/${name}.yaml`),
  );
  const isAdministrator =
    /^kind: ClusterRoleBinding$|^ +serviceAccountName: "?kustomize-controller"?$/m.test(reconciler);
  return {
    namespace: /^ +targetNamespace: "?([\w.-]+)/m.exec(reconciler)?.[1] ?? '',
    isAdministrator,
    ignoresNamespaces: reconciler.includes('kustomize.toolkit.fluxcd.io/ssa: Ignore'),
    isConfined: !isAdministrator && reconciler.includes('serviceAccountName:'),
    hasPodSecurity: new RegExp(`${POD_SECURITY_LABEL}"?: "?(baseline|restricted)`).test(namespace),
  };
}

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

/** `rights` has an entry for each of the target's cluster types. Custom resources are not judged. */
export function refusedObjects(sync: Sync | undefined, rights: readonly Rights[]): string[] {
  const refused = rights.flatMap((one) => [
    ...(sync?.manifests ?? []).flatMap((manifest) => refusalsOf(manifest, one)),
    ...(sync?.remote ?? []).map((path) => `the remote base ${path}`),
  ]);
  return [...new Set(refused)];
}
