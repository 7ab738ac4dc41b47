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
}

/** How long Flux or the scheduler may take over one step. The gate waits as long for a stamp. */
export const CONTROLLER_MINUTES = 5;

/** Something that stops promotion, with the way to mend it. */
export type Obstacle = Required<Pick<Verdict, 'message' | 'remedy'>>;

/** One link between a commit and its pull request. */
export interface HealthLink extends Verdict {
  readonly id: string;
  readonly title: string;
  readonly url?: string;
}

export function isFault({ state }: Verdict): boolean {
  return state !== 'ok' && state !== 'waiting';
}

/** Whether something pending is a fault by now. One with no known beginning is not expected to pass. */
export function isLate({ since }: Pick<Verdict, 'since'>): boolean {
  return since === undefined || Date.now() - since > CONTROLLER_MINUTES * 60_000;
}

/** The same words as progress, for which nobody has to do anything. */
export function inProgress<T extends Verdict>(verdict: T): T {
  return { ...verdict, state: 'waiting', remedy: undefined };
}

export function ok(message: string): Verdict {
  return { state: 'ok', message };
}

/** The first fault that is more than progress, else the first that is not ok, else `otherwise`. */
export function worst(verdicts: readonly Verdict[], otherwise: Verdict): Verdict {
  return (
    verdicts.find((one) => isFault(one) && (one.state !== 'pending' || isLate(one))) ??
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
