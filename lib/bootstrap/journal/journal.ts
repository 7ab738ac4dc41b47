import { randomUUID } from 'node:crypto';
import { rmSync, writeFileSync } from 'node:fs';
import { statusOf } from '../../services/http.js';
import { commandLine } from '../../base/command-line.js';
import { prepareWorkingFiles, type WorkingFiles } from '../../config/working-files.js';
import type { Stack } from '../stack/stack.js';
import { type Change, isDestructive, type Write } from '../resources/change.js';
import { addedCrds } from '../resources/cluster/namespaces-and-crds.js';
import { type ManagedResource, meaningOf, placeOf } from '../resources/managed-resource.js';
import { refusalStatus } from '../../services/terraform/diagnostics.js';
import type { TerraformEvent } from '../../services/terraform/events.js';
import type { State } from '../../services/terraform/state.js';
import { counted } from '../../base/words.js';
import type { Confirmation } from './confirm.js';
import {
  closeRunRecord,
  type JournalEntry,
  readRunRecord,
  type RunRecord,
  writeRunRecord,
} from './run-record.js';
import { LiveResources, type ResourceOwner } from '../resources/live-resources.js';
import type { Kinds } from '../resources/kinds.js';

/** The part of `Installation` that its journal uses. */
interface JournalOwner extends ResourceOwner {
  readonly target: ResourceOwner['target'] & { readonly files: WorkingFiles };
  readonly stack: Stack;
  readonly confirmation: Confirmation;
}

/** Puts each write on disk before it is made, with the value it replaces, so that a kill loses nothing. */
export class Journal {
  #own?: RunRecord;
  #stateBefore?: State;
  #newMark: string = randomUUID();

  constructor(private readonly installation: JournalOwner) {}

  get hasBegun(): boolean {
    return this.#own !== undefined;
  }

  /** This run's record. Before its first write, the record of the last run, if that run failed. */
  get record(): RunRecord | undefined {
    return this.#own ?? readRunRecord(this.installation.target.files);
  }

