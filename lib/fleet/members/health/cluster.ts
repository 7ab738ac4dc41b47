/** What a member's own cluster shows, from its root sync down to an application's pods. */
import { FLUX_NAMESPACE } from '../../../../constructs/layout.js';
import { memberRelease, rootSync } from '../../../../constructs/member-layout.js';
import { isForbidden } from '../../../services/http.js';
import * as kinds from '../../../services/kubernetes/kinds.js';
import type { KubeObject, Kubernetes } from '../../../services/kubernetes/client.js';
import { commandLine } from '../../../base/command-line.js';
import { inventoryOf } from '../../../bootstrap/resources/cluster/flux.js';
import { revisionsOf } from '../../../bootstrap/resources/cluster/helm-records.js';
import {
  type LiveObject,
  liveObjects,
} from '../../../bootstrap/resources/cluster/release-objects.js';
import { judgeDeployment } from '../../../health/deployments.js';
import { judgeFluxObject, suspended } from '../../../health/flux-object.js';
import { isFault, latest, ok, type Verdict, worst } from '../../../health/verdict.js';
import { chartOf } from '../resources/charts.js';
import { listReleases, sourceOf, type TargetSync } from '../resources/targets.js';

export interface MemberSync {
  /** Flux, the member's release, and the fetching of the GitOps branch. These are ours to get right. */
  readonly attachment: Verdict;
  /** What the branch holds, which is the team's. */
  readonly workloads: Verdict;
  /** Whether the root sync has come to a result, which it must then have reported. */
  readonly hasFinished: boolean;
  /** The name of the target's sync that `workloads` is about. */
  readonly target?: string;
  /** When the root sync was made, and when its source last got a commit. */
  readonly attachedAt?: number;
  readonly fetchedAt?: number;
}

const RESTORE = `\`${commandLine('up')}\` restores what it installed on a member, and the root sync restores the rest.`;
const REPLACE_TOKEN = `To replace the member's token, set KALYPSO_MEMBER_TOKEN and run \`${commandLine('up')}\`.`;

/** For an object that is deleted or suspended. */
function stopped({ kind, name, found }: LiveObject): Verdict {
  if (found) return suspended({ kind, name, isOnMember: true });
  return { state: 'stopped', message: `${kind} ${name} does not exist.`, remedy: RESTORE };
}

function judgeFlux(
  kind: string,
  name: string,
  object: kinds.GitRepository | TargetSync | undefined,
  remedy: string,
): Verdict {
  return object
    ? judgeFluxObject({ kind, name, isOnMember: true }, object, remedy)
    : stopped({ kind, name });
}

/** One member's cluster at one moment. */
export class MemberView {
  static async read(kubernetes: Kubernetes): Promise<MemberView> {
    const [sources, syncs, deployments, namespaces, releases] = await Promise.all([
      kubernetes.list<kinds.GitRepository>(kinds.GIT_REPOSITORIES, FLUX_NAMESPACE),
      kubernetes.list<kinds.Kustomization>(kinds.KUSTOMIZATIONS, FLUX_NAMESPACE),
      kubernetes.list<kinds.Deployment>(kinds.DEPLOYMENTS),
      kubernetes.metadata(kinds.NAMESPACES),
      listReleases(kubernetes),
    ]);
    return new MemberView(kubernetes, sources, syncs, deployments, namespaces, releases);
  }

  /** Set once `sync` has been refused the member's Helm release, and has judged without it. */
  refusal?: Error;

  private constructor(
    readonly kubernetes: Kubernetes,
    readonly sources: readonly kinds.GitRepository[],
    readonly syncs: readonly kinds.Kustomization[],
    readonly deployments: readonly kinds.Deployment[],
    readonly namespaces: readonly KubeObject['metadata'][],
    readonly releases: readonly kinds.HelmRelease[],
  ) {}

