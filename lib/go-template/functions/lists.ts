import { fail } from '../errors.js';
import { deepEqual, isTrue, sortStrings } from '../go/compare.js';
import { show } from '../go/format.js';
import { joined, spend } from '../limits.js';
import { GoSlice, list, stringList, typeOf, type Value } from '../values.js';
import { toInteger } from './numbers.js';
import { fn, type Functions, type GoFunction, variadic } from './signature.js';
import { textsOf } from './strings.js';

const sliceOf = (value: Value): GoSlice =>
  value instanceof GoSlice ? value : fail(`a ${typeOf(value)} is not a list`);

/** The items of a list that is about to be copied. */
function itemsOf(value: Value): Value[] {
  const { items } = sliceOf(value);
  spend(items.length >> 1);
  return items;
}

const nilList = (): GoSlice => new GoSlice('[]interface {}', [], true);

const holds = (items: Value[], wanted: Value): boolean =>
  items.some((item) => deepEqual(wanted, item));

const shortened = (start: number, end?: number): GoFunction =>
  fn(['any'], (value) =>
    isTrue(sliceOf(value)) ? list(itemsOf(value).slice(start, end)) : nilList(),
  );

const append = fn(['any', 'any'], (value, item) => list([...itemsOf(value), item]));

export const LISTS: Functions = {
  list: variadic([], 'any', list),
  tuple: variadic([], 'any', list),
  append,
  push: append,
  prepend: fn(['any', 'any'], (value, item) => list([item, ...itemsOf(value)])),
  first: fn(['any'], (value) => sliceOf(value).items[0] ?? null),
  last: fn(['any'], (value) => sliceOf(value).items.at(-1) ?? null),
  rest: shortened(1),
  initial: shortened(0, -1),
  reverse: fn(['any'], (value) => list(itemsOf(value).toReversed())),
  compact: fn(['any'], (value) => list(itemsOf(value).filter(isTrue))),
  uniq: fn(['any'], (value) => list(unique(itemsOf(value)))),
  without: variadic(['any'], 'any', (value, unwanted) =>
    list(itemsOf(value).filter((item) => !holds(unwanted, item))),
  ),
  has: fn(['any', 'any'], (wanted, value) => value !== null && holds(sliceOf(value).items, wanted)),
  concat: variadic([], 'any', (values) => {
    const items = values.flatMap(itemsOf);
    spend(items.length);
    return items.length ? list(items) : nilList();
  }),
  slice: variadic(['any'], 'any', (value, bounds) => {
    const items = itemsOf(value);
    if (!items.length) return null;
    const [start = 0, end = items.length] = bounds.map((bound) => Number(toInteger(bound)));
    if (start < 0 || start > end || end > items.length) fail('slice index out of bounds');
    return new GoSlice(sliceOf(value).type, items.slice(start, end));
  }),
  toStrings: fn(['any'], stringsOf),
  join: fn(['string', 'any'], (separator, value) =>
    joined(textsOf(stringsOf(value).items), separator),
  ),
  sortAlpha: fn(['any'], (value) => {
    const strings = value instanceof GoSlice ? stringsOf(value) : stringList([show(value)]);
    // A `[]string` is sorted in place, so a variable that holds it changes too.
    sortStrings(strings.items as string[]);
    return strings;
  }),
};

function stringsOf(value: Value): GoSlice {
  if (!(value instanceof GoSlice)) return stringList(textsOf([value]));
  return value.type === '[]string' ? value : stringList(textsOf(value.items));
}

function unique(items: Value[]): Value[] {
  spend(items.length);
  const scalars = new Set<Value>();
  const others: Value[] = [];
  return items.filter((item) => {
    if (typeof item === 'object') return !holds(others, item) && others.push(item) > 0;
    return Number.isNaN(item) || scalars.size < scalars.add(item).size;
  });
}
