import { getEventListeners } from 'node:events';
import { expect, test } from '@jest/globals';
import { poll } from '../../lib/base/poll.js';

function counter() {
  let count = 0;
  return async () => ++count;
}

test('it returns the first final answer, and leaves no listener on the signal', async () => {
  const { signal } = new AbortController();
  expect(await poll(counter(), { until: (count) => count === 20, intervalMs: 0, signal })).toBe(20);
  expect(getEventListeners(signal, 'abort')).toEqual([]);
});

test('when the time is up, it reads once more and returns that', async () => {
  const { signal } = new AbortController();
  const polling = { until: () => false, intervalMs: 300, timeoutMs: 200, signal };
  expect(await poll(counter(), polling)).toBe(2);
});

test('a signal ends a pause', async () => {
  const stop = new AbortController();
  const waiting = poll(counter(), { until: () => false, intervalMs: 600_000, signal: stop.signal });
  setTimeout(() => stop.abort(new Error('stopped')), 10);
  await expect(waiting).rejects.toThrow('stopped');
});
