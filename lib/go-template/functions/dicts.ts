import { fail } from '../errors.js';
import { sortedEntries } from '../go/compare.js';
import { show } from '../go/format.js';
import { spend } from '../limits.js';
import { dict, GoMap, list, type Scalar, stringList, type Value } from '../values.js';
import { merge } from './merge.js';
import { DICT, fn, type Functions, variadic } from './signature.js';

export const DICTS: Functions = {
  dict: variadic([], 'any', (values) => {
    const result = dict();
    for (let index = 0; index < values.length; index += 2) {
      const [key = null, value = ''] = values.slice(index, index + 2);
      result.entries.set(show(key), value);
    }
    return result;
  }),
  set: fn([DICT, 'string', 'any'], (map, key, value) => {
    if (map.isNil) fail('assignment to entry in nil map');
    map.entries.set(key, value);
    return map;
  }),
  unset: fn([DICT, 'string'], (map, key) => {
    map.entries.delete(key);
    return map;
  }),
  hasKey: fn([DICT, 'string'], ({ entries }, key) => entries.has(key)),
  pluck: variadic(['string'], DICT, (key, maps) =>
    list(maps.map(({ entries }) => entries.get(key)).filter((value) => value !== undefined)),
  ),
  // Go gives these two in a random order.
  keys: variadic([], DICT, (maps) =>
    stringList(maps.flatMap(sortedEntries).map(([key]) => show(key))),
  ),
  values: fn([DICT], (map) => list(sortedEntries(map).map(([, value]) => value))),
  pick: variadic([DICT], 'string', (map, keys) => select(map, keys, true)),
  omit: variadic([DICT], 'string', (map, keys) => select(map, keys, false)),
  merge: variadic([DICT], DICT, (target, sources) => merge(target, sources, false)),
  mergeOverwrite: variadic([DICT], DICT, (target, sources) => merge(target, sources, true)),
};

function select({ entries }: GoMap, keys: string[], listed: boolean): Value {
  spend(entries.size);
  const names = new Set<Scalar>(keys);
  return new GoMap(DICT, new Map([...entries].filter(([key]) => names.has(key) === listed)));
}
