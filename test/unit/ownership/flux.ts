/** Flux's controllers. They fetch, apply, prune and report at once, and every workload is healthy. */
import { parseAllDocuments } from 'yaml';
import * as member from '../../../constructs/member-layout.js';
import { remembered } from '../../../lib/base/collections.js';
import { deployment } from './charts.js';
import type { Commit, GitHubModel } from './github.js';
import { type Cluster, LABEL_PREFIX, type Manifest } from './kubernetes.js';
import type { Item } from './ledger.js';

const documents = new Map<string, Manifest[]>();

export function condition(failure?: string): object {
  const ready = failure ? { status: 'False', message: failure } : { status: 'True' };
  return { conditions: [{ type: 'Ready', ...ready }] };
}

/** Runs every sync that prunes. Tests plant the others with the status that they need. */
export function runFlux(cluster: Cluster, github: GitHubModel): void {
  for (const sync of cluster.all('Kustomization', 'flux-system')) {
    const { prune, suspend, sourceRef } = sync.data.spec;
    const source = cluster.find('GitRepository', sourceRef.name, 'flux-system');
    const isGone = !sync.parent?.children.has(sync);
    if (!prune || suspend || isGone || !source) continue;
    const { url, ref } = source.data.spec;
    const repository = github.repository(url.replace(/.*\//, ''));
    const commit = github.resolve(repository, ref.commit ?? ref.branch);
    // Flux keeps what it applied while it cannot read the source.
    source.data.status = commit
      ? { ...condition(), artifact: { revision: commit.sha } }
      : { ...source.data.status, ...condition('failed to checkout and determine revision') };
    if (!repository || !commit) continue;
    const failure = apply(cluster, sync, commit);
    sync.data.status = { ...sync.data.status, ...condition(failure) };
    const [, name, environment] = /^kalypso-(.+)-(\w+)$/.exec(sync.name) ?? [];
    if (!name || !environment) continue;
    github.setStatus(repository, commit.sha, {
      context: member.reportContext(name, environment),
      state: failure ? 'failure' : 'success',
      description: failure ? 'artifact failed' : member.HEALTHY_DESCRIPTION,
    });
  }
}

/** Returns why the sync has failed, if it has. Kinds that the world's clusters lack are left out. */
function apply(cluster: Cluster, sync: Item, { sha, tree }: Commit): string | undefined {
  const { path = '.', targetNamespace } = sync.data.spec;
  const folder = `${path}/`.replace(/^\.\//, '');
  const files = Object.keys(tree).filter((file) => file.startsWith(folder));
  if (files.length === 0) return `kustomization path not found: ${path}`;
  const texts = files
    .filter((file) => /^[^.].*\.yaml$/.test(file.slice(folder.length)))
    .map((file) => tree[file] ?? '');
  const manifests = texts.flatMap(objectsIn);
  if (manifests.some((one) => !one?.kind)) return 'failed to decode Kubernetes YAML';

  const { types } = cluster;
  const applied = new Map<Item, string>();
  for (const manifest of manifests) {
    const type = types.find(({ kind }) => kind === manifest.kind);
    if (!type) continue;
    const { name, namespace: own } = manifest.metadata;
    const namespace = type.namespaced ? (targetNamespace ?? own) : undefined;
    if (namespace && !cluster.find('Namespace', namespace))
      return `namespaces "${namespace}" not found`;
    const group = type.version.replace(/\/?v\d\w*$/, '');
    const id = [namespace ?? '', name, group, type.kind].join('_');
    applied.set(
      put(cluster, sync, { ...manifest, metadata: { ...manifest.metadata, namespace } }),
      id,
    );
  }
  cluster.prune(sync, (item) => !applied.has(item));
  const entries = [...applied.values()].map((id) => ({ id }));
  sync.data.status = { lastAppliedRevision: sha, inventory: { entries } };
  return undefined;
}

function put(cluster: Cluster, sync: Item, manifest: Manifest): Item {
  const { kind, metadata } = manifest;
  const { name, namespace = '' } = metadata;
  const labels = {
    ...metadata.labels,
    [`${LABEL_PREFIX}/name`]: sync.name,
    [`${LABEL_PREFIX}/namespace`]: 'flux-system',
  };
  const status = kind === 'Deployment' ? deployment(name, namespace).status : undefined;
  const item =
    cluster.find(kind, name, namespace) ??
    cluster.create({ kind, metadata, status }, 'kustomize-controller');
  item.data.metadata = { ...item.data.metadata, labels };
  item.data.spec = kind === 'Deployment' ? { replicas: 1, ...manifest.spec } : manifest.spec;
  // A root sync's patch gives a workload's source the member's own Secret.
  if (labels['kalypso-bootstrap/token'] === 'member') {
    const { secretRef } = cluster.find('GitRepository', sync.name, namespace)?.data.spec ?? {};
    item.data.spec = { ...manifest.spec, secretRef };
  }
  return item;
}

function objectsIn(text: string): Manifest[] {
  return remembered(documents, text, () =>
    parseAllDocuments(text).map((one) => (one.errors.length > 0 ? undefined : one.toJS())),
  );
}
