import { KalypsoError, messageOf } from '../../base/errors.js';
import { step, type StepStatus } from '../../base/io.js';
import type { Change, Write } from '../resources/change.js';
import { repository } from '../resources/github/repository.js';
import type { Kinds } from '../resources/kinds.js';
import type { LiveResources } from '../resources/live-resources.js';
import { isSameCluster, type ManagedResource, placeOf } from '../resources/managed-resource.js';
import { isKind, ofKind, type ResourceKind } from '../resources/resource-kind.js';
import { type Kept, keptLine } from './kept.js';
import type { Report } from './report.js';

/**
 * What becomes of one resource. `theirs` has our resource's name but not its identity. `kept` is
 * ours, but holds someone else's work. `reason` is missing if another resource's reason covers it.
 */
export interface Outcome {
  readonly is: 'to-delete' | 'deleted' | 'absent' | 'theirs' | 'kept' | 'failed';
  readonly reason?: string;
  readonly error?: unknown;
  readonly found?: unknown;
  /** Whether it is kept only because it is in use. Its contents may then still be deleted. */
  readonly isInUse?: boolean;
}

export interface RemovalOptions {
  /** The kinds of container that the user has asked to delete with all that they hold. */
  readonly askedFor?: readonly ResourceKind[];
  /** Why something that stays needs a resource. See also `KEEP_UNLISTED`. */
  readonly whyInUse?: (
    resource: ManagedResource,
  ) => Promise<string | undefined> | string | undefined;
  /** Whether an environment stays whole when a teammate has worked in one part of it. */
  readonly keepsEnvironments?: boolean;
  /** What other stacks will have deleted from the same cluster by the time that this runs. */
  readonly after?: readonly ManagedResource[];
}

/** A reason that keeps a resource without listing it, because another line of the plan covers it. */
export const KEEP_UNLISTED = '';

const TITLES = { cluster: 'In the cluster', github: 'GitHub', azure: 'Azure' };
const UNPROVEN =
  'nothing proves that it is the one that this installation made, or someone has changed it';

/** Deletes what is proven ours and holds nothing of anyone else's. Every command removes through this. */
export class Removal {
  /** Only reads. */
  static async plan(
    live: LiveResources,
    resources: readonly ManagedResource[],
    options: RemovalOptions = {},
  ): Promise<Removal> {
    const unique = new Map(resources.toReversed().map((resource) => [placeOf(resource), resource]));
    const ordered = live.kinds.inDeletionOrder([...unique.values()].reverse());
    const removal = new Removal(live, ordered, options);
    await step(live.installation.io, 'others-work', "Looking for others' work", async () => {
      // Contents come before their container, so a container sees which of them stay.
      for (const resource of removal.resources)
        if (!removal.#isJudgedWithContainer(resource))
          await removal.#judge(resource, options.after);
    });
    removal.#keepRelated();
    for (const resource of removal.#having('to-delete'))
      await live.kinds.of(resource).warnBeforeDelete?.(resource, live);
    return removal;
  }

  readonly outcomes: Map<ManagedResource, Outcome>;
  readonly #kinds: Kinds;

  private constructor(
    private readonly live: LiveResources,
    readonly resources: readonly ManagedResource[],
    private readonly options: RemovalOptions,
  ) {
    this.#kinds = live.kinds;
    this.outcomes = new Map(resources.map((resource) => [resource, { is: 'to-delete' }]));
  }

  /** The deletions, without what goes along with its repository or branch. */
  get changes(): Change[] {
    return this.#having('to-delete')
      .filter((resource) => !resource.location.repository || !this.#goesWithContainer(resource))
      .map((resource) => ({
        action: 'delete',
        resource,
        description: this.#kinds.describe(resource),
      }));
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
      removed: this.deleted.map((resource) => this.#kinds.describe(resource)),
      kept: this.kept.map(keptLine),
      failed: this.#explained('failed').map(keptLine),
    };
  }

  #explained(...states: Outcome['is'][]): Kept[] {
    return this.#having(...states).flatMap((resource) => {
      const { reason: why } = this.outcomes.get(resource) ?? {};
      return why && !this.#goesWithContainer(resource)
        ? { what: this.#kinds.describe(resource), why, location: resource.location }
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
      (one) => placeOf(one) === placeOf(resource) || this.#kinds.holds(one, resource),
    );
  }

  /** Carries on past failures. Each resource is judged again just before it is deleted. */
  async run(write: Write): Promise<void> {
    const { io } = this.live.installation;
    const changes = this.changes as readonly (Change & { resource: ManagedResource })[];
    for (const kind of new Set(changes.map(({ resource }) => this.#kinds.of(resource)))) {
      const batch = changes.filter(({ resource }) => this.#kinds.of(resource) === kind);
      const tell = (status: StepStatus): void =>
        io.tell({
          type: 'step',
          id: `remove:${kind.service}`,
          title: TITLES[kind.service],
          status,
          detail: status === 'running' ? kind.noun : undefined,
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
    const kind = this.#kinds.of(resource);
    if (this.outcomes.get(resource)?.is !== 'to-delete') return;
    const blocker = this.#having('failed').find((one) => this.#blocks(one, resource));
    if (blocker)
      this.outcomes.set(resource, {
        is: 'failed',
        reason: `It waits for the ${this.#kinds.describe(blocker)}.`,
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
      (container) =>
        this.#kinds.holds(container, resource) && !this.#kinds.of(container).isEmptiedFirst,
    );
  }

  #isJudgedWithContainer(resource: ManagedResource): boolean {
    return this.resources.some(
      (one) => this.#kinds.of(one).answersFor?.(resource) && this.#kinds.holds(one, resource),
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
      const reason = options.askedFor?.some((kind) => isKind(resource, kind))
        ? undefined
        : await this.#kinds
            .of(resource)
            .othersContent?.(resource, live, [...after, ...this.#having('to-delete')]);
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

  /** If a resource stays, so do its contents, what it needs, and sometimes its whole environment. */
  #keepRelated(): void {
    for (const staying of this.#having('absent', 'theirs', 'kept', 'failed').reverse()) {
      const { is = 'kept', isInUse } = this.outcomes.get(staying) ?? {};
      const kind = this.#kinds.of(staying);
      const related = is === 'failed' ? is : 'kept';
      const keepsEnvironment =
        is !== 'absent' &&
        !isInUse &&
        staying.environment !== undefined &&
        kind.service === 'github' &&
        (this.options.keepsEnvironments ?? kind.blocksRemoval);
      for (const other of this.#having('to-delete')) {
        if (!isInUse && this.#kinds.holds(staying, other)) this.outcomes.set(other, { is });
        else if (is !== 'absent' && kind.needs?.(staying, other) && !this.#goesWithContainer(other))
          this.outcomes.set(other, {
            is: related,
            reason: `it holds the ${this.#kinds.describe(staying)}`,
          });
        else if (
          keepsEnvironment &&
          other.environment === staying.environment &&
          !this.#goesWithRepository(other)
        )
          this.outcomes.set(other, { is: related });
      }
    }
  }

  #goesWithRepository(resource: ManagedResource): boolean {
    return ofKind(this.going, repository).some((one) => this.#kinds.holds(one, resource));
  }

  #blocks(failed: ManagedResource, next: ManagedResource): boolean {
    return (
      this.#kinds.of(failed).blocksRemoval === true &&
      ((failed.environment !== undefined && failed.environment === next.environment) ||
        isSameCluster(failed.location, next.location))
    );
  }
}
