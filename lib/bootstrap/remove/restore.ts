import type { RunRecord } from '../journal/run-record.js';
import { messageOf } from '../../base/errors.js';
import { type Change, isDestructive } from '../resources/change.js';
import type { LiveResources } from '../resources/live-resources.js';
import { type ManagedResource, placeOf } from '../resources/managed-resource.js';

/** One resource that a run overwrote or deleted. */
interface Loss {
  readonly resource: ManagedResource;
  readonly wasDeleted: boolean;
  readonly before?: string;
}

/** A loss whose earlier value is known, so that it can be put back. */
type Restorable = Loss & { readonly before: string };

type Verdict =
  { readonly left: string } | { readonly found: unknown; readonly before: string } | 'as-before';

/** Puts back what a failed run overwrote or deleted, unless someone has changed it since. */
export class Restoration {
  /** Only reads. `created` are the run's own resources, which a rollback deletes instead. */
  static async plan(
    live: LiveResources,
    record: RunRecord,
    created: readonly ManagedResource[],
  ): Promise<Restoration> {
    const made = record.changes.filter(({ status }) => status === 'begun' || status === 'done');
    const restoration = new Restoration(live);
    restoration.left.push(
      ...made
        .filter((one) => one.irreversible)
        .map((one) => `${one.description}: this cannot be undone`),
    );
    const losses = new Map<string, Loss>();
    for (const { resource, action, before } of made.filter(isDestructive)) {
      if (
        !resource ||
        live.kinds.of(resource).isRegenerated ||
        created.some((one) => placeOf(one) === placeOf(resource))
      )
        continue;
      // After several writes, the first knows the value to go back to.
      const first = losses.get(placeOf(resource)) ?? { before };
      losses.set(placeOf(resource), {
        resource,
        wasDeleted: action === 'delete',
        before: first.before,
      });
    }
    for (const loss of [...losses.values()].reverse()) {
      const verdict = await restoration.#judge(loss);
      if (verdict === 'as-before') restoration.asBefore.push(loss.resource);
      else if ('found' in verdict) restoration.#losses.push({ ...loss, before: verdict.before });
      else restoration.left.push(`${live.kinds.describe(loss.resource)}: ${verdict.left}`);
    }
    return restoration;
  }

  readonly restored: string[] = [];
  /** The resources that are as they were, so that state can have them as it did. */
  readonly asBefore: ManagedResource[] = [];
  readonly left: string[] = [];
  readonly #losses: Restorable[] = [];

  private constructor(private readonly live: LiveResources) {}

  get changes(): Change[] {
    return this.#losses.map(({ resource, wasDeleted }) => ({
      action: wasDeleted ? 'create' : 'update',
      resource,
      description: this.live.kinds.describe(resource),
    }));
  }

  async run(): Promise<void> {
    for (const loss of this.#losses) {
      const { resource, before } = loss;
      let verdict = await this.#judge(loss);
      if (verdict !== 'as-before' && 'found' in verdict) {
        const write = this.live.kinds
          .of(resource)
          .write?.(resource, before, this.live, verdict.found);
        const error = await write?.catch((cause: unknown) => cause);
        const isBack = (await this.#judge(loss)) === 'as-before';
        verdict = isBack
          ? 'as-before'
          : { left: error instanceof Error ? messageOf(error) : 'it did not come back' };
      }
      if (verdict !== 'as-before' && 'left' in verdict)
        this.left.push(`${this.live.kinds.describe(resource)}: ${verdict.left}`);
      else {
        this.restored.push(this.live.kinds.describe(resource));
        this.asBefore.push(resource);
      }
    }
  }

  async #judge({ resource, wasDeleted, before }: Loss): Promise<Verdict> {
    const { live } = this;
    const kind = this.live.kinds.of(resource);
    const { repository } = resource.location;
    try {
      if (repository && (await live.lookAtRepository(repository)).is !== 'ours')
        return { left: 'its repository is gone' };
      const found = await kind.find(resource, live);
      if (!kind.write || before === undefined) {
        // A release that is still recorded may have lost some of its objects.
        if (wasDeleted && kind.service !== 'cluster' && (await live.look(resource)).is === 'ours')
          return 'as-before';
        return {
          left: `the run ${wasDeleted ? 'deleted' : 'changed'} it, and only \`up\` with the earlier settings can bring it back`,
        };
      }
      const now = found === undefined ? undefined : kind.contentOf?.(found);
      if (now === before) return 'as-before';
      // A record of version 1 does not have the value that was written.
      const written = wasDeleted ? undefined : (resource.identity.value ?? now);
      return now === written ? { found, before } : { left: 'someone has changed it since' };
    } catch (error) {
      live.installation.io.signal.throwIfAborted();
      return { left: messageOf(error) };
    }
  }
}
