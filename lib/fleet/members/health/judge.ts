import { commandLine } from '../../../base/command-line.js';
import { shortId } from '../../../base/words.js';
import { inProgress, isFault, isLate, ok, type Verdict } from '../../../health/verdict.js';
import type { MemberSync } from './cluster.js';
import type { BranchReports, Report } from './reports.js';

export interface MemberEnvironment {
  readonly name: string;
  readonly environment: string;
  readonly clusterType: string;
  readonly healthTimeoutMinutes: number;
}

/** Two tries of a target's sync, which can start before its source, account or configuration is there. */
const ROLLOUT_MS = 120_000;

export function silenceRemedy(): string {
  return `Check that the cluster runs, and see \`kubectl --namespace flux-system events --types Warning\` on it. To replace its token, set KALYPSO_MEMBER_TOKEN and run \`${commandLine('up')}\`.`;
}

function describe({ commit, description, cause, isHealthy }: Report): string {
  const object = cause ? ` for ${cause.replace('/flux-system/', ' ')}` : '';
  return `${isHealthy ? 'healthy' : description}${object} at ${shortId(commit)}`;
}

function minutesSince(time: string): number {
  return Math.floor((Date.now() - Date.parse(time)) / 60_000);
}

/** Whether a member has let its time-out pass with no report on the newest commit. */
export function isSilent(
  { name, healthTimeoutMinutes }: MemberEnvironment,
  { head, reports }: BranchReports,
): boolean {
  if (!head || reports.get(name)?.commit === head.commit) return false;
  return minutesSince(head.time) >= healthTimeoutMinutes;
}

/** What a member's report alone says of its health. */
export function judgeReport(
  member: MemberEnvironment,
  branch: BranchReports,
  hasFolder: boolean,
): Verdict {
  const [{ name, environment, clusterType }, { head, reports }] = [member, branch];
  if (!head) {
    const remedy = `Restore it, or run \`${commandLine(`member remove ${name}`)}\`.`;
    return { state: 'stopped', message: `The GitOps branch ${environment} is gone.`, remedy };
  }
  const report = reports.get(name);
  if (report?.commit === head.commit) {
    if (report.isHealthy) return ok(describe(report));
    if (!hasFolder) {
      const message = `The GitOps branch has no folder ${clusterType} yet. It comes with the scheduler's pull request.`;
      const remedy = `If the environment lacks that cluster type, \`${commandLine(`member add ${name}`)}\` proposes it.`;
      return { state: 'waiting', message, remedy };
    }
    const remedy =
      'See `kubectl --namespace flux-system get kustomizations` on the member, or `get helmreleases` for a chart, and correct what it names.';
    return { state: 'failed', message: `It reports: ${describe(report)}.`, remedy };
  }
  const earlier = report ? ` Its last report: ${describe(report)}.` : '';
  if (isSilent(member, branch)) {
    const message = `It has not reported on ${shortId(head.commit)}, which is ${minutesSince(head.time)} minutes old.${earlier}`;
    return { state: 'failed', message, remedy: silenceRemedy() };
  }
  // Flux reports a failure when a newer commit cancels a health check, so an earlier one says little.
  return {
    state: 'waiting',
    message: `It has yet to report on ${shortId(head.commit)}.${earlier}`,
  };
}

/** Adds what a member's cluster shows, which is more than its report, and minutes sooner. */
export function judgeWithCluster(
  reported: Verdict,
  { attachment, workloads, attachedAt, fetchedAt = 0 }: MemberSync,
  {
    hasReported,
    allowsRollout,
  }: { readonly hasReported: boolean; readonly allowsRollout: boolean },
): Verdict {
  const isBroken = ({ state }: Verdict): boolean => state === 'failed' || state === 'stopped';
  if (isBroken(attachment)) return attachment;
  if (workloads.state === 'failed' && allowsRollout && !isFault(reported))
    return Date.now() - fetchedAt < ROLLOUT_MS ? inProgress(workloads) : workloads;
  if (isBroken(workloads)) return workloads;
  // The branch may be much older than the member.
  const isNew = reported.state === 'failed' && !hasReported && !isLate({ since: attachedAt });
  return isNew ? { state: 'waiting', message: 'It has yet to make its first report.' } : reported;
}
