import { nested, spend, spendOn } from '../limits.js';
import {
  Complex,
  GoMap,
  GoSlice,
  GoStruct,
  type Scalar,
  SizedInt,
  typeOf,
  type Value,
} from '../values.js';
import { compareStrings } from './bytes.js';

/** Whether `if` takes a value for true. Sprig's `empty` is the opposite. */
export function isTrue(value: Value | undefined): boolean {
  if (typeof value === 'number') return value !== 0;
  if (value instanceof GoSlice) return value.items.length > 0;
  if (value instanceof GoMap) return value.entries.size > 0;
  if (value instanceof SizedInt) return value.value !== 0n;
  if (value instanceof Complex) return value.real !== 0 || value.imaginary !== 0;
  return Boolean(value);
}

/** `reflect.DeepEqual`. */
export function deepEqual(a: Value, b: Value | undefined): boolean {
  spend(1);
  if (typeof a === 'string') spendOn(a);
  if (a === b) return true;
  if (b === undefined || typeOf(a) !== typeOf(b)) return false;
  if (a instanceof SizedInt && b instanceof SizedInt) return a.value === b.value;
  if (a instanceof Complex && b instanceof Complex) {
    return a.real === b.real && a.imaginary === b.imaginary;
  }
  if (a instanceof GoSlice && b instanceof GoSlice) {
    if (a.isNil !== b.isNil || a.items.length !== b.items.length) return false;
    return nested(() => a.items.every((item, index) => deepEqual(item, b.items[index])));
  }
  if (a instanceof GoMap && b instanceof GoMap) {
    return a.isNil === b.isNil && sameEntries(a.entries, b.entries);
  }
  return a instanceof GoStruct && b instanceof GoStruct && sameEntries(a.fields, b.fields);
}

function sameEntries(a: ReadonlyMap<Scalar, Value>, b: ReadonlyMap<Scalar, Value>): boolean {
  if (a.size !== b.size) return false;
  spend(a.size);
  return nested(() => [...a].every(([key, value]) => deepEqual(value, b.get(key))));
}

/** Go orders keys of different types by where the linker put each type. This is the usual order. */
const KEY_TYPES = ['<nil>', 'string', 'uint64', 'int', 'float64', 'bool'];

function compareKeys(a: Scalar, b: Scalar): number {
  spend(1);
  if (typeof a === 'string' && typeof b === 'string') return compareStrings(spendOn(a), spendOn(b));
  const byType = KEY_TYPES.indexOf(typeOf(a)) - KEY_TYPES.indexOf(typeOf(b));
  if (byType || a === null || b === null) return byType;
  return Number.isNaN(a) || a < b ? -1 : 1;
}

/** In the order in which `range` and fmt visit a map. */
export const sortedEntries = (map: GoMap): [Scalar, Value][] =>
  [...map.entries].sort(([a], [b]) => compareKeys(a, b));

export const sortStrings = (texts: string[]): string[] => texts.sort(compareKeys);
