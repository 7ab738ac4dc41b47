import { distance } from 'fastest-levenshtein';

/** Longer text is no mistyped name, and would be slow to compare. */
const MAX_COMPARED = 320;

/** The value at `key`, made on first use. */
export function remembered<K, V>(cache: Map<K, V>, key: K, make: () => V): V {
  if (!cache.has(key)) cache.set(key, make());
  return cache.get(key) as V;
}

/** Files each item under every one of its keys. */
export function groupBy<K, V>(items: Iterable<V>, keysOf: (item: V) => Iterable<K>): Map<K, V[]> {
  const groups = new Map<K, V[]>();
  for (const item of items) {
    for (const key of keysOf(item)) remembered(groups, key, () => []).push(item);
  }
  return groups;
}

/** Keeps the order of `items`, and starts nothing new after a failure. */
export async function mapBounded<T, R>(
  items: readonly T[],
  limit: number,
  work: (item: T) => Promise<R>,
): Promise<R[]> {
  const results: R[] = [];
  // A generator, because a loop that throws closes it for the other workers too.
  const queue = (function* () {
    yield* items.entries();
  })();
  const worker = async (): Promise<void> => {
    for (const [index, item] of queue) results[index] = await work(item);
  };
  await Promise.all(Array.from({ length: limit }, worker));
  return results;
}

/** The candidate that is spelled most like `typed`, or like any of several. */
export function nearest(
  typed: string | readonly string[],
  candidates: Iterable<string>,
): string | undefined {
  const texts = [typed].flat().map((text) => text.slice(0, MAX_COMPARED));
  let best: { candidate: string; edits: number } | undefined;
  for (const candidate of new Set(candidates)) {
    for (const text of texts) {
      const edits = distance(text, candidate) / Math.max(text.length, candidate.length);
      if (!best || edits < best.edits) best = { candidate, edits };
    }
  }
  return best?.candidate;
}