  async sync(member: string, environment: string): Promise<MemberSync> {
    const name = rootSync(member, environment);
    const root = this.syncs.find(({ metadata }) => metadata.name === name);
    const controllers = [...kinds.FLUX_CONTROLLERS, kinds.NOTIFICATION_CONTROLLER].map((one) =>
      judgeDeployment(
        this.kubernetes,
        one,
        this.#deployment(one, FLUX_NAMESPACE) ?? this.#deployment(one),
      ),
    );
    const own = judgeFlux(
      'Kustomization',
      name,
      root,
      'Correct what it names in the control plane.',
    );
    const fetching = this.#source(
      name,
      `Check that the token can read the GitOps repository. ${REPLACE_TOKEN}`,
    );
    const attachment = worst(
      [
        ...(await Promise.all(controllers)),
        fetching,
        ...(own.state === 'stopped' ? [own] : []),
        ...(await this.#stoppedInRelease(member, name)),
      ],
      ok('attached'),
    );
    const targets = await Promise.all(
      (root ? inventoryOf(root) : [])
        .filter(
          ({ kind, namespace }) => kinds.SYNC_KINDS.includes(kind) && namespace === FLUX_NAMESPACE,
        )
        .map(async ({ kind, name: target }) => ({
          target,
          verdict: await this.#target(kind, target),
        })),
    );
    // A root sync that waits for its targets says less than they do.
    const isOwnFault = own.state === 'failed' && !own.message.includes('health check failed');
    const all = isOwnFault ? [own] : [...targets.map(({ verdict }) => verdict), own];
    const hasNoFolder = own.message.includes('kustomization path not found');
    const workloads: Verdict = hasNoFolder
      ? { state: 'waiting', message: 'The GitOps branch has no folder for it yet.' }
      : (all.find(({ state }) => state === 'failed') ?? worst(all, own));
    const source = this.sources.find(({ metadata }) => metadata.name === name);
    return {
      attachment,
      workloads,
      hasFinished: own.state === 'ok' || own.state === 'failed',
      target: targets.find(({ verdict }) => verdict === workloads)?.target,
      attachedAt: latest(root?.metadata.creationTimestamp),
      fetchedAt: latest(source?.status?.artifact?.lastUpdateTime),
    };
  }

  /** The alerts of one root sync, and what all share, such as the admission policies. */
  async #stoppedInRelease(member: string, root: string): Promise<Verdict[]> {
    const release = memberRelease(member);
    try {
      const last = (await revisionsOf(this.kubernetes, FLUX_NAMESPACE, release)).at(-1);
      return (last ? await liveObjects(this.kubernetes, last) : [])
        .filter(({ name }) => name.split('.')[0] === release || name.startsWith(`${root}.`))
        .filter(({ found }) => !found || found.spec?.suspend)
        .map(stopped);
    } catch (error) {
      // Helm's record is a Secret. Someone who may not read it still sees the syncs and pods.
      if (!isForbidden(error)) throw error;
      this.refusal = error as Error;
      return [];
    }
  }

  #deployment(name: string, namespace?: string): kinds.Deployment | undefined {
    return this.deployments.find(
      ({ metadata }) => metadata.name === name && (!namespace || metadata.namespace === namespace),
    );
  }

  #source(name: string, remedy: string): Verdict {
    const source = this.sources.find(({ metadata }) => metadata.name === name);
    return judgeFlux('GitRepository', name, source, remedy);
  }

  async #target(kind: string, name: string): Promise<Verdict> {
    const isNamed = ({ metadata }: TargetSync): boolean => metadata.name === name;
    const kustomization = kind === 'Kustomization' ? this.syncs.find(isNamed) : undefined;
    const sync = kustomization ?? this.releases.find(isNamed);
    const own = judgeFlux(kind, name, sync, "Correct the application's manifests.");
    if (!sync) return { ...own, state: 'pending' };
    const fetched = sourceOf(sync, this.sources)?.metadata.name;
    const source = fetched
      ? this.#source(
          fetched,
          `Check that the application's branch exists, and that the member's token can read it. ${REPLACE_TOKEN}`,
        )
      : own;
    if (source !== own && isFault(source)) return source;
    const deployments = kustomization
      ? inventoryOf(kustomization).flatMap(
          (one) => (one.kind === 'Deployment' && this.#deployment(one.name, one.namespace)) || [],
        )
      : this.deployments.filter(({ metadata }) => chartOf(metadata) === name);
    // Flux shows a failure only between two tries, whereas the pods show it all the time.
    const rollouts = await Promise.all(
      deployments.map((one) => judgeDeployment(this.kubernetes, one.metadata.name, one)),
    );
    const broken = rollouts.find(({ state }) => state === 'failed');
    return broken ? { ...broken, message: `${kind} ${name}: ${broken.message}` } : own;
  }
}
