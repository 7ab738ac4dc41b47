/** Flux and the scheduler pass through pending and failed states on their way, so one look is not enough. */
import { poll } from '../base/poll.js';
import type { Config } from '../config/load.js';
import { isProposing, isScheduling, schedulingSteps } from './scheduling.js';
import type { Step } from './step.js';
import { inProgress, isFault, isLate, requireRead } from './verdict.js';
import type { View } from './view.js';

/** Flux shows a retry as pending, for less time than this. */
const RETRY_MS = 2000;
/** Flux retries every ten seconds, and the scheduler sooner. */
const FAILURE_MS = 12_000;
/** How long `status` may watch: two of Flux's intervals, since a commit may be much older than its push. */
const LONGEST_LOOK_MS = 25_000;
const PULL_REQUEST_WAIT_MS = 45_000;

interface Waiting {
  readonly signal: AbortSignal;
  readonly progress: (detail: string) => void;
}

export interface Patience extends Waiting {
  /** How long a step may stay pending. */
  readonly pendingMs: number;
  /** How long the same failure may stand, since controllers retry. */
  readonly failedMs: number;
}

/**
 * For `status`: looks until it can tell progress from a fault in each step.
 * A step that is pending and not yet late is returned as `waiting`.
 */
export async function observe(
  view: View,
  look: () => Promise<Step[]>,
  { signal, progress }: Waiting,
): Promise<Step[]> {
  // By step id: when it began to be pending, and when it first failed since it was last healthy.
  const [pending, failed] = [new Map<string, number>(), new Map<string, number>()];
  const hasStood = (times: Map<string, number>, { id }: Step, ms: number): boolean =>
    Date.now() - (times.get(id) ?? Infinity) >= ms;
  const isClear = (step: Step): boolean => {
    if (step.state === 'failed') return hasStood(failed, step, FAILURE_MS);
    if (step.state !== 'pending' || step.refusal) return true;
    return !isLate(step) && !failed.has(step.id) && hasStood(pending, step, RETRY_MS);
  };
  const read = async (): Promise<Step[]> => {
    view.refresh();
    const steps = await look();
    for (const step of steps) {
      const { id, state, since = Infinity } = step;
      if (state !== 'pending') pending.delete(id);
      else if (!pending.has(id)) pending.set(id, Date.now());
      if (!isFault(step)) failed.delete(id);
      else if (state === 'failed' && !failed.has(id)) failed.set(id, Math.min(since, Date.now()));
    }
    return steps;
  };
  const until = (steps: Step[]): boolean => {
    const unclear = steps.find((step) => !isClear(step));
    const isStopped = steps.some(({ environment, state }) => state === 'stopped' && !environment);
    if (!unclear || isStopped) return true;
    progress(`waiting for ${unclear.title}`);
    return false;
  };
  const steps = await poll(read, { until, intervalMs: 1000, timeoutMs: LONGEST_LOOK_MS, signal });
  return steps.map(({ since, ...step }) => {
    const isProgress =
      step.state === 'failed' ? !isClear(step) : step.state === 'pending' && !isLate({ since });
    return isProgress ? inProgress(step) : step;
  });
}

/** For the verification: looks until no step is at fault, or the first one is not going to heal. */
export function settle(
  view: View,
  look: () => Promise<Step[]>,
  { pendingMs, failedMs, signal, progress }: Patience,
): Promise<Step[]> {
  let failure = { id: '', since: 0 };
  const read = async (): Promise<Step[]> => {
    view.refresh();
    return requireRead(await look());
  };
  const until = (steps: Step[]): boolean => {
    const fault = steps.find(isFault);
    if (!fault || fault.state === 'stopped') return true;
    if (fault.state === 'failed') {
      // Flux shows a retry as pending, so only a failure of another step starts the count anew.
      if (fault.id !== failure.id) failure = { id: fault.id, since: Date.now() };
      if (Date.now() - failure.since >= failedMs) return true;
    }
    progress(`waiting for ${fault.title}`);
    return false;
  };
  return poll(read, { until, intervalMs: 500, timeoutMs: pendingMs, signal });
}

/** The step of an environment's pull request if one opens soon, or else the step that keeps failing. */
export async function awaitPullRequest(
  view: View,
  config: Config,
  name: string,
  signal: AbortSignal,
): Promise<Step | undefined> {
  let earlier: Step | undefined;
  const read = async (): Promise<{ step?: Step; isFinal: boolean }> => {
    view.refresh();
    if (!(await isScheduling(view, name))) return { isFinal: true };
    const steps = requireRead(await schedulingSteps(view, config, name));
    const isQuiet = steps.every(({ state }) => state === 'ok') && !(await isProposing(view));
    const latest = isQuiet ? steps.at(-1) : undefined;
    // The scheduler replaces a pull request that it opened before the workloads arrived, and says
    // so only a moment after their assignments are ready. So two looks must agree.
    const isFinal = latest !== undefined && earlier !== undefined && latest.url === earlier.url;
    earlier = latest;
    return { step: latest ?? steps.find(({ state }) => state === 'failed'), isFinal };
  };
  const { step } = await poll(read, {
    until: ({ isFinal }) => isFinal,
    intervalMs: 2000,
    timeoutMs: PULL_REQUEST_WAIT_MS,
    signal,
  });
  return step;
}
