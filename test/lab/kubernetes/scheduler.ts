import {
  GIT_REPOSITORIES,
  KUSTOMIZATIONS,
  NAMESPACES,
  pathIn,
  type KubeObject,
  type KubernetesApi,
} from './client.js';
import { failure, report } from './status.js';

const FLUX_NAMESPACE = 'flux-system';
export const KALYPSO = '/apis/scheduler.kalypso.io/v1alpha1';
export const ASSIGNMENTS = `${KALYPSO}/assignments`;

/** A folder of a repository, which Flux is to apply into `namespace` under the name `name`. */
interface Sync {
  name: string;
  namespace: string;
  source?: { repo: string; branch: string; path: string; commit?: string };
}

const within = ({ namespace, name }: KubeObject['metadata']) => ({
  name: `${namespace}-${name}`,
  namespace,
});

const SYNC_OF: Record<string, (object: KubeObject) => Sync> = {
  [`${KALYPSO}/environments`]: ({ metadata: { name }, spec }) => ({
    name,
    namespace: name,
    source: spec?.controlPlane,
  }),
  [`${KALYPSO}/baserepoes`]: ({ metadata, spec }) => ({ ...within(metadata), source: spec }),
  [`${KALYPSO}/workloadregistrations`]: ({ metadata, spec }) => ({
    ...within(metadata),
    source: spec?.workload,
  }),
};
export const SCHEDULER_COLLECTIONS = Object.keys(SYNC_OF);

/**
 * Turns sources into Flux objects, and leaves the rest to `Scheduling`. Like the operator it acts
 * only on a new generation and sets no finalizer, so it misses whatever is deleted while it is down.
 */
export class Scheduler {
  private readonly seen = new Map<string, { syncName: string; doneGeneration?: number }>();

  constructor(private readonly api: KubernetesApi) {}

  forget(): void {
    this.seen.clear();
  }

  async run(): Promise<void> {
    const live: { collection: string; object: KubeObject }[] = [];
    for (const collection of SCHEDULER_COLLECTIONS) {
      for (const object of await this.api.list(collection)) live.push({ collection, object });
    }
    for (const [uid, { syncName }] of this.seen) {
      if (live.some(({ object }) => object.metadata.uid === uid)) continue;
      const metadata = { namespace: FLUX_NAMESPACE, name: syncName };
      await this.api.delete(pathIn(KUSTOMIZATIONS, metadata));
      await this.api.delete(pathIn(GIT_REPOSITORIES, metadata));
      this.seen.delete(uid);
    }
    for (const { collection, object } of live) {
      const { uid, generation } = object.metadata;
      if (this.seen.get(uid)?.doneGeneration === generation) continue;
      const sync = SYNC_OF[collection]!(object);
      const outcome = await this.create(sync).then(
        () => ({ ready: true, reason: 'FluxResourcesCreated', message: '' }),
        (error) => failure(error, 'UpdateFailed'),
      );
      await report(this.api, collection, object, outcome);
      this.seen.set(uid, {
        syncName: sync.name,
        doneGeneration: outcome.ready ? generation : undefined,
      });
    }
  }

  private async create({ name, namespace, source }: Sync): Promise<void> {
    if (!source) throw new Error('spec names no repository');
    if (!(await this.api.get(`${NAMESPACES}/${namespace}`))) {
      await this.api.request('POST', NAMESPACES, { metadata: { name: namespace } });
    }
    const apply = (group: string, kind: string, spec: object) =>
      this.api.apply(
        {
          apiVersion: `${group}.toolkit.fluxcd.io/v1beta2`,
          kind,
          metadata: { name, namespace: FLUX_NAMESPACE },
          spec: { interval: '10s', ...spec },
        },
        { manager: 'manager' },
      );
    await apply('source', 'GitRepository', {
      url: source.repo,
      ref: { branch: source.branch, commit: source.commit || undefined },
      secretRef: { name: 'gh-repo-secret' },
    });
    await apply('kustomize', 'Kustomization', {
      sourceRef: { kind: 'GitRepository', name },
      path: source.path,
      targetNamespace: namespace,
      prune: true,
    });
  }
}
