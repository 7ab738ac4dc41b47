import { MAX_INT, MIN_INT } from '../values.js';

export const MAX_UINT = 2n ** 64n - 1n;

const DIGITS = { 8: /^[0-7]+$/, 10: /^\d+$/ };
const PREFIXED = /^(?:0x[\da-f]+|0o[0-7]+|0b[01]+|0[0-7]*|[1-9]\d*)$/i;
const DECIMAL_FLOAT = /^(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?$/i;
const HEX_FLOAT = /^0x(?=\.?[\da-f])([\da-f]*)(?:\.([\da-f]*))?p([+-]?\d+)$/i;

/** An underscore may stand only between two digits, or between a base's prefix and a digit. */
function withoutSeparators(text: string): string {
  const separator = /^0x/i.test(text) ? /(?<=[\da-fx])_(?=[\da-f])/gi : /(?<=\d|^0[ob])_(?=\d)/gi;
  return text.replace(separator, '');
}

const unsigned = (text: string): string => text.replace(/^[+-]/, '');

/** Go's `strconv.ParseUint` to 64 bits, or undefined where it fails. */
export function parseGoUint(text: string, base: 0 | 8 | 10): bigint | undefined {
  const digits = base === 0 ? withoutSeparators(text) : text;
  if (!(base === 0 ? PREFIXED : DIGITS[base]).test(digits)) return undefined;
  // BigInt is slow on long input, and no 64-bit number needs more digits.
  if (digits.replace(/^(0[xob])?0*/i, '').length > 64) return undefined;
  const isOctal = base === 8 || (base === 0 && /^0\d/.test(digits));
  const value = BigInt(isOctal ? `0o${digits}` : digits);
  return value <= MAX_UINT ? value : undefined;
}

/** Go's `strconv.ParseInt` to 64 bits, or undefined where it fails. Base 0 reads a prefix. */
export function parseGoInt(text: string, base: 0 | 8 | 10): bigint | undefined {
  const magnitude = parseGoUint(unsigned(text), base);
  if (magnitude === undefined) return undefined;
  const value = text.startsWith('-') ? -magnitude : magnitude;
  return value >= MIN_INT && value <= MAX_INT ? value : undefined;
}

/** Go's `strconv.ParseFloat`, or undefined where it fails. */
export function parseGoFloat(text: string): number | undefined {
  if (/^nan$/i.test(text)) return NaN;
  const sign = text.startsWith('-') ? -1 : 1;
  const digits = withoutSeparators(unsigned(text));
  if (/^inf(inity)?$/i.test(digits)) return sign * Infinity;
  const magnitude = DECIMAL_FLOAT.test(digits) ? Number(digits) : hexFloat(digits);
  return Number.isFinite(magnitude) ? sign * magnitude : undefined;
}

function hexFloat(text: string): number {
  const match = HEX_FLOAT.exec(text);
  if (!match) return NaN;
  const [, whole = '', fraction = '', power] = match;
  const mantissa = Number(`0x${whole}${fraction}`);
  const exponent = Number(power) - 4 * fraction.length;
  // Two factors, because one power of two can be out of range while the product is not.
  const half = Math.trunc(exponent / 2);
  return mantissa && mantissa * 2 ** half * 2 ** (exponent - half);
}

/** Go's `int64(f)` on amd64, where a value out of range gives the lowest integer. */
export const truncateFloat = (value: number): bigint =>
  Math.abs(value) < 2 ** 63 ? BigInt(Math.trunc(value)) : MIN_INT;
