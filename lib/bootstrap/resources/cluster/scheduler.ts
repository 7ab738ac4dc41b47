/** What a running scheduler adds to its release. Terraform knows none of it. */
import { isUrlOf } from '../../../../constructs/github/repository-address.js';
import * as layout from '../../../../constructs/layout.js';
import * as kinds from '../../../services/kubernetes/kinds.js';
import type { Kubernetes } from '../../../services/kubernetes/client.js';
import type { InNamespace, NamespacedResource } from '../managed-resource.js';
import type { ResourceContext, ResourceKind } from '../resource-kind.js';
import { deleteFluxObjects, type FluxObject } from './flux.js';
import { PROMOTION_KINDS, promotionObjects } from './promotion.js';
import { clusterOf, until } from './waiting.js';

const ENVIRONMENTS = kinds.kalypso('environments');
/** An environment's own sync brings that of `main`, which brings those of its workloads. */
const SYNC_LAYERS = 3;

async function runningScheduler(
  kubernetes: Kubernetes,
  home: string,
): Promise<kinds.Deployment | undefined> {
  const found = await kubernetes.get<kinds.Deployment>(
    kinds.DEPLOYMENTS,
    home,
    layout.SCHEDULER_DEPLOYMENT,
  );
  return found?.spec.replicas || found?.status?.replicas ? found : undefined;
}

/** Left running, the scheduler would make its syncs again and propose to empty the GitOps branches. */
export const schedulerPods: ResourceKind<kinds.Deployment, InNamespace> = {
  type: 'scheduler_pods',
  noun: 'pods',
  describe: ({ name }) => `pods of ${name}`,
  service: 'cluster',
  blocksRemoval: true,
  async find({ location }, live) {
    const kubernetes = await live.kubernetes(location.cluster);
    return kubernetes && runningScheduler(kubernetes, location.namespace);
  },
  isOurs: ({ identity }, { metadata }) => identity.id === metadata.uid,
  async delete(resource, _, live) {
    await schedulerPods.write?.(resource, '0', live);
    await until(live, async () => !(await schedulerPods.find(resource, live)));
  },
  contentOf: ({ spec }) => String(spec.replicas),
  async write(resource, replicas, live) {
    const { name, location, identity } = resource;
    const patch = { metadata: { uid: identity.id }, spec: { replicas: Number(replicas) } };
    await (
      await clusterOf(resource, live)
    ).patch(kinds.DEPLOYMENTS, location.namespace, name, patch);
  },
};

/**
 * The Flux objects that the scheduler manages for an environment, innermost first. They have no
 * owner reference, but each stands for one of the scheduler's own objects, which names it.
 * What promotion has left comes last.
 */
async function syncsOf(
  live: ResourceContext,
  kubernetes: Kubernetes,
  resource: NamespacedResource,
): Promise<FluxObject[]> {
  const { name: environment, location, identity } = resource;
  const [registrations, bases, declared, sources, syncs] = await Promise.all([
    kubernetes.metadata(kinds.kalypso('workloadregistrations'), environment),
    kubernetes.metadata(kinds.kalypso('baserepoes'), environment),
    kubernetes.get(ENVIRONMENTS, location.namespace, environment),
    kubernetes.list<kinds.GitRepository>(kinds.GIT_REPOSITORIES, layout.FLUX_NAMESPACE),
    kubernetes.list<kinds.Kustomization>(kinds.KUSTOMIZATIONS, layout.FLUX_NAMESPACE),
  ]);
  const names = [...registrations, ...bases].map(({ name }) => `${environment}-${name}`);
  // A scheduler that was down when the Environment went has left its sync behind.
  const own = sources.find(({ metadata }) => metadata.name === environment)?.spec;
  const isLeftOver =
    own?.secretRef?.name === layout.SCHEDULER_SECRET &&
    own.ref?.branch === environment &&
    isUrlOf(own.url, live.repository('controlPlane'));
  if (declared ?? isLeftOver) names.push(environment);
  // Deleting one sync prunes the objects that name the others, so the plan's UIDs count too.
  const planned = identity.value?.split(',') ?? [];
  const managed = [
    ...syncs.map(({ metadata }): FluxObject => [kinds.KUSTOMIZATIONS, metadata]),
    ...sources.map(({ metadata }): FluxObject => [kinds.GIT_REPOSITORIES, metadata]),
  ]
    .filter(([, { name, uid }]) => names.includes(name) || planned.includes(uid))
    .sort(([, one], [, other]) => names.indexOf(one.name) - names.indexOf(other.name));
  // A sync that stays would apply them again.
  const stays = syncs.some(
    ({ metadata }) => metadata.name === environment && !managed.some(([, one]) => one === metadata),
  );
  return stays
    ? managed
    : [...managed, ...(await promotionObjects(kubernetes, environment, planned))];
}

