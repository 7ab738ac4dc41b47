/** Sprig reads anything as a number, and what it cannot read as 0. Its arithmetic gives `int64`. */
import { fail } from '../errors.js';
import { show } from '../go/format.js';
import { parseGoFloat, parseGoInt, parseGoUint, truncateFloat } from '../go/parse-number.js';
import { spend } from '../limits.js';
import { GoSlice, int64, integerOf, MAX_INT, MIN_INT, type Value } from '../values.js';
import { fn, type Functions, type GoFunction, variadic } from './signature.js';

type Operation = (a: bigint, b: bigint) => bigint;

const fold = (operation: Operation, first: Value, rest: Value[]): Value =>
  int64(rest.map(toInteger).reduce((a, b) => BigInt.asIntN(64, operation(a, b)), toInteger(first)));

const ofTwo = (operation: Operation): GoFunction =>
  fn(['any', 'any'], (a, b) => fold(operation, a, [b]));

const ofMany = (operation: Operation): GoFunction =>
  variadic(['any'], 'any', (first, rest) => fold(operation, first, rest));

const divisor = (value: bigint): bigint => value || fail('integer divide by zero');

const max = ofMany((a, b) => (b > a ? b : a));

export const NUMBERS: Functions = {
  int: fn(['any'], toInteger),
  int64: fn(['any'], (value) => int64(toInteger(value))),
  float64: fn(['any'], toFloat),
  atoi: fn(['string'], atoi),
  toDecimal: fn(['any'], (value) => int64(parseGoInt(show(value), 8) ?? 0n)),
  add: variadic([], 'any', (values) => fold((a, b) => a + b, 0n, values)),
  add1: fn(['any'], (value) => int64(toInteger(value) + 1n)),
  sub: ofTwo((a, b) => a - b),
  mul: ofMany((a, b) => a * b),
  div: ofTwo((a, b) => a / divisor(b)),
  mod: ofTwo((a, b) => a % divisor(b)),
  max,
  biggest: max,
  min: ofMany((a, b) => (b < a ? b : a)),
  ceil: fn(['any'], (value) => Math.ceil(toFloat(value))),
  floor: fn(['any'], (value) => Math.floor(toFloat(value))),
  round: variadic(['any', 'int'], 'float64', (value, places, [threshold = 0.5]) => {
    const scale = powerOfTen(places);
    const scaled = scale * toFloat(value);
    // The remainder of a negative number is negative, so Sprig rounds those down.
    return (scaled % 1 >= threshold ? Math.ceil(scaled) : Math.floor(scaled)) / scale;
  }),
  until: fn(['int'], (stop) => sequence(0n, stop, stop < 0 ? -1n : 1n)),
  untilStep: fn(['int', 'int', 'int'], sequence),
};

export function toInteger(value: Value): bigint {
  if (typeof value === 'string') return parseGoInt(value, 10) ?? 0n;
  if (typeof value === 'number') return truncateFloat(value);
  const integer = integerOf(value) ?? BigInt(value === true);
  return integer > MAX_INT ? MAX_INT : integer;
}

function toFloat(value: Value): number {
  if (typeof value === 'string') return parseGoFloat(value) ?? 0;
  return typeof value === 'number' ? value : Number(integerOf(value) ?? value === true);
}

/** Unlike `int`, this gives the nearest `int` for a number that is out of range. */
function atoi(text: string): bigint {
  const [, sign, digits, rest] = /^([+-]?)(\d*)([^]?)/.exec(text) ?? [];
  const overflows = digits && (!rest || parseGoUint(digits, 10) === undefined);
  return parseGoInt(text, 10) ?? (overflows ? (sign === '-' ? MIN_INT : MAX_INT) : 0n);
}

/** By squaring, which rounds as Go's `math.Pow` does. */
function powerOfTen(exponent: bigint): number {
  let result = 1;
  for (let [bits, square] = [exponent < 0 ? -exponent : exponent, 10]; bits; bits >>= 1n) {
    if (bits & 1n) result *= square;
    square *= square;
  }
  return exponent < 0 ? 1 / result : result;
}

function sequence(start: bigint, stop: bigint, step: bigint): GoSlice {
  const items: bigint[] = [];
  for (let item = start; step > 0 ? item < stop : step < 0 && item > stop;) {
    spend(1);
    items.push(item);
    item = BigInt.asIntN(64, item + step);
  }
  return new GoSlice('[]int', items);
}
