import type { RepositoryAddress } from '../../../../constructs/github/repository-address.js';
import * as layout from '../../../../constructs/layout.js';
import * as kinds from '../../../services/kubernetes/kinds.js';
import type { Kubernetes } from '../../../services/kubernetes/client.js';
import type { ClusterAccess } from '../../../services/services.js';
import { markedNamespaces } from '../../resources/cluster/namespaces-and-crds.js';
import { stillTerminating } from '../../resources/cluster/terminating.js';
import { checkAks } from '../azure/aks.js';
import { checkChart } from '../charts.js';
import type { CheckContext } from '../result.js';
import { enterCluster, leaveCluster } from './enter.js';
import { obstaclesInChart, reportStampObstacles } from './flux-stamp.js';
import { checkInstalled } from './installed.js';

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
  if (result.effective(config, 'flux.install') !== false)
    reportStampObstacles(context, obstaclesInChart(config.flux.chartVersion));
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

async function inspect(
  context: CheckContext,
  access: ClusterAccess,
  controlPlane: RepositoryAddress | undefined,
): Promise<void> {
  const reached = await enterCluster(context, access);
  if (!reached) return;
  await Promise.all([
    noteContents(context, reached.kubernetes),
    checkInstalled(context, reached, controlPlane),
  ]);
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
