import type { GitHubModel } from './github.js';
import { sync } from './helm.js';
import type { Cluster, Manifest } from './kubernetes.js';

/** What Flux and the scheduler do about the declared environments, at once. */
export function reconcile(cluster: Cluster, github: GitHubModel): void {
  const ensure = (manifest: Manifest, manager: string, listedAs?: string): void => {
    const { name, namespace } = manifest.metadata;
    if (namespace && !cluster.find('Namespace', namespace)) return;
    if (!cluster.find(manifest.kind, name, namespace)) cluster.create(manifest, manager, listedAs);
  };
  const url = cluster.find('GitRepository', 'control-plane', 'flux-system')?.data.spec.url ?? '';
  const applier = cluster.find('Kustomization', 'control-plane', 'flux-system');
  const main = github.resolve(github.repository(url.replace(/.*\//, '')), 'main');
  // Flux keeps what it applied while it cannot read the source.
  if (applier && !main) return;
  const declared = Object.keys((applier && main?.tree) ?? {}).flatMap(
    (path) => /^\.environments\/(\w+)/.exec(path)?.[1] ?? [],
  );
  const isRunning = cluster
    .all('Deployment')
    .some(({ name, data }) => name.startsWith('kalypso-scheduler') && data.spec.replicas > 0);

  for (const gone of cluster.all('Environment').filter(({ name }) => !declared.includes(name))) {
    cluster.remove(gone);
    for (const kind of isRunning ? ['Kustomization', 'GitRepository'] : [])
      cluster.remove(cluster.find(kind, gone.name, 'flux-system'));
  }
  for (const name of declared) {
    const labels = {
      'kustomize.toolkit.fluxcd.io/name': 'control-plane',
      'kustomize.toolkit.fluxcd.io/namespace': 'flux-system',
    };
    const metadata = { name, namespace: applier?.data.spec.targetNamespace, labels };
    ensure({ kind: 'Environment', metadata }, 'kustomize-controller');
    if (!isRunning) continue;
    ensure({ kind: 'Namespace', metadata: { name } }, 'manager');
    for (const one of sync(name, url, name, name)) ensure(one, 'manager', `syncs of ${name}`);
  }
}
