import type { Condition, KubeObject } from '../clients/kubernetes.js';

export interface Verdict {
  /**
   * `waiting` has nothing to show yet and is no fault. `pending` is not where it should be, but
   * nothing has failed. `failed` may heal when a controller retries, and `stopped` will not.
   */
  readonly state: 'ok' | 'waiting' | 'pending' | 'failed' | 'stopped';
  readonly message: string;
  readonly remedy?: string;
}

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

export function ok(message: string): Verdict {
  return { state: 'ok', message };
}

/** The first fault, else the first that waits, else `otherwise`. */
export function worst(verdicts: readonly Verdict[], otherwise: Verdict): Verdict {
  return verdicts.find(isFault) ?? verdicts.find(({ state }) => state === 'waiting') ?? otherwise;
}

export function conditionOf({ status }: KubeObject, type = 'Ready'): Condition | undefined {
  return status?.conditions?.find((condition) => condition.type === type);
}
