import { fullName } from '../../../../constructs/github/repository-address.js';
import { commandLine } from '../../../base/command-line.js';
import { shortId } from '../../../base/words.js';
import type { Repositories } from '../../../services/github/repositories.js';
import { CONTROLLER_MINUTES, isLate, ok, type Verdict } from '../../../health/verdict.js';
import type { Merge, Progress } from './progress.js';
import { couldNotNotify, describeOutcome, hasPassedWith } from './statuses.js';

/** How long a step of a workflow may take, since a job may wait for a runner. */
export const PATIENCE_MINUTES = 20;
/** The scheduler labels a pull request after opening it, and the gate allows for that too. */
const LABEL_MS = 7000;

export interface GateSetup {
  readonly name: string;
  readonly isInstalled: boolean;
  /** Whether cd.yaml requests a stamp, and the gate waits for it. */
  readonly provesRendering: boolean;
  /** The time-out of each member, in minutes. Undefined where the token may not read them. */
  readonly timeouts?: readonly number[];
  /** The verdict whatever is pinned: a registration is damaged, or the workflows cannot be read. */
  readonly fault?: Verdict;
}

export interface Gate extends GateSetup {
  readonly pin: string;
  readonly repositories: Repositories;
  /** The scheduler's open pull request. */
  readonly pullRequest?: string;
  /** The first step to the stamp that the cluster has not taken. */
  readonly missing?: Verdict;
}

export function isOverdue(since: number, extraMinutes = 0): boolean {
  return Date.now() - since > (PATIENCE_MINUTES + extraMinutes) * 60_000;
}

/** Why the gate holds nothing back in this environment, if that is so. */
export function judgeInactiveGate({ name, isInstalled, timeouts }: GateSetup): Verdict | undefined {
  if (!isInstalled) {
    return {
      state: 'waiting',
      message: 'The workflows lack the health gate.',
      remedy: `Run \`${commandLine('upgrade')}\`.`,
    };
  }
  if (timeouts?.length === 0) return ok(`health is not checked, because ${name} has no members`);
  return undefined;
}

export function promoteAgain({ name, pin, repositories }: Gate): string {
  return `\`gh workflow run cd.yaml --repo ${fullName(repositories.controlPlane)} -f environment=${name} -f promoted_commit_id=${pin}\``;
}

/** The fault that holds up the pinned commit, or else the gate's own verdict. */
export function judgeGate(gate: Gate, progress: Progress): Verdict {
  const { shown, merge, request } = progress;
  const short = shortId(gate.pin);
  if (request === 'replaced')
    return { state: 'waiting', message: `Flux has yet to apply the pin that follows ${short}.` };
  const hasPassed = shown && merge && hasPassedWith(shown, merge.commit);
  if (!hasPassed && merge?.gate?.state !== 'success') {
    const unproven = judgeProof(gate, progress);
    if (unproven) return unproven;
  }
  const fault = merge && !hasPassed ? faultOf(gate, merge, shown?.state === 'pending') : undefined;
  if (fault) return fault;
  const idle = gate.isInstalled && request === 'made' ? undefined : judgeInactiveGate(gate);
  if (idle) return idle;
  if (!merge) {
    const where = gate.pullRequest ? `: ${gate.pullRequest}` : '.';
    return { state: 'waiting', message: `${short} is not merged yet${where}` };
  }
  const outcome = hasPassed ? shown : merge.gate;
  if (!outcome) return { state: 'waiting', message: `The gate has not reported on ${short}.` };
  const state = outcome.state === 'success' ? 'ok' : 'waiting';
  const isProven = gate.provesRendering && merge.proof === 'stamped';
  return { state, message: `${short}: ${describeOutcome(outcome, isProven)}`, url: outcome.url };
}