async function isServed(
  kubernetes: Kubernetes,
  { name, location }: NamespacedResource,
): Promise<boolean> {
  const declared = await kubernetes.get(ENVIRONMENTS, location.namespace, name);
  return Boolean(declared && (await runningScheduler(kubernetes, location.namespace)));
}

/**
 * Whether a running scheduler may have more syncs to take away. One that `syncsOf` no longer
 * finds can still bring the next. A name proves nothing, so this is only a reason to wait.
 */
async function hasSyncsLeft(
  kubernetes: Kubernetes,
  { name, location }: NamespacedResource,
): Promise<boolean> {
  if (!(await runningScheduler(kubernetes, location.namespace))) return false;
  const syncs = await kubernetes.list<kinds.Kustomization>(
    kinds.KUSTOMIZATIONS,
    layout.FLUX_NAMESPACE,
  );
  return syncs.some(
    ({ metadata, spec }) =>
      spec.targetNamespace === name && `${metadata.name}-`.startsWith(`${name}-`),
  );
}

export const environmentSyncs: ResourceKind<FluxObject[], InNamespace> = {
  type: 'environment_syncs',
  noun: 'Flux syncs',
  describe: ({ name }) => `Flux syncs of ${name}`,
  service: 'cluster',
  blocksRemoval: true,
  async find(resource, live) {
    const kubernetes = await live.kubernetes(resource.location.cluster);
    if (!kubernetes) return undefined;
    const objects = await syncsOf(live, kubernetes, resource);
    return objects.length > 0 || (await isServed(kubernetes, resource)) ? objects : undefined;
  },
  // `find` returns nothing else.
  isOurs: () => true,
  parts: async (resource, live) =>
    ((await environmentSyncs.find(resource, live)) ?? []).flatMap(([path, object]) => {
      const isPair =
        path[0].includes(kinds.FLUX_GROUP) && object.namespace === layout.FLUX_NAMESPACE;
      const names = isPair
        ? ['Kustomization', 'GitRepository']
        : Object.keys(PROMOTION_KINDS).filter((kind) => PROMOTION_KINDS[kind] === path);
      return names.map((kind) => ({ ...object, kind }));
    }),
  async delete(resource, _, live) {
    const kubernetes = await clusterOf(resource, live);
    if (!(await until(live, async () => !(await isServed(kubernetes, resource)))))
      throw new Error('Flux has not yet taken the environment out of the cluster.');
    // Until its sync is gone, each layer can still bring the next one.
    for (let layer = 0; layer < SYNC_LAYERS; layer++) {
      const objects = await syncsOf(live, kubernetes, resource);
      if (objects.length === 0) break;
      await deleteFluxObjects(live, kubernetes, objects);
    }
    await until(live, async () => !(await hasSyncsLeft(kubernetes, resource)));
  },
  isRegenerated: true,
};

export async function syncsResource(
  live: ResourceContext,
  name: string,
  home: InNamespace,
): Promise<NamespacedResource> {
  const resource = {
    kind: environmentSyncs.type,
    name,
    environment: name,
    location: home,
    identity: {},
  };
  // The removal looks again, and reports a cluster that cannot be reached.
  const objects = (await environmentSyncs.find(resource, live).catch(() => undefined)) ?? [];
  return { ...resource, identity: { value: objects.map(([, { uid }]) => uid).join(',') } };
}

/** What must go before a scheduler's release: its pods, and the syncs of what it serves. */
export async function schedulerResources(
  live: ResourceContext,
  { location }: NamespacedResource,
): Promise<NamespacedResource[]> {
  const kubernetes = await live.kubernetes(location.cluster);
  const declared = (await kubernetes?.metadata(ENVIRONMENTS, location.namespace)) ?? [];
  const names = new Set([...declared, ...live.config.environments].map(({ name }) => name));
  const name = layout.SCHEDULER_DEPLOYMENT;
  const id = (await kubernetes?.get(kinds.DEPLOYMENTS, location.namespace, name))?.metadata.uid;
  return [
    { kind: schedulerPods.type, name, location, identity: { id } },
    ...(await Promise.all([...names].map((one) => syncsResource(live, one, location)))),
  ];
}
