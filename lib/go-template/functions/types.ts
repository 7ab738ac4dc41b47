/** Sprig's functions for defaults, and those that ask about a value's type. */
import { copyOf } from '../convert.js';
import { abridged, fail } from '../errors.js';
import { deepEqual, isTrue } from '../go/compare.js';
import { GoMap, GoSlice, GoStruct, typeOf, type Value } from '../values.js';
import { isPointer } from '../version.js';
import { fn, type Functions, variadic } from './signature.js';

export const TYPES: Functions = {
  default: variadic(['any'], 'any', (fallback, [given = null]) =>
    isTrue(given) ? given : fallback,
  ),
  empty: fn(['any'], (value) => !isTrue(value)),
  coalesce: variadic([], 'any', (values) => values.find(isTrue) ?? null),
  ternary: fn(['any', 'any', 'bool'], (yes, no, condition) => (condition ? yes : no)),
  fail: fn(['string'], (message) => fail(abridged(message, 500))),
  typeOf: fn(['any'], typeOf),
  typeIs: fn(['string', 'any'], (type, value) => typeOf(value) === type),
  typeIsLike: fn(['string', 'any'], (type, value) => [type, `*${type}`].includes(typeOf(value))),
  kindOf: fn(['any'], kindOf),
  kindIs: fn(['string', 'any'], (kind, value) => kindOf(value) === kind),
  deepEqual: fn(['any', 'any'], deepEqual),
  deepCopy: fn(['any'], (value) => copyOf(value ?? fail("can't copy nil"))),
};

function kindOf(value: Value): string {
  if (value === null) return 'invalid';
  if (value instanceof GoMap) return 'map';
  if (value instanceof GoSlice) return 'slice';
  if (value instanceof GoStruct) return isPointer(value) ? 'ptr' : 'struct';
  return typeOf(value);
}
