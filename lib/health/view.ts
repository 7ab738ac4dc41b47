import { isUrlOf } from '../../constructs/github/repository-address.js';
import { FLUX_NAMESPACE } from '../../constructs/layout.js';
import { at, type GitHub, headOf } from '../services/github/client.js';
import { unlessAbsent } from '../services/http.js';
import * as kinds from '../services/kubernetes/kinds.js';
import type { Kind, KubeObject, Kubernetes } from '../services/kubernetes/client.js';
import type { Config } from '../config/load.js';
import { remembered } from '../base/collections.js';
import type { Repositories } from '../services/github/repositories.js';
import { judgeSync } from './syncs.js';
import { changedAt, conditionOf, latest, type Verdict } from './verdict.js';

/** Flux looks at a branch every ten seconds, so asking GitHub more often tells nothing. */
const HEAD_LIFETIME_MS = 10_000;

/** The cluster and the branches at one moment. Each kind is listed once and then cached. */
export class View {
  readonly #lists = new Map<string, Promise<KubeObject[]>>();
  readonly #heads = new Map<string, { at: number; sha: Promise<string | undefined> }>();
  readonly #commitTimes = new Map<string, Promise<number | undefined>>();

  constructor(
    readonly kubernetes: Kubernetes,
    readonly github: GitHub,
    readonly repositories: Repositories,
  ) {}

  refresh(): void {
    this.#lists.clear();
    for (const [branch, head] of this.#heads)
      if (Date.now() - head.at > HEAD_LIFETIME_MS) this.#heads.delete(branch);
  }

  async all<T extends KubeObject = KubeObject>(kind: Kind, namespace?: string): Promise<T[]> {
    const list = this.#lists.get(kind[1]) ?? this.kubernetes.list(kind);
    this.#lists.set(kind[1], list);
    return ((await list) as T[]).filter(
      ({ metadata }) => !namespace || metadata.namespace === namespace,
    );
  }

  async one<T extends KubeObject = KubeObject>(
    kind: Kind,
    namespace: string | undefined,
    name: string,
  ): Promise<T | undefined> {
    return (await this.all<T>(kind, namespace)).find(({ metadata }) => metadata.name === name);
  }

  /** The names of the Environment objects in the scheduler's namespace. */
  async declared(home: string): Promise<string[]> {
    return (await this.all(kinds.kalypso('environments'), home)).map(
      ({ metadata }) => metadata.name,
    );
  }

  /** The Flux source and Kustomization of this name, which the scheduler makes for `owner`. */
  async sync(name: string, scheduler: Config['scheduler'], owner?: KubeObject): Promise<Verdict> {
    const [source, sync] = await Promise.all([
      this.one<kinds.GitRepository>(kinds.GIT_REPOSITORIES, FLUX_NAMESPACE, name),
      this.one<kinds.Kustomization>(kinds.KUSTOMIZATIONS, FLUX_NAMESPACE, name),
    ]);
    const { url = '', ref = {} } = source?.spec ?? {};
    const isOurs = isUrlOf(url, this.repositories.controlPlane);
    const head = !ref.commit && isOurs && ref.branch ? await this.#head(ref.branch) : undefined;
    const isBehind = head && !source?.status?.artifact?.revision.endsWith(head);
    const wanted = {
      commit: ref.commit ?? head,
      committedAt: isBehind ? await this.#committedAt(head) : undefined,
      requestedAt: owner && conditionOf(owner)?.status !== 'True' ? changedAt(owner) : undefined,
    };
    return judgeSync(name, source, sync, wanted, scheduler);
  }

  #committedAt(commit: string): Promise<number | undefined> {
    return remembered(this.#commitTimes, commit, async () => {
      const { controlPlane } = this.repositories;
      const reading = this.github.git.getCommit({ ...at(controlPlane), commit_sha: commit });
      return latest((await unlessAbsent(reading))?.data.committer.date);
    });
  }

  #head(branch: string): Promise<string | undefined> {
    const head = this.#heads.get(branch) ?? {
      at: Date.now(),
      sha: headOf(this.github, this.repositories.controlPlane, branch),
    };
    this.#heads.set(branch, head);
    return head.sha;
  }
}
