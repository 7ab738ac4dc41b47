import { ADDRESS, recordAddress } from '../../../constructs/terraform/state-addresses.js';
import { Confirmation } from '../apply/confirm.js';
import { closeRunRecord, type RunRecord, writeRunRecord } from '../apply/run-record.js';
import { commandLine } from '../../base/command-line.js';
import { refuse, type RemovalResult } from '../../base/errors.js';
import type { Installation } from '../stack/installation.js';
import { addedCrds } from '../resources/cluster/namespaces-and-crds.js';
import { syncsResource } from '../resources/cluster/scheduler.js';
import type { LiveInstallation } from '../stack/live-installation.js';
import { type ManagedResource, meaningOf, placeOf } from '../resources/managed-resource.js';
import type { State } from '../../services/terraform/state.js';
import { readLocalState } from '../../services/terraform/workspace.js';
import { section } from '../../base/words.js';
import { Removal } from './remove.js';
import { incomplete, removalResult } from './report.js';
import { Restoration } from './restore.js';
import { openForRemoval, recheckAfterPrompt, stateWithout, withDependents } from './select.js';
import { filesOnUnfinishedBranches, remedyForUnfinishedBranches } from './unfinished-branches.js';
import { schedulerLocation } from '../resources/cluster/helm-release.js';

/** Undoes the last run if it failed. Its record stays until all is undone, so that a rerun goes on. */
export async function rollBack(
  installation: Installation,
  { isConfirmed = false } = {},
): Promise<RemovalResult> {
  const { io, stack, journal, target, invocation } = installation;
  const state = await stack.idleState();
  const record = failedRun(journal.record, state);
  const live = await openForRemoval(installation, state);
  const created = createdBy(record, live);
  const staying = await filesOnUnfinishedBranches(live, created);
  const all = [
    ...(await withDependents(live, created)),
    ...(await sideEffectsOf(created, record, live)),
  ].filter((one) => !staying.includes(one));
  const removal = await Removal.plan(live, all, { keepsEnvironments: true });
  const restoration = await Restoration.plan(live, record, created);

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
  const { removed, ...report } = removal.report;
  const kept = [
    ...report.kept,
    ...staying.map((file) => `${live.kinds.describe(file)}: an earlier run made that branch`),
  ];
  const failed = [...report.failed, ...restoration.left];
  const safeguards = all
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
  if (!next.hasContentsOf(state)) await stack.pushState(next);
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

function failedRun(record: RunRecord | undefined, state: State): RunRecord {
  if (record && record.changes.length > 0 && isUntouched(record, state)) return record;
  return refuse(
    'NOTHING_TO_ROLL_BACK',
    record?.changes.length
      ? `The state has changed since the run of ${record.startedAt} failed, so later work may rest on what it made.`
      : 'There is no failed run in this folder.',
    `To remove the whole installation, run \`${commandLine('destroy')}\`.`,
  );
}

/** A killed run could not note the state's revision. If its last resources are there, someone has finished it. */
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

/** What the run created, with the identity that state has for it where it got that far. */
function createdBy({ changes, before }: RunRecord, live: LiveInstallation): ManagedResource[] {
  return changes.flatMap(({ action, status, resource }) => {
    if (action !== 'create' || !resource) return [];
    const { address } = resource;
    // A kill can come before the runner has read of Terraform's last creates.
    if (status === 'planned')
      return live.inState.filter(
        (one) => one.address === address && before.every((earlier) => earlier !== address),
      );
    const known = live.resources.find((one) => placeOf(one) === placeOf(resource));
    return known ?? (status === 'refused' ? [] : resource);
  });
}

/** Objects that exist because of the run: the scheduler's syncs for its declarations, and its charts' CRDs. */
async function sideEffectsOf(
  created: readonly ManagedResource[],
  record: RunRecord,
  live: LiveInstallation,
): Promise<ManagedResource[]> {
  const { scheduler } = live.config;
  const schedulerStays =
    record.before.includes(ADDRESS.scheduler) ||
    scheduler.install === false ||
    live.installation.target.ephemeral !== undefined;
  const declared = created.filter(
    (one) => schedulerStays && meaningOf(one).purpose === 'declaration',
  );
  const home = schedulerLocation(live);
  const syncs = await Promise.all(
    declared
      .flatMap(({ environment }) => environment ?? [])
      .map((name) => syncsResource(live, name, home)),
  );
  if (record.crdsAdded) return [...syncs, ...record.crdsAdded];

  // A killed run noted no UIDs, so a release that is proven ours must name each CRD.
  const named: string[] = [];
  for (const resource of created) {
    const kind = live.kinds.of(resource);
    const ownership = kind.crdsOf && (await live.look(resource).catch(() => undefined));
    if (ownership?.is === 'ours') named.push(...(kind.crdsOf?.(ownership.found) ?? []));
  }
  record.crdsAdded =
    named.length > 0
      ? (await addedCrds(live, record)).filter(({ name }) => named.includes(name))
      : undefined;
  return [...syncs, ...(record.crdsAdded ?? [])];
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
