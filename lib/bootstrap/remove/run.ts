/** Confirms, records and carries out the removal of one stack. */
import type { RemovalResult } from '../../base/errors.js';
import { section } from '../../base/words.js';
import { reportFailure } from '../../services/failure.js';
import type { State } from '../../services/terraform/state.js';
import { runDirect } from '../journal/run-direct.js';
import type { Question } from '../journal/confirm.js';
import type { Change, DirectChange } from '../resources/change.js';
import type { ManagedResource } from '../resources/managed-resource.js';
import type { LiveInstallation } from '../stack/live-installation.js';
import { type Kept, type KeptLines, splitKept } from './kept.js';
import type { Removal } from './remove.js';
import { incomplete, removalResult } from './report.js';
import { recheckAfterPrompt } from './open.js';

/** The removal of one stack, planned and not yet confirmed. */
export interface RemovalRun {
  readonly live: LiveInstallation;
  readonly removal: Removal;
  /** Changes to the promotion chain, which are made before anything is deleted. */
  readonly relinks?: readonly DirectChange[];
  /** What stays without being judged, as by the user's own choice, each with the reason. */
  readonly alsoKept: readonly Kept[];
  /** The state to save, given whether every deletion succeeded. */
  stateAfter(isDone: boolean): State;
  /**
   * Edits the configuration file, once the state is saved. Until then the file must list what is
   * being removed, so that the same command finds it again after a failure.
   */
  finish?(): void;
}

export type RemovalQuestion = Omit<Question, 'text'>;

const STATE_EDIT: Change = {
  action: 'forget',
  description: 'what is removed or kept leaves the state',
};

export async function runRemoval(
  run: RemovalRun,
  question: RemovalQuestion,
): Promise<RemovalResult> {
  const { live, removal } = run;
  const left = (deleted: readonly ManagedResource[]): KeptLines =>
    splitKept(live.kinds, keptBy(run), deleted);
  const text = describeRun(run, left(removal.going));
  const wasAsked = await live.installation.confirmation.obtain(changesOf(run), {
    ...question,
    text,
  });
  if (wasAsked) await recheckAfterPrompt(live);
  const result = await carryOut(run);
  // Only at the end is it known which containers have gone.
  return withKept(result, left(removal.deleted));
}

export function changesOf({ relinks = [], removal }: RemovalRun): Change[] {
  return [...relinks, ...removal.changes, STATE_EDIT];
}

export function keptBy({ removal, alsoKept }: RemovalRun): Kept[] {
  return [...removal.kept, ...alsoKept];
}

export function describeRun(
  { relinks = [], removal }: RemovalRun,
  { kept, removed }: KeptLines,
): string {
  const lines = (changes: readonly Change[]): string[] => changes.map((one) => one.description);
  const text = [
    ...section('To change:', lines(relinks)),
    ...section('To remove:', [...lines(removal.changes), ...removed]),
    ...section('To keep:', kept),
    ...section('Cannot be looked into, so it stays:', removal.report.failed),
  ].join('\n');
  return text || 'Only the state changes.';
}

export function withKept(result: RemovalResult, { kept, removed }: KeptLines): RemovalResult {
  return { ...result, kept, removed: [...result.removed, ...removed] };
}

/** Makes the changes of a run that has been confirmed. */
export async function carryOut(run: RemovalRun): Promise<RemovalResult> {
  const { live, removal, relinks = [] } = run;
  const { io, journal } = live.installation;
  journal.begin(live);
  try {
    await runDirect(live.installation, relinks, 'before-apply');
    await removal.run(journal.write);
    const isDone = removal.report.failed.length === 0;
    const state = run.stateAfter(isDone);
    if (state !== live.state) await journal.editState([STATE_EDIT], state);
    if (isDone) run.finish?.();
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
