import * as kinds from '../../../services/kubernetes/kinds.js';
import type { KubeObject } from '../../../services/kubernetes/client.js';
import { someOf } from '../../../base/words.js';
import type { InNamespace, ManagedResource, NamespacedResource } from '../managed-resource.js';
import type { ResourceContext, ResourceKind } from '../resource-kind.js';
import { othersObjects } from './contents.js';
import { hasMark } from './namespaces-and-crds.js';
import { clusterOf } from './waiting.js';

/** The names of the sources that fetch with a Secret, and are no part of `toDelete`. */
export async function sourcesUsing(
  secret: NamespacedResource,
  live: ResourceContext,
  toDelete: readonly ManagedResource[],
): Promise<string[]> {
  const { namespace } = secret.location;
  const kubernetes = await clusterOf(secret, live);
  const [sources, staying] = await Promise.all([
    kubernetes.list<kinds.GitRepository>(kinds.GIT_REPOSITORIES, namespace),
    othersObjects(live, kubernetes, toDelete, {
      namespace,
      only: ({ kind }) => kind === 'GitRepository',
    }),
  ]);
  return sources
    .filter(({ spec }) => spec.secretRef?.name === secret.name)
    .map(({ metadata }) => metadata.name)
    .filter((name) => staying.includes(`${kinds.GIT_REPOSITORIES[1]}/${name}`));
}

/** A Secret with a token for Flux. Its value is never recorded, so it cannot be restored. */
export const clusterSecret: ResourceKind<KubeObject, InNamespace> = {
  type: 'kubernetes_secret_v1',
  noun: 'Secret',
  service: 'cluster',
  identify({ metadata }) {
    const [{ name, namespace, uid }] = metadata as [Record<'name' | 'namespace' | 'uid', string>];
    return { name, location: { namespace }, identity: { id: uid } };
  },
  find: async ({ name, location }, live) =>
    (await live.kubernetes(location.cluster))?.get(kinds.SECRETS, location.namespace, name),
  isOurs: ({ identity }, { metadata }) =>
    identity.id === metadata.uid || hasMark(metadata, identity.mark),
  parts: ({ name, location: { namespace } }) => [{ kind: 'Secret', name, namespace }],
  othersContent: async (resource, live, toDelete) =>
    someOf('its token is used by', await sourcesUsing(resource, live, toDelete)),
  importId: ({ name, location }) => `${location.namespace}/${name}`,
  async delete(resource, { metadata }, live) {
    await (await clusterOf(resource, live)).delete(kinds.SECRETS, metadata);
  },
};
