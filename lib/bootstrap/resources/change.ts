import type { Settings } from '../../config/load.js';
import type { PlannedChange } from '../../base/io.js';
import type { ManagedResource } from './managed-resource.js';

/** One write, by Terraform or by the runner. It is confirmed and recorded before it is made. */
export interface Change extends PlannedChange {
  /** Missing for a write that leaves nothing to find again, such as a setting or a state edit. */
  readonly resource?: ManagedResource;
  /** The value that it replaces, as the resource's kind gives it. Never a secret. */
  readonly before?: string;
  /** Whether a rollback must report it as left, although it has no resource. */
  readonly irreversible?: boolean;
  /** The syncs, reports, reviewers and protections that it takes away, in words. */
  readonly switchesOff?: readonly string[];
}

/** A write that Terraform cannot make. */
export interface DirectChange extends Change {
  /**
   * `before-plan` makes Terraform's plan stale, so it is planned again. `cluster-exists` is made
   * while Terraform applies, as soon as it has created the cluster.
   */
  readonly when: 'before-plan' | 'before-apply' | 'cluster-exists' | 'after-apply';
  /** Whether an unattended run needs `--yes` for it. */
  readonly needsYes?: boolean;
  /** Makes the write. It may return settings that describe the result. */
  run(): Promise<Settings | undefined> | Promise<void>;
}

/** What the record of a run says of resources. */
export interface RecordedRun {
  readonly mark?: string;
  readonly changes: readonly (Pick<Change, 'action' | 'resource'> & {
    readonly status: 'planned' | 'begun' | 'done' | 'refused';
  })[];
  readonly earlier: readonly ManagedResource[];
  readonly crdsBefore?: readonly string[];
}

/** Records a change, and then makes it. */
export type Write = <T>(change: Change, work: () => Promise<T>) => Promise<T>;

export function isDeletion({ action }: Pick<PlannedChange, 'action'>): boolean {
  return action === 'delete' || action === 'replace';
}

/** Switching off needs the same consent as deleting. */
export function takesAway(change: Change): boolean {
  return isDeletion(change) || (change.switchesOff ?? []).length > 0;
}

export function isDestructive(change: PlannedChange): boolean {
  return isDeletion(change) || change.action === 'update';
}

/** One of the runner's own writes, beginning with a verb. With a `detail`, its description has none. */
export function inWords({ action, description, detail }: DirectChange): string {
  return detail ? `${action} ${description}: ${detail}` : description;
}
