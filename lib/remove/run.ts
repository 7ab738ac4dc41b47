import { runDirect } from '../apply/apply.js';
import type { Question } from '../apply/confirm.js';
import { KalypsoError, type RemovalResult } from '../errors.js';
import { reportFailure } from '../failure.js';
import type { DirectChange } from '../resources/change.js';
import type { LiveInstallation } from '../resources/live-installation.js';
import type { State } from '../terraform/state.js';
import { section } from '../words.js';
import type { Removal } from './remove.js';
import { removalResult } from './report.js';
import { recheckAfterPrompt } from './select.js';

interface RemovalRun extends Omit<Question, 'text'> {
  readonly live: LiveInstallation;
  readonly removal: Removal;
  /** Made before anything is deleted. */
  readonly relinks?: readonly DirectChange[];
  /** What stays without being judged, as by the user's own choice, each with the reason. */
  readonly alsoKept: readonly string[];
  /** The command that finishes the job after a failure. */
  readonly command: string;
  /** The state to save, given whether every deletion succeeded. */
  stateAfter(isDone: boolean): State;
  /** The last step, once everything else has succeeded. */
  finish?(): void;
}

/** Confirms, records and carries out the plan of `destroy` or `env remove`. */
export async function runRemoval(run: RemovalRun): Promise<RemovalResult> {
  const { live, removal, relinks = [], alsoKept } = run;
  const { io, confirmation, journal } = live.installation;
  const lines = (changes: readonly { description: string }[]): string[] =>
    changes.map(({ description }) => description);
  const text = [
    ...section('To change:', lines(relinks)),
    ...section('To remove:', lines(removal.changes)),
    ...section('To keep:', [...removal.report.kept, ...alsoKept]),
    ...section('Cannot be looked into, so it stays:', removal.report.failed),
  ].join('\n');
  const stateEdit = {
    action: 'forget',
    description: 'what is removed or kept leaves the state',
  } as const;
  const wasAsked = await confirmation.obtain([...relinks, ...removal.changes, stateEdit], {
    ...run,
    text: text || 'Only the state changes.',
  });
  if (wasAsked) await recheckAfterPrompt(live);

  journal.begin(live);
  try {
    await runDirect(live.installation, relinks, 'before-apply');
    await removal.run(journal.write);
    const isDone = removal.report.failed.length === 0;
    if (isDone) run.finish?.();
    const state = run.stateAfter(isDone);
    if (state !== live.state) await journal.editState([stateEdit], state);
    await (isDone ? journal.succeed() : journal.fail());
  } catch (error) {
    await journal.fail();
    throw new KalypsoError(reportFailure(io, error).problems, { details: {} });
  }
  const { report } = removal;
  return removalResult(
    io,
    { ...report, kept: [...report.kept, ...alsoKept] },
    removal.remedies,
    run.command,
  );
}
