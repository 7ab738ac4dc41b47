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
