import { fullName } from '../../../constructs/github/repository-address.js';
import { commandLine } from '../../command-line.js';
import type { Repositories } from '../../installation/repositories.js';
import { ok, type Verdict } from '../verdict.js';
import type { Merge, Progress } from './progress.js';

/** How long a step that needs no person may take. It is also the time-out of cd.yaml's job. */
export const PATIENCE_MINUTES = 20;

export interface GateSetup {
  readonly name: string;
  readonly isInstalled: boolean;
  /** The time-out of each member, in minutes. Undefined where the token may not read them. */
  readonly timeouts?: readonly number[];
}

interface Gate extends GateSetup {
  readonly pin: string;
  readonly repositories: Repositories;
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

/** What holds up the pinned commit after its merge, or else what the gate has to say. */
export function judgeGate(gate: Gate, progress: Progress): Verdict & { url?: string } {
  const { shown, merge } = progress;
  const short = gate.pin.slice(0, 7);
  // A success from before a rollback links to another merge.
  const hasPassed = shown?.state === 'success' && merge && shown.url?.endsWith(merge.commit);
  const fault = merge && !hasPassed ? faultOf(gate, merge, shown?.state === 'pending') : undefined;
  if (fault) return fault;
  const idle = judgeInactiveGate(gate);
  if (idle) return idle;
  if (!merge) return { state: 'waiting', message: `${short} is not merged yet.` };
  const outcome = hasPassed ? shown : merge.gate;
  if (!outcome) return { state: 'waiting', message: `The gate has not reported on ${short}.` };
  const state = outcome.state === 'success' ? 'ok' : 'waiting';
  return { state, message: `${short}: ${outcome.description}`, url: outcome.url };
}

function faultOf(
  { name, pin, repositories, timeouts = [] }: Gate,
  { gate, time, isLabelled, pullRequest, commit }: Merge,
  looksPending: boolean,
): (Verdict & { url?: string }) | undefined {
  const short = pin.slice(0, 7);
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
    return {
      state: 'stopped',
      message: `The gate stopped on ${short}. ${gate.description}`,
      remedy: `To replace that secret, set KALYPSO_PROMOTION_TOKEN and run \`${commandLine('up')}\`. Then run \`${run}\`.`,
      url: gate.url,
    };
  }
  if (gate?.state === 'pending') {
    if (!isOverdue(Math.max(time, gate.time), Math.max(0, ...timeouts))) return undefined;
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
      remedy: `Run \`gh workflow run check-promote.yaml --repo ${controlPlane} -f environment=${name} -f commit_id=${commit} -f promoted_commit_id=${pin}\`.`,
    };
  }
  const rerun = `re-run the workflow check-promote at https://github.com/${gitops}/commit/${commit}/checks`;
  if (!isLabelled && pullRequest) {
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
    remedy: `Check that the secret CONTROL_PLANE_TOKEN has not expired, and ${rerun}.`,
  };
}
