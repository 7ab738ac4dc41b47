import type { RepositoryAddress } from '../../../constructs/github/repository-address.js';
import * as layout from '../../../constructs/layout.js';
import { ADDRESS } from '../../../constructs/terraform/state-addresses.js';
import * as kinds from '../../clients/kinds.js';
import type { Kubernetes } from '../../clients/kubernetes.js';
import { reachCluster } from '../../clients/reach-cluster.js';
import type { ClusterAccess } from '../../clients/services.js';
import { KalypsoError } from '../../errors.js';
import { markedNamespaces } from '../../resources/cluster/namespaces-and-crds.js';
import { stillTerminating } from '../../resources/cluster/terminating.js';
import { clusterChanged, clusterUid } from '../../resources/locations.js';
import { checkAks } from '../azure/aks.js';
import { checkChart } from '../charts.js';
import { isOurs } from '../ownership.js';
import type { CheckContext } from '../result.js';
import { checkInstalled } from './installed.js';

/** What Flux 2.7 needs. */
const OLDEST_MINOR = 32;

export async function checkCluster(
  context: CheckContext,
  controlPlane: Promise<RepositoryAddress | undefined>,
): Promise<void> {
  const { config, result } = context;
  const access = config.cluster.kubeContext
    ? config.cluster
    : await result.attempt('Azure', () => checkAks(context));
  if (access === 'new') assumeEmpty(context);
  else if (access === 'closed') result.clusterFirst = true;
  else if (access === 'replaced')
    await result.attempt('Azure', () => leaveCluster(context, config.cluster));
  else if (access)
    await result.attempt('the cluster', async () => inspect(context, access, await controlPlane));
  await Promise.all([checkChart(context, 'flux'), checkChart(context, 'scheduler')]);
}

/** What was found on an earlier cluster says nothing about a new one. */
function assumeEmpty({ config, result, live }: CheckContext): void {
  result.clusterFirst ||= live.inState.some(({ location }) => location.cluster);
  result.crds = [];
  result.settings['flux.install'] = true;
  for (const part of ['flux', 'scheduler'] as const) {
    for (const key of ['install', 'createNamespace'] as const) {
      if (config[part][key] === false) result.settings[`${part}.${key}`] = true;
    }
  }
}

/** State describes another cluster than the one that the settings lead to. */
function leaveCluster(
  { allowDestroy, result, state }: CheckContext,
  access: ClusterAccess,
): Promise<void> {
  if (!allowDestroy) throw new KalypsoError(clusterChanged(access));
  const left = state.addresses.filter(
    ({ part, address }) =>
      ['cluster', 'flux', 'scheduler'].includes(part) && address !== ADDRESS.mark,
  );
  result.stateEdits.push({
    addresses: left.map(({ address }) => address),
    description: 'remove the earlier cluster and what is on it from state, deleting nothing',
  });
  return Promise.resolve();
}

async function inspect(
  context: CheckContext,
  access: ClusterAccess,
  controlPlane: RepositoryAddress | undefined,
): Promise<void> {
  const { result, services, state, live } = context;
  const { kubernetes, version } = await reachCluster(services, access);
  if (!(await isAdministrator(kubernetes))) {
    return result.refuse(
      'CLUSTER_FORBIDDEN',
      'These credentials do not administer the cluster, and both charts install CRDs and cluster roles.',
      'Use credentials that are bound to cluster-admin.',
    );
  }
  const uid = await clusterUid(kubernetes);
  const recorded = state.record(ADDRESS.clusterIdentity);
  const name = access.kubeContext ? undefined : `${access.resourceGroup}/${access.name}`;
  if (recorded && (recorded.name !== name || (recorded.uid ?? uid) !== uid))
    return leaveCluster(context, access);
  if (!isOurs(context, ADDRESS.cluster)) result.clusterUid = uid;
  live.useCluster(live.cluster, kubernetes);
  await Promise.all([
    noteContents(context, kubernetes),
    checkInstalled(context, kubernetes, controlPlane),
  ]);
  const installsFlux = result.settings['flux.install'] === true && !state.has(ADDRESS.flux);
  if (installsFlux && Number(/^v1\.(\d+)/.exec(version)?.[1]) < OLDEST_MINOR) {
    result.refuse(
      'CLUSTER_TOO_OLD',
      `The cluster runs Kubernetes ${version}, too old for Flux 2.7, which needs 1.${OLDEST_MINOR}.`,
      'Upgrade the cluster, or install an older Flux on it first.',
    );
  }
}

export async function noteContents(
  { result, live }: CheckContext,
  kubernetes: Kubernetes,
): Promise<void> {
  const [namespaces, marked, crds, syncs, sources] = await Promise.all([
    kubernetes.metadata(kinds.NAMESPACES),
    markedNamespaces(live),
    kubernetes.metadata(kinds.CRDS),
    kubernetes.list<kinds.Kustomization>(kinds.KUSTOMIZATIONS, layout.FLUX_NAMESPACE),
    kubernetes.list<kinds.GitRepository>(kinds.GIT_REPOSITORIES, layout.FLUX_NAMESPACE),
  ]);
  result.kubernetes = kubernetes;
  result.crds = crds.map(({ name }) => name);
  for (const { name, deletionTimestamp } of namespaces) {
    result.namespaces.set(name, marked.some((one) => one.name === name) ? 'ours' : 'theirs');
    const leaving = deletionTimestamp && (await kubernetes.get(kinds.NAMESPACES, undefined, name));
    if (leaving) result.terminating.set(name, stillTerminating(leaving));
  }
  // The scheduler makes a source with its own secret, and a Kustomization of the same name.
  const isSchedulers = (name: string): boolean =>
    sources.find((one) => one.metadata.name === name)?.spec.secretRef?.name ===
      layout.SCHEDULER_SECRET &&
    (syncs.find((one) => one.metadata.name === name)?.spec.sourceRef.name ?? name) === name;
  result.foreignSyncs.push(
    ...[...syncs, ...sources]
      .map(({ metadata }) => metadata.name)
      .filter((name) => !isSchedulers(name)),
  );
}

async function isAdministrator(kubernetes: Kubernetes): Promise<boolean> {
  const review = await kubernetes.send<{ status: { allowed: boolean } }>(
    'POST',
    '/apis/authorization.k8s.io/v1/selfsubjectaccessreviews',
    {
      spec: {
        resourceAttributes: {
          verb: 'create',
          group: 'apiextensions.k8s.io',
          resource: kinds.CRDS[1],
        },
      },
    },
  );
  return review.status.allowed;
}
