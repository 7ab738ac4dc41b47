import { show } from './go/format.js';
import { nested, spend } from './limits.js';
import {
  Complex,
  exportedFields,
  GoMap,
  GoSlice,
  GoStruct,
  SizedInt,
  type Value,
} from './values.js';
import { Version } from './version.js';

export type Json = null | boolean | number | string | Json[] | { [key: string]: Json };

export function plainOf(value: Value): Json {
  spend(1);
  if (typeof value === 'bigint') return Number(value);
  if (value === null || typeof value !== 'object') return value;
  if (value instanceof SizedInt) return Number(value.value);
  if (value instanceof Complex) return show(value);
  if (value instanceof GoSlice) return nested(() => value.items.map(plainOf));
  // Without a prototype, `__proto__` and `constructor` are keys like any other.
  const object = Object.create(null) as Record<string, Json>;
  for (const [key, item] of value instanceof GoMap ? value.entries : exportedFields(value)) {
    object[show(key)] = nested(() => plainOf(item));
  }
  return object;
}

export function copyOf(value: Value): Value {
  spend(1);
  if (value instanceof GoSlice) {
    return new GoSlice(
      value.type,
      nested(() => value.items.map(copyOf)),
      value.isNil,
    );
  }
  if (value instanceof GoMap) return new GoMap(value.type, copyEntries(value.entries), value.isNil);
  if (value instanceof Version) {
    // Sprig's copier cannot see the private fields of a version, so its copy is 0.0.0.
    const zero = { major: 0n, minor: 0n, patch: 0n, pre: '', metadata: '', original: '' };
    return new Version(zero, value.isPointer);
  }
  return value instanceof GoStruct ? new GoStruct(value.type, copyEntries(value.fields)) : value;
}

function copyEntries<Key>(entries: ReadonlyMap<Key, Value>): Map<Key, Value> {
  const copy = new Map<Key, Value>();
  for (const [key, item] of entries)
    copy.set(
      key,
      nested(() => copyOf(item)),
    );
  return copy;
}
