import { setTimeout as sleep } from 'node:timers/promises';
import { awaitPullRequest, installationSteps, isFault, settle } from '../health/index.js';
import { blockingFault, type Promotion, readPromotion, requireRead } from '../health/index.js';
import { unhealthy, View } from '../health/index.js';
import { KalypsoError, messageOf } from '../base/errors.js';
import { commandLine } from '../base/command-line.js';
import { step } from '../base/io.js';
import type { Installation } from './stack/installation.js';
import type { Repositories } from '../services/github/repositories.js';
import type { Preflight } from './preflight/preflight.js';
import type { Kubernetes } from '../services/kubernetes/client.js';
import { requireSettledReleases } from './releases.js';

/** Three of Flux's retries. */
const FAILURE_PATIENCE_MS = 30_000;

/** GitHub can take a moment to show a write, and longer to register a new workflow. */
const REREAD_SECONDS = { stopped: 10, pending: 120 };
const POLL_SECONDS = 5;

export interface Verified extends Pick<Promotion, 'unlinked'> {
  /** That of the environment to announce, if one opened in time. */
  readonly pullRequest?: string;
}

/** Reads back what promotion needs, and tells its warnings. An ephemeral environment needs none of it. */
export async function readBack(
  installation: Installation,
  repositories: Repositories,
  kubernetes?: Kubernetes,
): Promise<Pick<Promotion, 'steps' | 'unlinked'>> {
  const { io, config, services, journal, target } = installation;
  if (target.ephemeral) return { steps: [], unlinked: [] };
  const read = (): Promise<Promotion> =>
    readPromotion(services.github, repositories, config, kubernetes);
  let promotion = await read();
  for (let waited = 0; journal.hasBegun; waited += POLL_SECONDS) {
    const { stopped, pending } = REREAD_SECONDS;
    const faults = requireRead(promotion.steps).filter(isFault);
    if (!faults.some(({ state }) => waited < (state === 'pending' ? pending : stopped))) break;
    await sleep(POLL_SECONDS * 1000, undefined, { signal: io.signal });
    promotion = await read();
  }
  requireRead(promotion.steps);
  for (const warning of promotion.warnings) installation.warnOnce(warning);
  return promotion;
}

/** Throws unless everything runs, is synced and can promote. */
export async function verify(
  installation: Installation,
  { facts, result }: Preflight,
  announce: string | undefined,
): Promise<Verified> {
  const { io, config, services } = installation;
  const { signal } = io;
  const kubernetes = result.kubernetes ?? (await services.kubernetes(config.cluster));
  const view = new View(kubernetes, services.github, facts.repositories);
  return step(io, 'verify', 'Verification', async (progress) => {
    await requireSettledReleases(installation, kubernetes);
    const steps = await settle(view, () => installationSteps(view, config), {
      pendingMs: config.scheduler.timeoutMinutes * 60_000,
      failedMs: FAILURE_PATIENCE_MS,
      signal,
      progress,
    });
    const fault = steps.find(isFault);
    if (fault) throw new KalypsoError(unhealthy(fault));
    const { steps: onGitHub, unlinked } = await readBack(
      installation,
      facts.repositories,
      kubernetes,
    );
    if (onGitHub.some(isFault)) throw new KalypsoError(onGitHub.filter(isFault).map(unhealthy));
    // The team's own files must not fail the run, but neither may they pass in silence.
    for (const { name } of config.environments) {
      const blocking = await blockingFault(view, config, name);
      if (!blocking) continue;
      installation.warnOnce({
        code: 'CONTROL_PLANE_INVALID',
        message: `${name} gets no pull request. ${blocking.message}`,
        remedy: `See where with \`${commandLine('status')}\`.`,
      });
    }
    if (announce === undefined) return { unlinked };
    progress('looking for the first pull request');
    const last = await awaitPullRequest(view, config, announce, signal).catch((error: unknown) => {
      signal.throwIfAborted();
      const message = `The first pull request could not be looked for: ${messageOf(error)}`;
      io.tell({ type: 'warning', code: 'PULL_REQUEST_UNKNOWN', message });
      return undefined;
    });
    if (last && isFault(last)) throw new KalypsoError(unhealthy(last));
    return { unlinked, pullRequest: last?.url };
  });
}
