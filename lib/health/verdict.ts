import type { Warning } from '../base/io.js';
import { isHidden } from '../services/http.js';
import type { Condition, KubeObject } from '../services/kubernetes/client.js';

export interface Verdict {
  /**
   * `waiting` has nothing to show yet and is no fault. `pending` is not where it should be, but
   * nothing has failed. `failed` may heal when a controller retries, and `stopped` will not.
   */
  readonly state: 'ok' | 'waiting' | 'pending' | 'failed' | 'stopped';
  readonly message: string;
  readonly remedy?: string;
  /** When a pending or failed state began, in milliseconds, where that is known. */
  readonly since?: number;
  /** The pull request, commit or run that it is about. */
  readonly url?: string;
  /** Set where a read was refused, so that the true state is not known. */
  readonly refusal?: Error;
}

/** How long Flux or the scheduler may take over one step. The gate waits as long for a stamp. */
export const CONTROLLER_MINUTES = 5;

/** Something that stops promotion, with the way to mend it. */
export type Obstacle = Required<Pick<Verdict, 'message' | 'remedy'>>;

export function isFault({ state }: Verdict): boolean {
  return state !== 'ok' && state !== 'waiting';
}

/** Whether a verdict has been pending for too long. Without a start time, it counts as late. */
export function isLate({ since }: Pick<Verdict, 'since'>): boolean {
  return since === undefined || Date.now() - since > CONTROLLER_MINUTES * 60_000;
}

/** The verdict with its message, but as `waiting` and without a remedy. */
export function inProgress<T extends Verdict>(verdict: T): T {
  return { ...verdict, state: 'waiting', remedy: undefined };
}

export function ok(message: string): Verdict {
  return { state: 'ok', message };
}

const GET_THE_RIGHT = 'Use credentials that may read it.';

type Unread = Verdict & { readonly refusal: Error };

/** The verdict for a step whose read was refused. Such a step never counts as healthy. */
export function unread(refusal: Error): Unread {
  const message = `Its health is not known, because a read was refused: ${refusal.message}`;
  return { state: 'pending', message, remedy: GET_THE_RIGHT, refusal };
}

/** As `unread`, for something that would only have been a warning. */
export function uncheckedWarning(subject: string, refusal?: Error): Warning {
  return {
    code: 'ACCESS_UNKNOWN',
    message: `${subject} could not be checked, because a read was refused${refusal ? `: ${refusal.message}` : '.'}`,
    remedy: GET_THE_RIGHT,
  };
}

/** The result of `reading`, or of `instead` if the read is refused. Other errors are thrown. */
export async function orUnread<T>(
  reading: Promise<T>,
  instead: (unknown: Unread) => T,
): Promise<T> {
  try {
    return await reading;
  } catch (error) {
    if (!isHidden(error)) throw error;
    return instead(unread(error as Error));
  }
}

/** `orUnread` for one verdict. */
export function judged(judging: Promise<Verdict>): Promise<Verdict> {
  return orUnread(judging, (unknown) => unknown);
}

/** Throws the first refusal, for a command that cannot go on without knowing. */
export function requireRead<T extends readonly Verdict[]>(verdicts: T): T {
  for (const { refusal } of verdicts) if (refusal) throw refusal;
  return verdicts;
}

/** Whether a verdict is a known fault: not a refused read, and not a controller still at work. */
export function isBroken(verdict: Verdict): boolean {
  return isFault(verdict) && !verdict.refusal && (verdict.state !== 'pending' || isLate(verdict));
}

/** The first that is broken, else unread, else at fault, else waiting, else `otherwise`. */
export function worst(verdicts: readonly Verdict[], otherwise: Verdict): Verdict {
  return (
    verdicts.find(isBroken) ??
    verdicts.find(({ refusal }) => refusal) ??
    verdicts.find(isFault) ??
    verdicts.find(({ state }) => state === 'waiting') ??
    otherwise
  );
}

/** The latest of these times, in milliseconds. */
export function latest(...times: (string | undefined)[]): number | undefined {
  const known = times.map((time) => Date.parse(time ?? '')).filter((ms) => !Number.isNaN(ms));
  return known.length > 0 ? Math.max(...known) : undefined;
}

/** When anything last wrote to an object. */
export function changedAt({ metadata }: KubeObject): number | undefined {
  return latest(
    metadata.creationTimestamp,
    ...(metadata.managedFields ?? []).map((one) => one.time),
  );
}

export function conditionOf({ status }: KubeObject, type = 'Ready'): Condition | undefined {
  return status?.conditions?.find((condition) => condition.type === type);
}
