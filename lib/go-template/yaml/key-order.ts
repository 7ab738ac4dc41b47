/** The order in which go-yaml v3 writes keys: numbers first, and `a2` before `a10`. */
import { withReplacementCharacters } from '../go/bytes.js';
import { codeOf } from '../go/unicode.js';
import { spend } from '../limits.js';
import { type Scalar, typeOf } from '../values.js';

const TYPES = ['bool', 'int', 'uint64', 'float64', '<nil>', 'string'];

const isNumeric = (key: Scalar): key is boolean | number | bigint =>
  key !== null && typeof key !== 'string';

export function compareYamlKeys(a: Scalar, b: Scalar): number {
  spend(1);
  if (typeof a === 'string' && typeof b === 'string') {
    return compareNaturally(withReplacementCharacters(a), withReplacementCharacters(b));
  }
  const byType = TYPES.indexOf(typeOf(a)) - TYPES.indexOf(typeOf(b));
  if (!isNumeric(a) || !isNumeric(b)) return byType;
  return Number(a) - Number(b) || byType || (a < b ? -1 : 1);
}

function compareNaturally(a: string, b: string): number {
  let same = 0;
  while (same < a.length && a.codePointAt(same) === b.codePointAt(same)) same++;
  spend(same >> 3);
  const [left, right] = [a.slice(same), b.slice(same)];
  if (!left || !right) return left.length - right.length;
  const byCharacter = codeOf(left) - codeOf(right);
  const [leftIsLetter, rightIsLetter] = [/^\p{L}/u.test(left), /^\p{L}/u.test(right)];
  if (leftIsLetter && rightIsLetter) return byCharacter;
  const digitsBefore = /$(?<=(\p{Nd}*))/uy;
  digitsBefore.lastIndex = same;
  const before = digitsBefore.exec(a.slice(0, same))?.[1] ?? '';
  // A letter comes last, unless it ends a number.
  if (leftIsLetter || rightIsLetter) return leftIsLetter === Boolean(before) ? -1 : 1;
  const [first = '', second = ''] = [left, right].map((rest) => /^\p{Nd}*/u.exec(rest)?.[0]);
  // A zero in the middle of a number counts, and a leading one does not.
  const isInside = /[^0]/.test(before) && (left.startsWith('0') || right.startsWith('0'));
  const difference = numberOf(first, isInside) - numberOf(second, isInside);
  return Number(difference) || first.length - second.length || byCharacter;
}

/** It overflows as Go's `int64` does. */
function numberOf(digits: string, isInside: boolean): bigint {
  spend(digits.length);
  let value = BigInt(isInside);
  for (const digit of digits) value = BigInt.asIntN(64, value * 10n + BigInt(codeOf(digit) - 48));
  return value;
}
