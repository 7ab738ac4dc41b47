import { awaitPullRequest, installationLinks, isFault, settle } from './index.js';
import { unhealthy, View } from './index.js';
import { KalypsoError, messageOf, refuse } from '../errors.js';
import { step } from '../io.js';
import type { Installation } from '../installation/installation.js';
import type { Preflight } from '../preflight/preflight.js';
import { revisionsOf } from '../resources/cluster/helm-records.js';

/** Three of Flux's retries. */
const FAILURE_PATIENCE_MS = 30_000;

/** Throws unless everything runs and is synced. Then gives the pull request of `announce`, if any. */
export async function verify(
  { io, config, services, journal }: Installation,
  { facts, result }: Preflight,
  announce: string | undefined,
): Promise<string | undefined> {
  const { signal } = io;
  const kubernetes = result.kubernetes ?? (await services.kubernetes(config.cluster));
  const view = new View(kubernetes, services.github, facts.repositories);
  return step(io, 'verify', 'Verification', async (progress) => {
    // Helm reports success even when it could not record that, and then refuses every upgrade.
    for (const { resource: release, status } of journal.hasBegun
      ? (journal.record?.changes ?? [])
      : []) {
      if (release?.kind !== 'helm_release' || status !== 'done') continue;
      const last = (await revisionsOf(kubernetes, release.location.namespace, release.name)).at(-1);
      if (last?.status.startsWith('pending-'))
        refuse(
          'HELM_RELEASE_STUCK',
          `The Helm release ${release.name} is still ${last.status}.`,
          'Run the same command again.',
        );
    }
    const links = await settle(view, () => installationLinks(view, config), {
      pendingMs: config.scheduler.timeoutMinutes * 60_000,
      failedMs: FAILURE_PATIENCE_MS,
      signal,
      progress,
    });
    const fault = links.find(isFault);
    if (fault) throw new KalypsoError(unhealthy(fault));
    if (announce === undefined) return undefined;
    progress('looking for the first pull request');
    const last = await awaitPullRequest(view, config, announce, signal).catch((error: unknown) => {
      signal.throwIfAborted();
      const message = `The first pull request could not be looked for: ${messageOf(error)}`;
      io.tell({ type: 'warning', code: 'PULL_REQUEST_UNKNOWN', message });
      return undefined;
    });
    if (last && isFault(last)) throw new KalypsoError(unhealthy(last));
    return last?.url;
  });
}
