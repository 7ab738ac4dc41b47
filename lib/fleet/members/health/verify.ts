import { poll } from '../../../base/poll.js';
import { commandLine } from '../../../base/command-line.js';
import type { Member } from '../../../config/members.js';
import { KalypsoError } from '../../../base/errors.js';
import type { Verified, VerifyContext } from '../../../bootstrap/stack/stack-target.js';
import { unhealthy } from '../../../health/index.js';
import { isFault, type Verdict } from '../../../health/verdict.js';
import { type MemberSync, MemberView } from './cluster.js';
import { confinementGaps } from './confinement.js';
import { silenceRemedy } from './judge.js';
import { leftBehind } from './left-behind.js';
import { readReports } from './reports.js';

const POLL_MS = 1000;
/** How long the same failure may stand, since Flux retries, and how long a report may take. */
const FAILURE_PATIENCE_MS = 45_000;
/** Workloads that take longer to start are left to `status`. */
const WORKLOAD_PATIENCE_MS = 60_000;

/** Throws unless the member fetches each of its branches and reports. Broken workloads only warn. */
export async function verifyMember(context: VerifyContext, member: Member): Promise<Verified> {
  const { name, environments } = member;
  const started = Date.now();
  for (const environment of environments) await awaitSync(context, name, environment, started);
  const view = await MemberView.read(context.kubernetes);
  const found = await Promise.all([
    confinementGaps(view, name, environments),
    leftBehind(view, member),
  ]);
  for (const warning of found.flat()) context.warn(warning);
  return {};
}

/** `started` is when the member's verification began, because its environments share the deadlines. */
async function awaitSync(
  context: VerifyContext,
  name: string,
  environment: string,
  started: number,
): Promise<void> {
  const { io, config, kubernetes, progress, warn } = context;
  let failedSince: number | undefined;
  const read = async (): Promise<{ fault?: Verdict; workloads: Verdict; isFinal: boolean }> => {
    const sync = await (await MemberView.read(kubernetes)).sync(name, environment);
    const fault = await faultOf(context, name, environment, sync);
    const [now, { workloads }] = [Date.now(), sync];
    // Between two of Flux's tries a failure is pending, so only a pass starts the count again.
    if (!fault) failedSince = undefined;
    else if (fault.state === 'failed') failedSince ??= now;
    const isFinal = fault
      ? fault.state === 'stopped' ||
        (fault.state === 'failed' && now - (failedSince ?? now) > FAILURE_PATIENCE_MS) ||
        now - started > config.scheduler.timeoutMinutes * 60_000
      : workloads.state !== 'pending' || now - started > WORKLOAD_PATIENCE_MS;
    if (!isFinal) progress(`waiting for ${environment}`);
    return { fault, workloads, isFinal };
  };
  const { fault, workloads } = await poll(read, {
    until: ({ isFinal }) => isFinal,
    intervalMs: POLL_MS,
    signal: io.signal,
  });
  if (fault) throw new KalypsoError(unhealthy({ title: `The sync of ${environment}`, ...fault }));
  if (!isFault(workloads)) return;
  warn({
    code: 'MEMBER_UNHEALTHY',
    message: `The workloads of ${environment} are not healthy${workloads.state === 'pending' ? ' yet' : ''}. ${workloads.message}`,
    remedy: `Follow them with \`${commandLine('member list')}\`.`,
  });
}

async function faultOf(
  { services, repositories }: VerifyContext,
  name: string,
  environment: string,
  sync: MemberSync,
): Promise<Verdict | undefined> {
  if (isFault(sync.attachment)) return sync.attachment;
  if (!sync.hasFinished) return undefined;
  const { head, reports } = await readReports(services.github, repositories.gitops, environment, [
    name,
  ]);
  // A report from before the cluster's result proves nothing of today's token.
  const report = reports.get(name);
  const isStale = !report?.isHealthy && sync.workloads.state === 'ok';
  if (report && (report.commit !== head?.commit || !isStale)) return undefined;
  return {
    state: 'failed',
    message: 'Its report has not reached GitHub.',
    remedy: silenceRemedy(),
  };
}
