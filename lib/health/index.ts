import { setTimeout as sleep } from 'node:timers/promises';
import type { Config } from '../config/load.js';
import type { Problem } from '../base/errors.js';
import { commandLine } from '../base/command-line.js';
import { environmentLink, sharedLinks } from './installation.js';
import { isProposing, isScheduling, schedulingLinks } from './scheduling.js';
import { type HealthLink, isFault, isLate } from './verdict.js';
import type { View } from './view.js';

export { promotedCommit } from './installation.js';
export { type HealthLink, isFault } from './verdict.js';
export { View } from './view.js';

const POLL_MS = 500;
const PULL_REQUEST_WAIT_MS = 45_000;

export interface Patience {
  /** How long a link may stay pending. */
  readonly pendingMs: number;
  /** How long the same failure may stand, since controllers retry. */
  readonly failedMs: number;
  readonly signal: AbortSignal;
  progress(detail: string): void;
}

/** The links that make an installation work, in order. */
export async function installationLinks(view: View, config: Config): Promise<HealthLink[]> {
  const environments = config.environments.map(({ name }) => environmentLink(view, config, name));
  return (await Promise.all([sharedLinks(view, config), ...environments])).flat();
}

/** Those, and each environment's way on to its pull request. */
export async function allLinks(view: View, config: Config): Promise<HealthLink[]> {
  const environments = config.environments.map(async ({ name }) => {
    const sync = await environmentLink(view, config, name);
    const isBroken = isFault(sync) && (sync.state !== 'pending' || isLate(sync));
    return isBroken ? [sync] : [sync, ...(await schedulingLinks(view, config, name))];
  });
  return (await Promise.all([sharedLinks(view, config), ...environments])).flat();
}

/** Looks again and again, until no link is at fault or the first one is not going to heal. */
export async function settle(
  view: View,
  look: () => Promise<HealthLink[]>,
  patience: Patience,
): Promise<HealthLink[]> {
  const started = Date.now();
  let failure = { id: '', since: started };
  for (;;) {
    view.refresh();
    const links = await look();
    const fault = links.find(isFault);
    if (!fault || fault.state === 'stopped' || Date.now() - started >= patience.pendingMs)
      return links;
    // Flux shows a retry as pending, so only another link starts the count anew.
    if (fault.state === 'failed' && fault.id !== failure.id)
      failure = { id: fault.id, since: Date.now() };
    if (fault.state === 'failed' && Date.now() - failure.since >= patience.failedMs) return links;
    patience.progress(`waiting for ${fault.title}`);
    await sleep(POLL_MS, undefined, { signal: patience.signal });
  }
}

export function unhealthy({ title, message, remedy }: HealthLink): Problem {
  return {
    code: 'UNHEALTHY',
    message: `${title} is not working. ${message}`,
    remedy: remedy ?? `Run \`${commandLine('status')}\`.`,
  };
}

/** The link to an environment's pull request if one opens soon, or the link that keeps failing. */
export async function awaitPullRequest(
  view: View,
  config: Config,
  name: string,
  signal: AbortSignal,
): Promise<HealthLink | undefined> {
  const deadline = Date.now() + PULL_REQUEST_WAIT_MS;
  let earlier: HealthLink | undefined;
  for (;;) {
    view.refresh();
    if (!(await isScheduling(view, name))) return undefined;
    const links = await schedulingLinks(view, config, name);
    const isQuiet = links.every(({ state }) => state === 'ok') && !(await isProposing(view));
    const latest = isQuiet ? links.at(-1) : undefined;
    // The scheduler replaces a pull request that it opened before the workloads arrived, and says
    // so only a moment after their assignments are ready. So two looks must agree.
    if (latest && earlier && latest.url === earlier.url) return latest;
    if (Date.now() > deadline) return latest ?? links.find(({ state }) => state === 'failed');
    earlier = latest;
    await sleep(4 * POLL_MS, undefined, { signal });
  }
}
