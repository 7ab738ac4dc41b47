import { KalypsoError, messageOf } from '../../base/errors.js';
import { step, type StepStatus } from '../../base/io.js';
import type { Change, Write } from '../resources/change.js';
import { describe, holds, inDeletionOrder, kindOf } from '../resources/kinds.js';
import type { LiveInstallation } from '../stack/live-installation.js';
import { clusterKey, type ManagedResource, placeOf } from '../resources/managed-resource.js';
import { type Kept, keptLine } from './kept.js';
import type { Report } from './report.js';

/**
 * What becomes of one resource. `theirs` has our resource's name but not its identity, and `kept`
 * is ours but holds what is not. A `reason` is left out where another resource's explains it.
 */
export interface Outcome {
  readonly is: 'to-delete' | 'deleted' | 'absent' | 'theirs' | 'kept' | 'failed';
  readonly reason?: string;
  readonly error?: unknown;
  readonly found?: unknown;
  /** Whether it is kept for a workload's sake, which is no reason to keep what else it holds. */
  readonly isInUse?: boolean;
}

export interface RemovalOptions {
  /** The kinds of container that the user has asked to delete with all that they hold. */
  readonly askedFor?: readonly string[];
  /** Why a workload that stays needs a resource. See also `KEEP_UNLISTED`. */
  readonly whyInUse?: (
    resource: ManagedResource,
  ) => Promise<string | undefined> | string | undefined;
  /** Whether an environment stays whole when a teammate has worked in one part of it. */
  readonly keepsEnvironments?: boolean;
  /** What other stacks will have deleted from the same cluster by the time that this runs. */
  readonly after?: readonly ManagedResource[];
}

/** As a reason, it keeps a resource whose staying another line of the plan explains. */
export const KEEP_UNLISTED = '';

const TITLES = { cluster: 'In the cluster', github: 'GitHub', azure: 'Azure' };
const UNPROVEN =
  'nothing proves that it is the one that this installation made, or someone has changed it';

/** Deletes what is proven ours and holds nothing of anyone else's. Every command removes through this. */
export class Removal {
  /** Only reads. */
  static async plan(
    live: LiveInstallation,
    resources: readonly ManagedResource[],
    options: RemovalOptions = {},
  ): Promise<Removal> {
    const unique = new Map(resources.toReversed().map((resource) => [placeOf(resource), resource]));
    const removal = new Removal(live, inDeletionOrder([...unique.values()].reverse()), options);
    await step(live.installation.io, 'others-work', "Looking for others' work", async () => {
      // Contents come before their container, so a container sees which of them stay.
      for (const resource of removal.resources)
        if (!removal.#isCommitOfRepository(resource)) await removal.#judge(resource, options.after);
    });
    removal.#keepRelated();
    for (const resource of removal.#having('to-delete'))
      await kindOf(resource).warnBeforeDelete?.(resource, live);
    return removal;
  }

  readonly outcomes: Map<ManagedResource, Outcome>;

  private constructor(
    private readonly live: LiveInstallation,
    readonly resources: readonly ManagedResource[],
    private readonly options: RemovalOptions,
  ) {
    this.outcomes = new Map(resources.map((resource) => [resource, { is: 'to-delete' }]));
  }

  /** The deletions, without what goes along with its repository or branch. */
  get changes(): Change[] {
    return this.#having('to-delete')
      .filter((resource) => !resource.location.repository || !this.#goesWithContainer(resource))
      .map((resource) => ({ action: 'delete', resource, description: describe(resource) }));
  }

  get going(): ManagedResource[] {
    return this.#having('to-delete');
  }

  get deleted(): ManagedResource[] {
    return this.#having('deleted');
  }

  get kept(): Kept[] {
    return this.#explained('kept', 'theirs');
  }

  get report(): Report {
    return {
      removed: this.deleted.map(describe),
      kept: this.kept.map(keptLine),
      failed: this.#explained('failed').map(keptLine),
    };
  }

  #explained(...states: Outcome['is'][]): Kept[] {
    return this.#having(...states).flatMap((resource) => {
      const { reason: why } = this.outcomes.get(resource) ?? {};
      return why && !this.#goesWithContainer(resource)
        ? { what: describe(resource), why, location: resource.location }
        : [];
    });
  }

  /** What to do about each failure that has a remedy of its own. */
  get remedies(): string[] {
    const problems = [...this.outcomes.values()].flatMap(({ error }) =>
      error instanceof KalypsoError ? error.problems : [],
    );
    return [...new Set(problems.map(({ remedy }) => remedy))];
  }

