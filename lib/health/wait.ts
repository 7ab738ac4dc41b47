/** Tells progress from faults. Flux and the scheduler go through both pending and failed states on their way. */
import { setTimeout as sleep } from 'node:timers/promises';
import { type HealthLink, inProgress, isFault, isLate } from './verdict.js';
import type { View } from './view.js';

const POLL_MS = 1000;
/** Flux shows a retry as pending, for less time than this. */
const RETRY_MS = 2000;
/** Flux retries every ten seconds, and the scheduler sooner. */
const FAILURE_MS = 12_000;
/** Two of Flux's intervals, since a commit may be much older than its push. */
const LONGEST_MS = 25_000;

/** Looks until each link is clear. What is pending and not yet late is returned as `waiting`. */
export async function observe(
  view: View,
  look: () => Promise<HealthLink[]>,
  { signal, progress }: { readonly signal: AbortSignal; readonly progress: (text: string) => void },
): Promise<HealthLink[]> {
  const started = Date.now();
  // By link: when it began to be pending, and when it first failed since it was last sound.
  const [pending, failed] = [new Map<string, number>(), new Map<string, number>()];
  const hasStood = (times: Map<string, number>, { id }: HealthLink, ms: number): boolean =>
    Date.now() - (times.get(id) ?? Infinity) >= ms;
  const isClear = (link: HealthLink): boolean => {
    if (link.state === 'failed') return hasStood(failed, link, FAILURE_MS);
    if (link.state !== 'pending') return true;
    return !isLate(link) && !failed.has(link.id) && hasStood(pending, link, RETRY_MS);
  };
  for (; ; await sleep(POLL_MS, undefined, { signal })) {
    view.refresh();
    const links = await look();
    for (const link of links) {
      const { id, state, since = Infinity } = link;
      if (state !== 'pending') pending.delete(id);
      else if (!pending.has(id)) pending.set(id, Date.now());
      if (!isFault(link)) failed.delete(id);
      else if (state === 'failed' && !failed.has(id)) failed.set(id, Math.min(since, Date.now()));
    }
    const unclear = links.find((link) => !isClear(link));
    const isStopped = links.some(({ id, state }) => state === 'stopped' && !id.includes(':'));
    if (unclear && !isStopped && Date.now() - started < LONGEST_MS) {
      progress(`waiting for ${unclear.title}`);
      continue;
    }
    return links.map(({ since, ...link }) => {
      const isProgress =
        link.state === 'failed' ? !isClear(link) : link.state === 'pending' && !isLate({ since });
      return isProgress ? inProgress(link) : link;
    });
  }
}
