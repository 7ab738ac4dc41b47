import { ADDRESS, recordAddress } from '../../../constructs/terraform/state-addresses.js';
import { Confirmation } from '../journal/confirm.js';
import { closeRunRecord, type RunRecord, writeRunRecord } from '../journal/run-record.js';
import { refuse, type RemovalResult } from '../../base/errors.js';
import type { Installation } from '../stack/installation.js';
import type { LiveInstallation } from '../stack/live-installation.js';
import { type ManagedResource, meaningOf } from '../resources/managed-resource.js';
import type { State } from '../../services/terraform/state.js';
import { readLocalState } from '../../services/terraform/workspace.js';
import { section } from '../../base/words.js';
import { Removal } from './remove.js';
import { incomplete, removalResult } from './report.js';
import { Restoration } from './restore.js';
import { stateWithout, withDependents } from './dependents.js';
import { openForRemoval, recheckAfterPrompt } from './open.js';
import {
  createdBy,
  filesOnUnfinishedBranches,
  remedyForUnfinishedBranches,
  sideEffectsOf,
} from './created-by-run.js';

interface RollbackPlan {
  readonly live: LiveInstallation;
  readonly record: RunRecord;
  readonly restoration: Restoration;
  readonly removal: Removal;
  /** The run's files that must stay, because an earlier failed run made their branches. */
  readonly staying: readonly ManagedResource[];
}

/** Undoes the last run if it failed. Its record stays until all is undone, so that a rerun goes on. */
export async function rollBack(
  installation: Installation,
  { isConfirmed = false } = {},
): Promise<RemovalResult> {
  const { io, invocation } = installation;
  const plan = await planRollback(installation);
  const { live, restoration, removal } = plan;
  const lines = ({ changes }: Removal | Restoration): string[] =>
    changes.map(({ description }) => description);
  const text = [
    ...section('To restore:', lines(restoration)),
    ...section('To remove:', lines(removal)),
  ].join('\n');
  const confirmation = new Confirmation(
    { ...invocation, options: { yes: isConfirmed || invocation.options.yes } },
    () => false,
  );
  const wasAsked = await confirmation.obtain([...restoration.changes, ...removal.changes], {
    text,
    question: 'Roll the last run back?',
  });
  if (wasAsked) await recheckAfterPrompt(live);

  // A rollback keeps the failed run's record, so no journal notes its writes.
  io.writes.note();
  await restoration.run();
  await removal.run((change, work) => (confirmation.require(change), work()));
  return conclude(plan);
}

async function planRollback(installation: Installation): Promise<RollbackPlan> {
  const state = await installation.stack.idleState();
  const record = failedRun(installation, state);
  const live = await openForRemoval(installation, state);
  const created = createdBy(record, live);
  const staying = await filesOnUnfinishedBranches(live, created);
  const all = [
    ...(await withDependents(live, created)),
    ...(await sideEffectsOf(created, record, live)),
  ].filter((one) => !staying.includes(one));
  const removal = await Removal.plan(live, all, { keepsEnvironments: true });
  const restoration = await Restoration.plan(live, record, created);
  return { live, record, restoration, removal, staying };
}

/** Saves the state and the record as the rollback has left things, and reports what is left. */
async function conclude(plan: RollbackPlan): Promise<RemovalResult> {
  const { live, record, restoration, removal, staying } = plan;
  const { io, stack, target } = live.installation;
  const { removed, ...report } = removal.report;
  const kept = [
    ...report.kept,
    ...staying.map((file) => `${live.kinds.describe(file)}: an earlier run made that branch`),
  ];
  const failed = [...report.failed, ...restoration.left];
  const safeguards = removal.resources
    .filter((one) => live.kinds.of(one).isSafeguard)
    .map((one) => `${live.kinds.describe(one)}: `);
  const left = [
    ...kept.filter((line) => !safeguards.some((one) => line.startsWith(one))),
    ...failed,
  ];
  const next = stateAfter(
    live,
    record,
    removal,
    left.length === 0 ? undefined : restoration.asBefore,
  );
  if (!next.hasContentsOf(live.state)) await stack.pushState(next);
  if (left.length === 0) closeRunRecord(target.files, record, record.earlier);
  else writeRunRecord(target.files, { ...record, stateRevision: (await stack.state()).revision });
  const problem = incomplete(
    left,
    removal.remedies,
    io.commands.onStack('rollback'),
    'This is not as it was before the run:',
  );
  const remedy =
    left.length === staying.length ? remedyForUnfinishedBranches(live, staying) : problem.remedy;
  return removalResult(
    io,
    { restored: restoration.restored, removed, kept, failed },
    left.length > 0 ? { ...problem, remedy } : undefined,
  );
}

function failedRun({ io, journal, target }: Installation, state: State): RunRecord {
  const { record } = journal;
  if (record && record.changes.length > 0 && isUntouched(record, state)) return record;
  return refuse(
    'NOTHING_TO_ROLL_BACK',
    record?.changes.length
      ? `The state has changed since the run of ${record.startedAt} failed, so later work may rest on what it made.`
      : 'There is no failed run in this folder.',
    `To remove ${target.selector.member ?? 'the whole installation'}, run \`${io.commands.onStack('destroy')}\`.`,
  );
}

/**
 * Whether nobody has applied since the run failed. A killed run could not note the state's revision,
 * so it counts as finished by someone else once the resources that it would make last are in state.
 */
function isUntouched({ stateRevision, changes }: RunRecord, state: State): boolean {
  if (stateRevision !== undefined) return stateRevision === state.revision;
  const creates = changes.flatMap(({ action, resource }) =>
    action === 'create' ? (resource?.address ?? []) : [],
  );
  const last = creates.filter(
    (address) => address === ADDRESS.scheduler || meaningOf({ address }).purpose === 'marker',
  );
  const signs = last.length > 0 ? last : creates;
  return signs.length === 0 || !signs.every((address) => state.has(address));
}

/**
 * Drops what is gone, and takes entries back from the state before the run: those of the resources
 * in `asBefore`, or all of them after a complete rollback.
 */
function stateAfter(
  live: LiveInstallation,
  record: RunRecord,
  removal: Removal,
  asBefore?: readonly ManagedResource[],
): State {
  const earlier = readLocalState(live.installation.target.files.stateBeforeRun);
  const rest = stateWithout(
    live,
    (one) => removal.shouldLeaveState(one),
    ({ address }) => !record.before.includes(address),
  );
  const addresses = (asBefore ?? earlier.addresses).flatMap(({ address }) =>
    address ? [address, recordAddress(address)] : [],
  );
  return rest.withFrom(earlier, addresses);
}
