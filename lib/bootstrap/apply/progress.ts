import type { Io, StepStatus } from '../../base/io.js';
import type { Change } from '../resources/change.js';
import { KINDS } from '../resources/kinds.js';
import { meaningOf } from '../resources/managed-resource.js';
import type { TerraformEvent } from '../../services/terraform/events.js';
import { type Part, partOf } from '../../base/plan-text.js';

interface Row extends Part {
  /** The changes that are still to come, by address. */
  readonly open: Map<string | undefined, Change>;
  status: StepStatus;
}

/** Turns Terraform's events into one step for each part. */
export class Progress {
  readonly #rows = new Map<string, Row>();

  constructor(
    private readonly io: Io,
    changes: readonly Change[],
  ) {
    for (const change of changes) {
      const part = partOf(change);
      const row = this.#rows.get(part.id) ?? { ...part, open: new Map(), status: 'waiting' };
      this.#rows.set(part.id, row);
      row.open.set(change.address, change);
    }
    for (const row of this.#rows.values()) this.#show(row, 'waiting');
  }

  observe({ type, hook }: TerraformEvent): void {
    const address = hook?.resource.addr ?? '';
    const row = this.#rows.get(partOf({ address }).id);
    const change = row?.open.get(address);
    if (!row || !change || row.status === 'failed') return;
    const { resource, action } = change;
    if (type === 'apply_errored') return this.#show(row, 'failed');
    if (type === 'apply_start' && resource) {
      const { noun, isCounted = false } = KINDS.of(resource);
      // Files and markers start all at once and wait their turn, so their names would mislead.
      const isQueued = isCounted || meaningOf(resource).purpose === 'marker';
      this.#show(row, 'running', isQueued ? 'starter files' : `${noun} ${resource.name}`);
    }
    if (type !== 'apply_complete' || (hook?.action === 'delete' && action !== 'delete')) return;
    row.open.delete(address);
    if (row.open.size === 0) this.#show(row, 'done');
  }

  /** Ends the steps that are still running. After a failure, those that never began stay waiting. */
  end(succeeded: boolean): void {
    for (const row of this.#rows.values()) {
      if (succeeded && row.status !== 'done') this.#show(row, 'done');
      else if (row.status === 'running') this.#show(row, 'stopped');
    }
  }

  #show(row: Row, status: StepStatus, detail?: string): void {
    row.status = status;
    this.io.tell({ type: 'step', id: row.id, title: row.title, status, detail });
  }
}
