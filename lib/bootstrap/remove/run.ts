import { runDirect } from '../apply/apply.js';
import type { Question } from '../apply/confirm.js';
import { EXIT, type RemovalResult } from '../../base/errors.js';
import { reportFailure } from '../../services/failure.js';
import type { Change, DirectChange } from '../resources/change.js';
import type { LiveInstallation } from '../stack/live-installation.js';
import { holds } from '../resources/kinds.js';
import type { ClusterLocation, ManagedResource } from '../resources/managed-resource.js';
import type { State } from '../../services/terraform/state.js';
import { section } from '../../base/words.js';
import { type Kept, splitKept } from './kept.js';
import type { Removal } from './remove.js';
import { combined, incomplete, removalResult } from './report.js';
import { recheckAfterPrompt } from './select.js';

/** The removal of one stack, planned and not yet confirmed. */
export interface RemovalRun {
  readonly live: LiveInstallation;
  readonly removal: Removal;
  /** Made before anything is deleted. */
  readonly relinks?: readonly DirectChange[];
  /** What stays without being judged, as by the user's own choice, each with the reason. */
  readonly alsoKept: readonly Kept[];
  /** For a member on the control plane's cluster, that cluster as the control plane names it. */
  readonly sharedCluster?: ClusterLocation;
  /** The command that finishes the job after a failure. */
  readonly command: string;
  /** The state to save, given whether every deletion succeeded. */
  stateAfter(isDone: boolean): State;
  /** The last step, once everything else has succeeded. */
  finish?(): void;
}

const STATE_EDIT: Change = {
  action: 'forget',
  description: 'what is removed or kept leaves the state',
};

/** In the installation's record, so that its rollback does not claim to have restored the member. */
function memberRemoved(name: string): Change {
  return { action: 'delete', description: `remove the member ${name}`, irreversible: true };
}

function changesOf({ relinks = [], removal }: RemovalRun): Change[] {
  return [...relinks, ...removal.changes, STATE_EDIT];
}

/** What a run leaves, given what the whole command deletes. */
function leftBy(
  { removal, alsoKept, sharedCluster: cluster }: RemovalRun,
  deleted: readonly ManagedResource[],
): ReturnType<typeof splitKept> {
  const located = [...removal.kept, ...alsoKept].map((one) =>
    cluster && one.location.cluster ? { ...one, location: { cluster } } : one,
  );
  return splitKept(located, deleted);
}

function describeRun(run: RemovalRun, going: readonly ManagedResource[]): string {
  const { relinks = [], removal } = run;
  const lines = (changes: readonly Change[]): string[] => changes.map((one) => one.description);
  const { kept, removed } = leftBy(run, going);
  const text = [
    ...section('To change:', lines(relinks)),
    ...section('To remove:', [...lines(removal.changes), ...removed]),
    ...section('To keep:', kept),
    ...section('Cannot be looked into, so it stays:', removal.report.failed),
  ].join('\n');
  return text || 'Only the state changes.';
}

/**
 * Confirms, records and carries out a removal. Those of `members`, by name, are part of the same
 * plan and come first. A failure among them stops the rest, which may have counted on it.
 */
export async function runRemoval(
  run: RemovalRun & Omit<Question, 'text'>,
  members: ReadonlyMap<string, RemovalRun> = new Map(),
): Promise<RemovalResult> {
  const all = [...members.values(), run];
  const changes = [...all.flatMap(changesOf), ...[...members.keys()].map(memberRemoved)];
  const parts = [...members].flatMap(([name, one]) =>
    section(`Member ${name}:`, describeRun(one, run.removal.going).split('\n')),
  );
  const wasAsked = await run.live.installation.confirmation.obtain(changes, {
    ...run,
    text: [...parts, describeRun(run, run.removal.going)].join('\n'),
  });
  for (const one of members.values()) one.live.installation.confirmation.accept(changesOf(one));
  if (wasAsked) for (const { live } of all) await recheckAfterPrompt(live);

  const results = new Map<string | undefined, RemovalResult>();
  const { journal } = run.live.installation;
  // Only at the end is it known which containers have gone.
  const withLeft = (): RemovalResult => {
    for (const [name, result] of results) {
      const { kept, removed } = leftBy(members.get(name ?? '') ?? run, run.removal.deleted);
      results.set(name, { ...result, kept, removed: [...result.removed, ...removed] });
    }
    return combined(results);
  };
  for (const [name, one] of members) {
    const result = await carryOut(one);
    results.set(name, result);
    if (result.exitCode !== EXIT.done) return withLeft();
    journal.begin(run.live);
    await journal.write(memberRemoved(name), () => Promise.resolve());
  }
  results.set(undefined, await carryOut(run));
  for (const one of members.values()) await forgetWithCluster(one, run.removal.deleted);
  return withLeft();
}

/** What a member's state still has is gone once its cluster is. */
async function forgetWithCluster(
  { live, sharedCluster: cluster }: RemovalRun,
  deleted: readonly ManagedResource[],
): Promise<void> {
  const inside = { kind: '', name: '', location: { cluster }, identity: {} };
  if (!deleted.some((container) => holds(container, inside))) return;
  const { stack } = live.installation;
  const state = await stack.state();
  if (!state.isEmpty)
    await stack.pushState(state.without(state.addresses.map(({ address }) => address)));
}

async function carryOut(run: RemovalRun): Promise<RemovalResult> {
  const { live, removal, relinks = [] } = run;
  const { io, journal } = live.installation;
  journal.begin(live);
  try {
    await runDirect(live.installation, relinks, 'before-apply');
    await removal.run(journal.write);
    const isDone = removal.report.failed.length === 0;
    if (isDone) run.finish?.();
    const state = run.stateAfter(isDone);
    if (state !== live.state) await journal.editState([STATE_EDIT], state);
    await (isDone ? journal.succeed() : journal.fail());
  } catch (error) {
    await journal.fail();
    throw reportFailure(io, error);
  }
  const { report } = removal;
  return removalResult(
    io,
    report,
    report.failed.length > 0
      ? incomplete(report.failed, removal.remedies, io.commands.again)
      : undefined,
  );
}
