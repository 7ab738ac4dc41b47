import { setTimeout as sleep } from 'node:timers/promises';

const POLL_MS = 250;

/** Repeats `check` until it stops throwing, and throws its last error when time is up. */
export async function eventually<Result>(check: () => Promise<Result>, seconds = 120) {
  const deadline = Date.now() + seconds * 1000;
  while (Date.now() < deadline) {
    try {
      return await check();
    } catch {
      await sleep(POLL_MS);
    }
  }
  return check();
}
