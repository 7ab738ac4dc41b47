/** Who owns the objects in a namespace or cluster. Anything unexplained is someone else's. */
import { KEEP_LABEL } from '../../../../constructs/member-layout.js';
import type { ApiResource, KubeObject, Kubernetes } from '../../../services/kubernetes/client.js';
import type { ManagedResource } from '../managed-resource.js';
import type { ResourceContext } from '../resource-kind.js';

type Listed = KubeObject['metadata'] & { readonly type: ApiResource };

/** Kinds that only record what runs, and hold nobody's work. What they record is listed separately. */
const TRACES =
  /^(\/Event|events\.k8s\.io\/Event|coordination\.k8s\.io\/Lease|\/Node|storage\.k8s\.io\/CSINode|certificates\.k8s\.io\/CertificateSigningRequest)$/;
/** The field managers of Kubernetes' own components. */
const KUBERNETES =
  /^(kube-(apiserver|controller-manager|scheduler)|kubelet|kubernetes-service-cidr-controller|clusterrole-aggregation-controller|api-priority-and-fairness-.*)$/;
/** AKS labels its add-ons with one of these. */
const AKS_LABELS = ['addonmanager.kubernetes.io/mode', 'kubernetes.azure.com/managedby'];
/** Istio and OpenShift copy their public certificate into every namespace. */
const CERTIFICATES = ['istio-ca-root-cert', 'openshift-service-ca.crt'];

function isPlatforms({
  type: { kind },
  name,
  namespace,
  labels = {},
  managedFields = [],
}: Listed): boolean {
  // Kubernetes makes volumes on a workload's behalf, and they hold its data.
  if (kind.startsWith('PersistentVolume')) return false;
  if (kind === 'ServiceAccount' && managedFields.length === 0)
    return name === 'default' || namespace === 'kube-system';
  return (
    (managedFields.length > 0 &&
      managedFields.every(({ manager = '' }) => KUBERNETES.test(manager))) ||
    (kind === 'ConfigMap' && CERTIFICATES.includes(name)) ||
    ((namespace ?? 'kube-system') === 'kube-system' && AKS_LABELS.some((key) => key in labels))
  );
}

const key = (name: string): string => `kustomize.toolkit.fluxcd.io/${name}`;

/** The name of the sync that an object's label says has applied it. */
export function appliedWith({ labels }: KubeObject['metadata']): string | undefined {
  return labels?.[key('name')];
}

/**
 * The sync that has applied an object, unless a team has told Flux to keep it. A copy made with
 * kubectl has the label, but not the manager.
 */
export function syncOf({
  labels = {},
  annotations = {},
  managedFields = [],
}: KubeObject['metadata']): string | undefined {
  const isKept = [
    // Our own label guards against a merge, and not against a removal that a person asks for.
    labels[KEEP_LABEL] === 'true' ? undefined : labels[key('prune')],
    labels[key('reconcile')],
    annotations[key('prune')],
    annotations[key('reconcile')],
  ].includes('disabled');
  if (isKept || !managedFields.some(({ manager }) => manager === 'kustomize-controller'))
    return undefined;
  return `${labels[key('namespace')] ?? ''}/${labels[key('name')] ?? ''}`;
}

/** Whether Flux is told to keep this claim, so that only a removal that names it deletes it. */
function isKeptClaim({ type, labels }: Listed): boolean {
  return type.kind === 'PersistentVolumeClaim' && labels?.[KEEP_LABEL] === 'true';
}

/** Lists every kind, and names what is neither the platform's nor a part or product of `toDelete`. */
export async function othersObjects(
  live: ResourceContext,
  kubernetes: Kubernetes,
  toDelete: readonly ManagedResource[],
  {
    namespace,
    only = () => true,
  }: { namespace?: string; only?: (type: ApiResource) => boolean } = {},
): Promise<string[]> {
  const types = (await kubernetes.apiResources())
    .filter((type) => (type.namespaced || !namespace) && only(type))
    .filter(({ group, kind }) => !TRACES.test(`${group}/${kind}`));
  const lists = await Promise.all(
    types.map(async (type) =>
      (await kubernetes.metadata(type.path, namespace)).map((one): Listed => ({ ...one, type })),
    ),
  );
  // Read after the listing, so that a sync which has just appeared accounts for what it applied.
  const parts = await live.partsOf(toDelete);
  const syncs = parts
    .filter(({ kind, orphans }) => kind === 'Kustomization' && !orphans)
    .map((one) => `${one.namespace ?? ''}/${one.name}`);
  const isPart = ({ type, name, namespace: home }: Listed): boolean =>
    parts.some(
      (one) => one.kind === type.kind && one.name === name && (!home || one.namespace === home),
    );

  const { ownObjects } = live;
  const isAccountedFor = (object: Listed): boolean =>
    ownObjects.has(object.uid) ||
    isPart(object) ||
    (!isKeptClaim(object) && syncs.includes(syncOf(object) ?? '')) ||
    (object.ownerReferences?.length
      ? object.ownerReferences.every(({ uid }) => ownObjects.has(uid))
      : isPlatforms(object));
  let others = lists.flat();
  // Each pass accounts for one more level of owners, such as a Deployment's ReplicaSets' Pods.
  for (let count = Infinity; others.length < count;) {
    count = others.length;
    for (const object of others.filter(isAccountedFor)) ownObjects.add(object.uid);
    others = others.filter(({ uid }) => !ownObjects.has(uid));
  }
  return others
    .map(({ type, name, namespace: home }) =>
      [type.path[1], namespace ? undefined : home, name].filter(Boolean).join('/'),
    )
    .sort(
      (one, other) =>
        Number(other.startsWith('namespaces/')) - Number(one.startsWith('namespaces/')),
    );
}
