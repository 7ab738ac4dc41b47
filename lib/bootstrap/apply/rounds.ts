/** The one loop of planning. Each round checks and plans anew, and says why another must follow. */
import { setTimeout as sleep } from 'node:timers/promises';
import { commandLine } from '../../base/command-line.js';
import { refuse, ReportedError } from '../../base/errors.js';
import { classify } from '../../services/failure.js';
import { isNewRevision, isTransient } from '../../services/terraform/diagnostics.js';
import type { StateEdit } from '../preflight/check.js';
import type { Installation } from '../stack/installation.js';
import { type NeedsStateEdits, type Plan, planUp } from './plan.js';

const RETRY_SECONDS = [2, 8];
/** More than the longest sequence of state edits, questions, preparations and retries. */
const MOST_ROUNDS = 40;

/** How a round ended. */
export type Outcome<T> =
  | { readonly is: 'done'; readonly result: T }
  | NeedsStateEdits
  /** Time has passed at a question, or someone has written to the state. */
  | { readonly is: 'plan-is-stale' }
  /** The writes that planning depends on are made. */
  | { readonly is: 'prepared' }
  /** What could be planned is applied, and now the rest can be. */
  | { readonly is: 'applied-in-part' }
  /** A retry plans again too, because a lost reply may hide a success. */
  | { readonly is: 'failed'; readonly error: unknown };

/** Plans and calls `act`, until that is done. `retrySeconds` are the pauses after a failure. */
export async function inRounds<T>(
  installation: Installation,
  act: (plan: Plan) => Promise<Outcome<T>>,
  retrySeconds: readonly number[] = RETRY_SECONDS,
): Promise<T> {
  const retries = new Retries(installation, retrySeconds);
  let edits: readonly StateEdit[] | undefined;
  for (let count = 0; count < MOST_ROUNDS; count++) {
    const outcome = await round(installation, edits, act);
    if (outcome.is === 'done') return outcome.result;
    if (outcome.is === 'failed') await retries.pauseOrThrow(outcome.error);
    edits = outcome.is === 'needs-state-edits' ? outcome.edits : undefined;
  }
  const message = `The plan has not settled after ${MOST_ROUNDS} rounds.`;
  return refuse('UNEXPECTED', message, `See what is left with \`${commandLine('plan')}\`.`);
}

/** A plan that is only shown. */
export function planOnly(
  installation: Installation,
  retrySeconds?: readonly number[],
): Promise<Plan> {
  return inRounds(installation, (result) => Promise.resolve({ is: 'done', result }), retrySeconds);
}

async function round<T>(
  installation: Installation,
  edits: readonly StateEdit[] | undefined,
  act: (plan: Plan) => Promise<Outcome<T>>,
): Promise<Outcome<T>> {
  try {
    const planned = await planUp(installation, edits);
    if (planned.is === 'needs-state-edits') return planned;
    return await act(planned.plan).finally(() => planned.plan.saved?.discard());
  } catch (error) {
    return { is: 'failed', error };
  }
}

class Retries {
  #used = 0;
  /** How many changes the run had completed at its last failure. */
  #doneBefore = 0;

  constructor(
    private readonly installation: Installation,
    private readonly seconds: readonly number[],
  ) {}

  async pauseOrThrow(error: unknown): Promise<void> {
    const { io, journal } = this.installation;
    // A round that got further has met a new failure, which gets retries of its own.
    if (journal.done > this.#doneBefore) this.#used = 0;
    this.#doneBefore = journal.done;
    const { problems, message } = classify(io, error);
    const mayPass =
      !(error instanceof ReportedError) &&
      problems.every((one) => isTransient(one, journal.done > 0));
    const seconds = mayPass ? this.seconds[this.#used++] : undefined;
    if (seconds === undefined) throw error;
    const cause = problems.every((one) => isNewRevision(one.message))
      ? 'Helm has upgraded the release, and Terraform has yet to record its new revision.'
      : message.replace(/\s+/g, ' ');
    io.tell({ type: 'info', message: `${cause}\nTrying again in ${seconds}s.` });
    await sleep(seconds * 1000, undefined, { signal: io.signal });
  }
}