/** What keeps the stamp from the GitOps branch. Undefined if it is there, or nothing waits for it. */
function judgeProof(gate: Gate, { request, pinnedAt, merge }: Progress): Verdict | undefined {
  const { name, pin, missing } = gate;
  const short = shortId(pin);
  if (request === 'for another' && gate.provesRendering) {
    return {
      state: 'waiting',
      message: `${short} was not pinned by cd.yaml, so it goes no further than ${name}. To promote it, run ${promoteAgain(gate)}.`,
    };
  }
  if (request !== 'made' || merge?.proof === 'stamped') return undefined;
  if (merge?.stampedPull) {
    const message = `${short} was merged before it was fully rendered. The stamp is in ${merge.stampedPull}, which waits to be merged.`;
    return { state: 'waiting', message, url: merge.stampedPull };
  }
  const failure = merge?.gate?.state === 'failure' ? merge.gate : undefined;
  if (!missing && !failure) {
    const message = `${short} waits for the pull request that has its stamp.`;
    return merge && { state: 'waiting', message };
  }
  const { message, remedy } = missing ?? {
    message: 'No open pull request has its stamp.',
    remedy: `If that pull request was closed, run ${promoteAgain(gate)} for another.`,
  };
  if (failure) {
    const lead = `${short} goes no further than ${name}. ${failure.description.replace(/\.?$/, '.')}`;
    return { state: 'failed', message: `${lead} ${message}`, remedy, url: failure.url };
  }
  if (missing?.state === 'stopped')
    return { state: 'stopped', message: `${short} gets no stamp. ${message}`, remedy };
  if (pinnedAt === undefined || !isLate({ since: pinnedAt }))
    return { state: 'waiting', message: `${short} is being rendered. ${message}` };
  const lead = `${short} was pinned over ${CONTROLLER_MINUTES} minutes ago and has no stamp.`;
  return { state: 'stopped', message: `${lead} ${message}`, remedy };
}

function faultOf(
  { name, pin, repositories, timeouts = [] }: Gate,
  { gate, time, headTime, isLabelled, pullRequest, commit }: Merge,
  looksPending: boolean,
): Verdict | undefined {
  const short = shortId(pin);
  const gitops = fullName(repositories.gitops);
  const run = `gh workflow run health-gate.yaml --repo ${gitops} -f environment=${name}`;
  if (gate?.state === 'failure') {
    return {
      state: 'failed',
      message: `${short} goes no further than ${name}. ${gate.description}`,
      remedy: `Promotion resumes when every member reports healthy. After removing a member or correcting a variable, run \`${run}\`. To promote it as it is, add \`-f promoted_commit_id=${short} -f override='<reason>'\`.`,
      url: gate.url,
    };
  }
  if (gate?.state === 'error') {
    if (!couldNotNotify(gate)) return undefined;
    return {
      state: 'stopped',
      message: `The gate stopped on ${short}. ${gate.description}`,
      remedy: `To replace that secret, set KALYPSO_PROMOTION_TOKEN and run \`${commandLine('up')}\`. Then run \`${run}\`.`,
      url: gate.url,
    };
  }
  if (gate?.state === 'pending') {
    if (!isOverdue(Math.max(headTime, gate.time), Math.max(0, ...timeouts))) return undefined;
    return {
      state: 'stopped',
      message: `The gate for ${short} is ${PATIENCE_MINUTES} minutes past its time-out, so its run was probably cancelled.`,
      remedy: `Run \`${run}\`.`,
      url: gate.url,
    };
  }
  if (!looksPending) return undefined;
  if (gate) {
    if (!isOverdue(gate.time)) return undefined;
    const controlPlane = fullName(repositories.controlPlane);
    return {
      state: 'stopped',
      message: `${short} passed the gate over ${PATIENCE_MINUTES} minutes ago, and the control plane has not recorded that.`,
      remedy: `Run \`gh workflow run check-promote.yaml --repo ${controlPlane} -f environment=${name} -f commit_id=${commit} -f promoted_commit_id=${pin} -f health_state=success -f health_description='Passed the gate'\`.`,
    };
  }
  const rerun = `re-run the workflow check-promote at https://github.com/${gitops}/commit/${commit}/checks`;
  if (!isLabelled && pullRequest && Date.now() - time > LABEL_MS) {
    return {
      state: 'stopped',
      message: `${short} was merged without the label promoted, so it goes no further than ${name}.`,
      remedy: `Add the label to ${pullRequest}, and ${rerun}.`,
    };
  }
  // GitHub takes a moment to associate a merge with its pull request.
  if (!isOverdue(time)) return undefined;
  if (!isLabelled) {
    return {
      state: 'stopped',
      message: `${short} reached the GitOps branch without a pull request, so it goes no further than ${name}.`,
      remedy: "Push another commit to the control plane's main, and merge its pull request.",
    };
  }
  return {
    state: 'stopped',
    message: `${short} was merged over ${PATIENCE_MINUTES} minutes ago, and no workflow has reported that. A run failed or was cancelled.`,
    remedy: `Check that the secret CONTROL_PLANE_TOKEN has not expired, and ${rerun}. After autoMerge there is no such run, so run \`${run}\`.`,
  };
}
