import { setMaxListeners } from 'node:events';
import pWaitFor from 'p-wait-for';

export interface Polling<T> {
  /** Whether this answer ends the wait. */
  readonly until: (answer: T) => boolean;
  readonly intervalMs: number;
  /** @default - only `until` and `signal` end the wait */
  readonly timeoutMs?: number;
  readonly signal: AbortSignal;
}

/**
 * Reads until the answer is final or the time is up, and returns the last answer in both cases.
 * That answer is never from before the deadline, so the caller can say what it was left waiting for.
 */
export function poll<T>(read: () => Promise<T>, polling: Polling<T>): Promise<T> {
  const { until, intervalMs, timeoutMs = Infinity } = polling;
  const deadline = Date.now() + timeoutMs;
  // The library adds a listener for every pause and removes none, so it gets a signal of its own.
  const signal = AbortSignal.any([polling.signal]);
  setMaxListeners(Infinity, signal);
  return pWaitFor(
    async () => {
      const answer = await read();
      return until(answer) || Date.now() >= deadline ? pWaitFor.resolveWith(answer) : false;
    },
    { interval: intervalMs, signal },
  );
}