  /** How many different changes this run has completed. */
  get done(): number {
    const done = (this.#own?.changes ?? []).filter(({ status }) => status === 'done');
    return new Set(done.map(({ description }) => description)).size;
  }

  /** What this run is known to have created, with starter files counted. */
  get created(): string[] {
    const made = (this.#own?.changes ?? []).filter(
      ({ action, status, resource }) =>
        action === 'create' &&
        status === 'done' &&
        resource &&
        meaningOf(resource).purpose !== 'marker',
    );
    const { kinds } = this.installation.target;
    const named = made.filter(({ resource }) => resource && !kinds.of(resource).isCounted);
    const files = made.length - named.length;
    return [
      ...named.flatMap(({ resource }) => (resource ? kinds.describe(resource) : [])),
      ...(files > 0 ? [counted(files, 'starter file')] : []),
    ];
  }

  /** Whether an address was in state when this run began. */
  wasInState(address: string, state: State): boolean {
    return this.#own ? this.#own.before.includes(address) : state.has(address);
  }

  markFor(state: State): string {
    return state.mark ?? this.record?.mark ?? this.#newMark;
  }

  inheritMark(mark: string | undefined): void {
    this.#newMark = mark ?? this.#newMark;
  }

  hasSent(resource: ManagedResource): boolean {
    return (this.#own?.changes ?? []).some(
      (one) =>
        one.status === 'begun' && one.resource && placeOf(one.resource) === placeOf(resource),
    );
  }

  /** Starts this run's record in place of the last one. `live` has the state before any edit. */
  begin(live: LiveResources): void {
    if (this.#own) return;
    const { files } = this.installation.target;
    const { state, untracked: earlier, marks } = live;
    this.installation.io.writes.note();
    prepareWorkingFiles(files);
    rmSync(files.stateBeforeRun, { force: true });
    this.#stateBefore = state;
    this.#own = {
      version: 2,
      startedAt: new Date().toISOString(),
      mark: marks[0],
      before: state.addresses.map(({ address }) => address),
      changes: [],
      earlier: [...earlier],
      stateRevision: state.revision,
    };
    this.#save();
  }

  /** Makes one of the runner's own writes. */
  readonly write: Write = async (change, work) => {
    const [entry] = this.#add([change], 'begun') as [JournalEntry];
    try {
      const result = await work();
      entry.status = 'done';
      return result;
    } catch (error) {
      if (provesNoChange(this.installation.target.kinds, entry, statusOf(error)))
        entry.status = 'refused';
      throw error;
    } finally {
      this.#save();
    }
  };

  /** Saves a state that has these edits. */
  async editState(edits: readonly Change[], state: State): Promise<void> {
    const { stack } = this.installation;
    this.#add(edits, 'begun');
    await stack.pushState(state);
    if (this.#own) this.#own.stateRevision = (await stack.state()).revision;
    this.#save();
  }

  /** Records what Terraform is about to apply, and returns the listener that follows it. */
  expect(
    changes: readonly Change[],
    crds: readonly string[] | undefined,
  ): (event: TerraformEvent) => void {
    const own = this.#own;
    if (!own || changes.length === 0) return () => undefined;
    const { kinds } = this.installation.target;
    own.stateRevision = undefined;
    const addsCrds = ({ action, resource }: Change): boolean =>
      action === 'create' && resource !== undefined && kinds.of(resource).crdsOf !== undefined;
    if (changes.some(addsCrds)) own.crdsBefore ??= crds && [...crds];
    const entries = this.#add(changes, 'planned');
    const byAddress = new Map(changes.map(({ address }, index) => [address, entries[index]]));
    return ({ type, hook, diagnostic }) => {
      const entry = byAddress.get(hook?.resource.addr ?? diagnostic?.address);
      if (!entry) return;
      const isRefused = diagnostic && provesNoChange(kinds, entry, refusalStatus(diagnostic));
      const status =
        type === 'apply_start'
          ? 'begun'
          : type === 'apply_complete'
            ? 'done'
            : isRefused && 'refused';
      if (!status) return;
      entry.status = status;
      this.#save();
    };
  }

  /** After a failure, notes the state's revision, so that a rollback can tell if anyone has applied since. */
  async fail(): Promise<void> {
    const own = this.#own;
    const state = own && (await this.installation.stack.state().catch(() => undefined));
    if (!own || !state) return;
    own.stateRevision = state.revision;
    const live = new LiveResources(this.installation, state, own);
    own.crdsAdded = await addedCrds(live, own).catch(() => undefined);
    this.#save();
  }

  /**
   * Closes the record. It keeps the clusters and repositories that a failed run made and the state
   * lacks, because they cost money or hold data.
   */
  async succeed(): Promise<void> {
    const { installation, record } = this;
    if (!record) return;
    const live = new LiveResources(installation, await installation.stack.state(), record);
    const untracked: ManagedResource[] = [];
    for (const resource of live.untracked) {
      const { removedBy = '', purpose = '' } = meaningOf(resource);
      if (!['infrastructure', 'repository'].includes(purpose)) continue;
      const ownership = await live.look(resource).catch(() => undefined);
      if (ownership && ownership.is !== 'ours') continue;
      untracked.push(resource);
      installation.warnOnce({
        code: 'UNTRACKED_RESOURCE',
        message: `A failed run ${ownership ? 'made' : 'may have made'} the ${live.kinds.describe(resource)}, which is not in state.`,
        remedy: `Delete it yourself, or with the rest in \`${commandLine(removedBy)}\`.`,
      });
    }
    closeRunRecord(installation.target.files, record, untracked);
  }

  #add(changes: readonly Change[], status: JournalEntry['status']): JournalEntry[] {
    const own = this.#own;
    if (!own) throw new Error('A write was attempted before the journal had begun.');
    for (const change of changes) this.installation.confirmation.require(change);
    // A rollback needs the earlier state. Only the user may read the copy, as it holds secrets.
    if (this.#stateBefore && changes.some((one) => isDestructive(one) || one.action === 'forget')) {
      const { stateBeforeRun } = this.installation.target.files;
      writeFileSync(stateBeforeRun, JSON.stringify(this.#stateBefore.file), { mode: 0o600 });
      this.#stateBefore = undefined;
    }
    const entries = changes.map(
      ({ action, description, resource, before, irreversible }): JournalEntry => ({
        action,
        description,
        resource,
        before,
        irreversible,
        status,
      }),
    );
    own.changes.push(...entries);
    this.#save();
    return entries;
  }

  #save(): void {
    if (this.#own) writeRunRecord(this.installation.target.files, this.#own);
  }
}

/** Whether a failure with this HTTP status proves that nothing was changed. */
function provesNoChange(kinds: Kinds, { action, resource }: JournalEntry, status = 0): boolean {
  if (status < 400 || status >= 500) return false;
  // The delete of a replacement has happened, whatever the service says to the create.
  if (action === 'replace') return false;
  // The client repeats a delete after a lost reply. It gets these statuses if the first one worked.
  if (action === 'delete' && [404, 409, 422].includes(status)) return false;
  if (!resource) return true;
  // A container or a release takes several requests, and only one of them was refused.
  const { service, isCreatedInSteps } = kinds.of(resource);
  if (action !== 'create') return service !== 'cluster';
  return service === 'github' && !isCreatedInSteps;
}
