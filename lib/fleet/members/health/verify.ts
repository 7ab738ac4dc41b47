import { setTimeout as sleep } from 'node:timers/promises';
import { commandLine } from '../../../base/command-line.js';
import { memberOf } from '../../../config/member-settings.js';
import { KalypsoError } from '../../../base/errors.js';
import type { Installation } from '../../../bootstrap/stack/installation.js';
import { step } from '../../../base/io.js';
import type { Preflight } from '../../../bootstrap/preflight/preflight.js';
import { unhealthy } from '../../../health/index.js';
import { requireSettledReleases } from '../../../bootstrap/releases.js';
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
export async function verifyMember(
  installation: Installation,
  { facts, result }: Preflight,
): Promise<void> {
  const { io, config, services } = installation;
  const { name, environments } = memberOf(config);
  const kubernetes = result.kubernetes ?? (await services.kubernetes(config.cluster));

  const faultOf = async (environment: string, sync: MemberSync): Promise<Verdict | undefined> => {
    if (isFault(sync.attachment)) return sync.attachment;
    if (!sync.hasFinished) return undefined;
    const { gitops } = facts.repositories;
    const { head, reports } = await readReports(services.github, gitops, environment, [name]);
    // A report from before the cluster's result proves nothing of today's token.
    const report = reports.get(name);
    const isStale = !report?.isHealthy && sync.workloads.state === 'ok';
    if (report && (report.commit !== head?.commit || !isStale)) return undefined;
    return {
      state: 'failed',
      message: 'Its report has not reached GitHub.',
      remedy: silenceRemedy(),
    };
  };

  await step(io, 'verify', 'Verification', async (progress) => {
    await requireSettledReleases(installation, kubernetes);
    const started = Date.now();
    for (const environment of environments) {
      const title = `The sync of ${environment}`;
      for (let failedSince: number | undefined; ;) {
        const sync = await (await MemberView.read(kubernetes)).sync(name, environment);
        const fault = await faultOf(environment, sync);
        const [now, { workloads }] = [Date.now(), sync];
        // Between two of Flux's tries a failure is pending, so only a pass starts the count again.
        if (!fault) failedSince = undefined;
        else if (fault.state === 'failed') failedSince ??= now;
        const isOver =
          fault?.state === 'stopped' ||
          (fault?.state === 'failed' && now - (failedSince ?? now) > FAILURE_PATIENCE_MS) ||
          now - started > config.scheduler.timeoutMinutes * 60_000;
        if (fault && isOver) throw new KalypsoError(unhealthy({ title, ...fault }));
        if (!fault && (workloads.state !== 'pending' || now - started > WORKLOAD_PATIENCE_MS)) {
          if (isFault(workloads)) {
            installation.warnOnce({
              code: 'MEMBER_UNHEALTHY',
              message: `The workloads of ${environment} are not healthy${workloads.state === 'pending' ? ' yet' : ''}. ${workloads.message}`,
              remedy: `Follow them with \`${commandLine('member list')}\`.`,
            });
          }
          break;
        }
        progress(`waiting for ${environment}`);
        await sleep(POLL_MS, undefined, { signal: io.signal });
      }
    }
    const view = await MemberView.read(kubernetes);
    const found = await Promise.all([
      confinementGaps(view, name, environments),
      leftBehind(view, memberOf(config)),
    ]);
    for (const warning of found.flat()) installation.warnOnce(warning);
  });
}
