import { fail } from '../errors.js';
import { compareStrings } from '../go/bytes.js';
import { deepEqual } from '../go/compare.js';
import { Complex, GoMap, GoSlice, GoStruct, integerOf, typeOf, type Value } from '../values.js';
import { isPointer, Version } from '../version.js';
import { fn, type Functions, variadic } from './signature.js';

export const COMPARISONS: Functions = {
  eq: variadic(['any'], 'any', (value, others) =>
    others.length ? others.some((other) => equal(value, other)) : fail('nothing to compare with'),
  ),
  ne: fn(['any', 'any'], (a, b) => !equal(a, b)),
  lt: fn(['any', 'any'], less),
  le: fn(['any', 'any'], (a, b) => less(a, b) || equal(a, b)),
  // Go negates, so `gt` and `ge` are true of NaN.
  gt: fn(['any', 'any'], (a, b) => !less(a, b) && !equal(a, b)),
  ge: fn(['any', 'any'], (a, b) => !less(a, b)),
};

function incomparable(a: Value, b: Value): never {
  fail(`incompatible types for comparison: ${typeOf(a)} and ${typeOf(b)}`);
}

const isNil = (value: Value): boolean =>
  value === null || ((value instanceof GoMap || value instanceof GoSlice) && value.isNil);

function equal(a: Value, b: Value): boolean {
  const [left, right] = [integerOf(a), integerOf(b)];
  if (left !== undefined && right !== undefined) return left === right;
  if (a === null || b === null) return isNil(a) && isNil(b);
  if (typeof a !== 'object') return typeof a === typeof b ? a === b : incomparable(a, b);
  if (a instanceof Complex && b instanceof Complex) return deepEqual(a, b);
  if (a instanceof Version && b instanceof Version && a.type === b.type) {
    return a.isPointer ? a === b : deepEqual(a, b);
  }
  if (a instanceof GoStruct && !isPointer(a) && b instanceof Version && !b.isPointer) return false;
  // Maps and slices can be compared only with nil.
  const isSameKind = a.constructor === b.constructor;
  return isSameKind && (isNil(a) || isNil(b)) ? isNil(a) && isNil(b) : incomparable(a, b);
}

function less(a: Value, b: Value): boolean {
  const [left, right] = [integerOf(a), integerOf(b)];
  if (left !== undefined && right !== undefined) return left < right;
  if (typeof a === 'number' && typeof b === 'number') return a < b;
  if (typeof a === 'string' && typeof b === 'string') return compareStrings(a, b) < 0;
  return incomparable(a, b);
}
