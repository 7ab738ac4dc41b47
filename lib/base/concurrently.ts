import { Readable } from 'node:stream';

/** Maps a few items at a time, and keeps their order. A slow one holds up no other. */
export async function concurrently<T, R>(
  items: readonly T[],
  concurrency: number,
  work: (item: T) => Promise<R>,
): Promise<R[]> {
  const options = { concurrency, highWaterMark: items.length };
  // A stream ends at a null, so each result travels in a box.
  const boxes = Readable.from(items).map(async (item: T) => ({ value: await work(item) }), options);
  return ((await boxes.toArray()) as { value: R }[]).map(({ value }) => value);
}
