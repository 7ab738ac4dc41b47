import { isRecord } from './documents.js';

/** Every map in a parsed document, at any depth. Any kind may hold a pod's template anywhere. */
export function* mapsIn(...roots: readonly unknown[]): Generator<Record<string, unknown>> {
  // A set visits what is added to it on the way, and an alias to itself only once.
  const values = new Set(roots);
  for (const value of values) {
    if (typeof value !== 'object' || value === null) continue;
    for (const inner of Object.values(value)) values.add(inner);
    if (isRecord(value)) yield value;
  }
}