  /** Whether the resource, or its container, is gone or no longer ours. */
  shouldLeaveState(resource: ManagedResource): boolean {
    return this.#having('deleted', 'absent', 'theirs').some(
      (one) => placeOf(one) === placeOf(resource) || holds(one, resource),
    );
  }

  /** Carries on past failures. Each resource is judged again just before it is deleted. */
  async run(write: Write): Promise<void> {
    const { io } = this.live.installation;
    const changes = this.changes as readonly (Change & { resource: ManagedResource })[];
    for (const kind of new Set(changes.map(({ resource }) => kindOf(resource)))) {
      const batch = changes.filter(({ resource }) => kindOf(resource) === kind);
      const tell = (status: StepStatus): void =>
        io.tell({
          type: 'step',
          id: `remove:${kind.service}`,
          title: TITLES[kind.service],
          status,
          detail: status === 'running' ? kind.noun.replace(/ of$/, '') : undefined,
        });
      tell('running');
      // A namespace takes seconds to go, and GitHub wants its writes one at a time.
      if (kind.service === 'cluster' && !kind.blocksRemoval)
        await Promise.all(batch.map((change) => this.#delete(change, write)));
      else for (const change of batch) await this.#delete(change, write);
      tell(
        batch.some(({ resource }) => this.outcomes.get(resource)?.is === 'failed')
          ? 'failed'
          : 'done',
      );
    }
  }

  async #delete(change: Change & { resource: ManagedResource }, write: Write): Promise<void> {
    const { live } = this;
    const { resource } = change;
    const kind = kindOf(resource);
    if (this.outcomes.get(resource)?.is !== 'to-delete') return;
    const blocker = this.#having('failed').find((one) => blocks(one, resource));
    if (blocker)
      this.outcomes.set(resource, {
        is: 'failed',
        reason: `It waits for the ${describe(blocker)}.`,
      });
    const { is, found } = blocker
      ? { is: 'failed', found: undefined }
      : await this.#judge(resource);
    // The plan promised to delete it, so the command must not end as if it had.
    if (is === 'theirs')
      this.outcomes.set(resource, {
        is: 'failed',
        reason: 'Someone has changed it since the plan.',
      });
    if (is !== 'to-delete') return this.#keepRelated();
    await this.#attempt(resource, async () => {
      const recorded = { ...change, before: kind.contentOf?.(found) };
      const error = await write(recorded, () => kind.delete(resource, found, live)).catch(
        (cause: unknown) => cause,
      );
      // Believe what the service shows afterwards, whatever it answered.
      const { is: now } = await live.look(resource);
      if (now === 'absent' || (now === 'theirs' && !(error instanceof Error)))
        return { is: 'deleted' };
      return {
        is: 'failed',
        reason: error instanceof Error ? messageOf(error) : 'It is still there.',
        error,
      };
    });
  }

  #having(...states: Outcome['is'][]): ManagedResource[] {
    return this.resources.filter((resource) =>
      states.some((is) => this.outcomes.get(resource)?.is === is),
    );
  }

  #goesWithContainer(resource: ManagedResource): boolean {
    return this.#having('to-delete', 'deleted').some(
      (container) => holds(container, resource) && !kindOf(container).isEmptiedFirst,
    );
  }

  /** A repository's own check reads every commit, so its files and branches need none. */
  #isCommitOfRepository(resource: ManagedResource): boolean {
    return (
      ['github_repository_file', 'github_branch'].includes(resource.kind) &&
      this.resources.some((one) => one.kind === 'github_repository' && holds(one, resource))
    );
  }

  #judge(resource: ManagedResource, after: readonly ManagedResource[] = []): Promise<Outcome> {
    const { live, options } = this;
    return this.#attempt(resource, async () => {
      live.installation.io.signal.throwIfAborted();
      const ownership = await live.look(resource);
      if (ownership.is !== 'ours') return { is: ownership.is, reason: UNPROVEN };
      const use = await options.whyInUse?.(resource);
      if (use !== undefined) return { is: 'kept', reason: use, isInUse: true };
      const reason = options.askedFor?.includes(resource.kind)
        ? undefined
        : await kindOf(resource).othersContent?.(resource, live, [
            ...after,
            ...this.#having('to-delete'),
          ]);
      return reason ? { is: 'kept', reason } : { is: 'to-delete', found: ownership.found };
    });
  }

  /** A resource that cannot be looked into is not known to be empty, so it stays. */
  async #attempt(resource: ManagedResource, work: () => Promise<Outcome>): Promise<Outcome> {
    const outcome = await work().catch((error: unknown): Outcome => {
      this.live.installation.io.signal.throwIfAborted();
      return { is: 'failed', reason: messageOf(error), error };
    });
    this.outcomes.set(resource, outcome);
    return outcome;
  }

  /** If a resource stays, also keep its contents, and the parts of its environment that it needs. */
  #keepRelated(): void {
    for (const container of this.#having('absent', 'theirs', 'kept', 'failed').reverse()) {
      const { is = 'kept', isInUse } = this.outcomes.get(container) ?? {};
      if (isInUse && container.kind !== 'helm_release') continue;
      const keepsEnvironment =
        is !== 'absent' &&
        container.environment !== undefined &&
        kindOf(container).service === 'github' &&
        (this.options.keepsEnvironments ?? kindOf(container).blocksRemoval);
      for (const other of this.#having('to-delete')) {
        if (holds(container, other)) this.outcomes.set(other, { is });
        else if (
          is !== 'absent' &&
          isNamespaceOf(other, container) &&
          !this.#goesWithContainer(other)
        )
          this.outcomes.set(other, {
            is: is === 'failed' ? is : 'kept',
            reason: `it holds the ${describe(container)}`,
          });
        else if (
          keepsEnvironment &&
          other.environment === container.environment &&
          !this.#goesWithRepository(other)
        )
          this.outcomes.set(other, { is: is === 'failed' ? is : 'kept' });
      }
    }
  }

  #goesWithRepository(resource: ManagedResource): boolean {
    return this.#having('to-delete').some(
      (one) => one.kind === 'github_repository' && holds(one, resource),
    );
  }
}

function isNamespaceOf(
  { kind, name, location }: ManagedResource,
  release: ManagedResource,
): boolean {
  return (
    kind === 'kubernetes_namespace_v1' &&
    release.kind === 'helm_release' &&
    release.location.namespace === name &&
    isSameCluster(location, release.location)
  );
}

function isSameCluster(
  { cluster: one }: ManagedResource['location'],
  { cluster: other }: ManagedResource['location'],
): boolean {
  return one !== undefined && other !== undefined && clusterKey(one) === clusterKey(other);
}

function blocks(failed: ManagedResource, next: ManagedResource): boolean {
  return (
    kindOf(failed).blocksRemoval === true &&
    ((failed.environment !== undefined && failed.environment === next.environment) ||
      isSameCluster(failed.location, next.location))
  );
}
