import { sync } from './charts.js';
import { condition, runFlux } from './flux.js';
import type { GitHubModel } from './github.js';
import type { Cluster } from './kubernetes.js';

/** Runs Flux and the scheduler until neither has anything left to do. */
export function reconcile(cluster: Cluster, github: GitHubModel): void {
  for (let seen; seen !== cluster.ledger.changeCount;) {
    seen = cluster.ledger.changeCount;
    if (isRunning(cluster, 'kustomize-controller', 'flux-system')) runFlux(cluster, github);
    if (isRunning(cluster, 'kalypso-scheduler-controller-manager', 'kalypso-system'))
      runScheduler(cluster);
  }
}

function isRunning(cluster: Cluster, name: string, namespace: string): boolean {
  return cluster.find('Deployment', name, namespace)?.data.spec.replicas > 0;
}

/** It keeps a sync for each Environment and BaseRepo. It assigns nothing, and proposes nothing. */
function runScheduler(cluster: Cluster): void {
  if (!cluster.find('Namespace', 'flux-system')) return;
  const environments = cluster.all('Environment', 'kalypso-system');
  for (const { name } of environments)
    if (!cluster.find('Namespace', name))
      cluster.create({ kind: 'Namespace', metadata: { name } }, 'manager');
  const bases = cluster.all('BaseRepo');
  for (const { data } of [...environments, ...bases, ...cluster.all('GitOpsRepo')])
    data.status = condition();

  const wanted = [
    ...environments.map(({ name, data }) => [name, name, data.spec.controlPlane]),
    ...bases.map(({ name, data, parent }) => [`${parent?.name}-${name}`, parent?.name, data.spec]),
  ];
  for (const [name, targetNamespace, { repo: url, branch, commit }] of wanted) {
    for (const manifest of sync(name, { url, ref: { branch, commit } }, { targetNamespace })) {
      const made = cluster.find(manifest.kind, name, 'flux-system');
      if (made?.listedAs) made.data.spec = manifest.spec;
      if (!made) cluster.create(manifest, 'manager', `syncs of ${targetNamespace}`);
    }
  }
  for (const kind of ['Kustomization', 'GitRepository']) {
    for (const one of cluster.all(kind, 'flux-system'))
      if (one.listedAs?.startsWith('syncs of') && !wanted.some(([name]) => name === one.name))
        cluster.remove(one);
  }
}
