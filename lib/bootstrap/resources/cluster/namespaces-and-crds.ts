import { MARK_LABEL, namespaceMark } from '../../../../constructs/marks.js';
import * as kinds from '../../../services/kubernetes/kinds.js';
import type { Kind, KubeObject } from '../../../services/kubernetes/client.js';
import { KalypsoError } from '../../../base/errors.js';
import { someOf } from '../../../base/words.js';
import type { ClusterResource, InCluster } from '../managed-resource.js';
import type { ResourceContext, ResourceKind } from '../resource-kind.js';
import { othersObjects } from './contents.js';
import { stillTerminating } from './terminating.js';
import { clusterOf, until } from './waiting.js';
import { FLUX_RELEASE } from '../../../../constructs/layout.js';
import type { RecordedRun } from '../change.js';

/** A kind of object that is in no namespace. */
export function clusterObject(
  path: Kind,
): Pick<ResourceKind<KubeObject, InCluster>, 'service' | 'find' | 'delete'> {
  return {
    service: 'cluster',
    find: async ({ name, location }, live) =>
      (await live.kubernetes(location.cluster))?.get(path, undefined, name),
    async delete(resource, { metadata }, live) {
      const kubernetes = await clusterOf(resource, live);
      await kubernetes.delete(path, metadata);
      const isGone = async (): Promise<boolean> =>
        !(await kubernetes.get(path, undefined, metadata.name));
      if (await until(live, isGone)) return;
      const left = await kubernetes.get(path, undefined, metadata.name);
      if (left && path === kinds.NAMESPACES) throw new KalypsoError(stillTerminating(left));
      if (left) throw new Error('It is still being deleted.');
    },
  };
}

export function hasMark(
  { name, labels }: KubeObject['metadata'],
  mark: string | undefined,
): boolean {
  return mark !== undefined && labels?.[MARK_LABEL] === namespaceMark(mark, name);
}

export const namespace: ResourceKind<KubeObject, InCluster> = {
  ...clusterObject(kinds.NAMESPACES),
  type: 'kubernetes_namespace_v1',
  noun: 'namespace',
  identify({ metadata }, { state }) {
    const [{ name, uid }] = metadata as [{ name: string; uid?: string }];
    // One that a rollback has put back has another UID, and the mark that it had before.
    return { name, identity: { id: uid, mark: state.mark } };
  },
  isOurs: ({ identity }, { metadata }) =>
    identity.id === metadata.uid || hasMark(metadata, identity.mark),
  async othersContent(resource, live, toDelete) {
    const kubernetes = await clusterOf(resource, live);
    return someOf(
      'it holds',
      await othersObjects(live, kubernetes, toDelete, { namespace: resource.name }),
    );
  },
  parts: ({ name }) => [{ kind: 'Namespace', name }],
  importId: ({ name }) => name,
  contentOf: ({ metadata: { labels, annotations, deletionTimestamp } }) =>
    JSON.stringify({ labels, annotations, deletionTimestamp }),
  async write(resource, value, live) {
    const metadata = { ...(JSON.parse(value) as object), name: resource.name };
    await (await clusterOf(resource, live)).send('POST', '/api/v1/namespaces', { metadata });
  },
};

/** An environment's namespace is in no state. The runner makes it with the mark, before the scheduler can. */
export function environmentNamespace(
  live: ResourceContext,
  name: string,
  mark = live.marks[0],
): ClusterResource {
  const location = { cluster: live.cluster };
  return { kind: namespace.type, name, environment: name, location, identity: { mark } };
}

/** The namespaces that carry this installation's mark. */
export async function markedNamespaces(live: ResourceContext): Promise<ClusterResource[]> {
  const all = (await (await live.kubernetes())?.metadata(kinds.NAMESPACES)) ?? [];
  return all.flatMap((one) => {
    const mark = live.marks.find((candidate) => hasMark(one, candidate));
    return mark === undefined ? [] : environmentNamespace(live, one.name, mark);
  });
}

/** Helm never deletes the CRDs of a chart. A rollback does, by the UID that its run recorded. */
export const crd: ResourceKind<KubeObject, InCluster> = {
  ...clusterObject(kinds.CRDS),
  type: 'crd',
  noun: 'CRD',
  parts: ({ name }) => [{ kind: 'CustomResourceDefinition', name }],
  isOurs: ({ identity }, { metadata }) => identity.id === metadata.uid,
  async othersContent(resource, live, toDelete) {
    const kubernetes = await clusterOf(resource, live);
    const isFlux = resource.name.endsWith(kinds.FLUX_GROUP);
    // Someone's controller needs its CRDs even while they have no objects.
    const others = await othersObjects(live, kubernetes, toDelete, {
      only: ({ path, group, kind }) =>
        `${path[1]}.${group}` === resource.name || kind === 'Deployment',
    });
    const isUser = (name: string): boolean =>
      !name.startsWith('deployments/') ||
      (isFlux
        ? kinds.FLUX_CONTROLLERS.some((one) => name.endsWith(one))
        : name.includes('kalypso-scheduler'));
    return someOf('it is used by', others.filter(isUser));
  },
};

/** The CRDs of our two charts that the cluster has gained since a run began to install a release. */
export async function addedCrds(
  live: ResourceContext,
  { changes, crdsBefore }: RecordedRun,
): Promise<ClusterResource[]> {
  const { cluster } =
    changes.find(
      ({ resource, status }) => resource?.kind === 'helm_release' && status !== 'planned',
    )?.resource?.location ?? {};
  if (!cluster || !crdsBefore) return [];
  const all = (await (await live.kubernetes(cluster))?.metadata(kinds.CRDS)) ?? [];
  return all
    .filter(
      ({ name, annotations }) =>
        kinds.KALYPSO_CRDS.includes(name) ||
        annotations?.['meta.helm.sh/release-name'] === FLUX_RELEASE,
    )
    .filter(({ name }) => !crdsBefore.includes(name))
    .map(({ name, uid }) => ({
      kind: crd.type,
      name,
      location: { cluster },
      identity: { id: uid },
    }));
}
