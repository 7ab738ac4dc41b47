/** Import this first, and what loads the runner with `await import`. Fake timers miss this module. */
import * as timers from 'node:timers/promises';
import { jest } from '@jest/globals';
import pWaitFor from 'p-wait-for';

/** Each pause counts as at least this long, so that a wait of minutes takes few requests. */
const SHORTEST_MS = 5000;

const realNow = Date.now;
let slept = 0;

jest.spyOn(Date, 'now').mockImplementation(() => realNow() + slept);
jest.unstable_mockModule('node:timers/promises', () => ({
  ...timers,
  async setTimeout(ms: number, _: unknown, options?: { signal?: AbortSignal }): Promise<void> {
    options?.signal?.throwIfAborted();
    slept += Math.max(ms, SHORTEST_MS);
  },
}));
jest.unstable_mockModule('p-wait-for', () => ({
  default: Object.assign(
    (condition: any, options: any) =>
      pWaitFor(
        async () => {
          const answer = await condition();
          if (answer === false) slept += Math.max(options.interval, SHORTEST_MS);
          return answer;
        },
        { ...options, interval: 0 },
      ),
    { resolveWith: pWaitFor.resolveWith },
  ),
}));
