import { spend } from '../limits.js';

/** The number 0.digits × 10^point. Zero has no digits. */
interface Decimal {
  readonly digits: string;
  readonly point: number;
}

const ZERO: Decimal = { digits: '', point: 1 };
const MANTISSA_BITS = 52;

/** Go's `strconv.FormatFloat`. Without a precision, the fewest digits that identify the value. */
export function formatFloat(value: number, verb: string, precision?: number): string {
  if (Number.isNaN(value)) return 'NaN';
  if (!Number.isFinite(value)) return value > 0 ? '+Inf' : '-Inf';
  const lower = verb.toLowerCase();
  const text = formatMagnitude(Math.abs(value), lower, precision);
  return (
    (value < 0 || Object.is(value, -0) ? '-' : '') + (verb === lower ? text : text.toUpperCase())
  );
}

function formatMagnitude(value: number, verb: string, precision: number | undefined): string {
  if (verb === 'x') return hexadecimal(value, precision);
  if (verb === 'b') {
    const [mantissa, exponent] = binaryParts(value);
    return `${mantissa}p${signed(exponent, 1)}`;
  }
  if (precision === undefined) return general(shortest(value), 6);
  const all = exact(value);
  if (verb === 'e') return scientific(rounded(all, precision + 1), precision);
  if (verb === 'f') return fixed(rounded(all, all.point + precision), precision);
  return general(rounded(all, precision || 1), precision || 1);
}

/** The value is mantissa × 2^exponent. */
function binaryParts(value: number): [mantissa: bigint, exponent: number] {
  const bytes = Buffer.alloc(8);
  bytes.writeDoubleBE(value);
  const biased = bytes.readUInt16BE() >> 4;
  const fraction = BigInt.asUintN(MANTISSA_BITS, bytes.readBigUInt64BE());
  return biased ? [fraction | (1n << BigInt(MANTISSA_BITS)), biased - 1075] : [fraction, -1074];
}

function decimal(digits: string, point: number): Decimal {
  let end = digits.length;
  while (digits[end - 1] === '0') end--;
  return end ? { digits: digits.slice(0, end), point } : ZERO;
}

function shortest(value: number): Decimal {
  const [mantissa = '', exponent] = value.toExponential().split('e');
  return decimal(mantissa.replace('.', ''), Number(exponent) + 1);
}

/** Every digit. `toFixed` will not do: it rounds a tie up, where Go rounds it to even. */
function exact(value: number): Decimal {
  const [mantissa, exponent] = binaryParts(value);
  const scale = exponent < 0 ? 5n ** BigInt(-exponent) : 2n ** BigInt(exponent);
  const digits = String(mantissa * scale);
  spend(digits.length >> 2);
  return decimal(digits, digits.length + Math.min(exponent, 0));
}

function rounded({ digits, point }: Decimal, count: number): Decimal {
  if (count >= digits.length) return { digits, point };
  if (count < 0) return ZERO;
  const kept = String(divideToEven(BigInt(digits), 10n ** BigInt(digits.length - count)));
  return decimal(kept, point + kept.length - count);
}

function divideToEven(dividend: bigint, divisor: bigint): bigint {
  const quotient = dividend / divisor;
  const excess = 2n * (dividend % divisor) - divisor;
  return excess > 0n || (excess === 0n && quotient % 2n === 1n) ? quotient + 1n : quotient;
}

const signed = (exponent: number, digits: number): string =>
  (exponent < 0 ? '-' : '+') + String(Math.abs(exponent)).padStart(digits, '0');

const fractionPart = (digits: string, places: number): string =>
  places > 0 ? `.${digits.padEnd(places, '0')}` : '';

const scientific = ({ digits, point }: Decimal, places: number): string =>
  `${digits[0] ?? '0'}${fractionPart(digits.slice(1), places)}e${signed(point - 1, 2)}`;

function fixed({ digits, point }: Decimal, places: number): string {
  if (point <= 0) return `0${fractionPart('0'.repeat(-point) + digits, places)}`;
  return digits.slice(0, point).padEnd(point, '0') + fractionPart(digits.slice(point), places);
}

function general(number: Decimal, wholeDigits: number): string {
  const { digits, point } = number;
  return point < -3 || point > wholeDigits
    ? scientific(number, digits.length - 1)
    : fixed(number, digits.length - point);
}

function hexadecimal(value: number, precision: number | undefined): string {
  if (value === 0) return `0x0${fractionPart('', precision ?? 0)}p+00`;
  const [mantissa, exponent] = binaryParts(value);
  const bits = mantissa.toString(2).length - 1;
  const places = Math.min(precision ?? Infinity, MANTISSA_BITS / 4);
  const digits = divideToEven(mantissa << BigInt(4 * places), 1n << BigInt(bits)).toString(16);
  // Rounding can carry 1.ff up to 2.00, which is written as 1.00 with a higher exponent.
  const power = exponent + bits + (digits.startsWith('2') ? 1 : 0);
  const fraction = digits.slice(1).replace(/0+$/, '');
  return `0x1${fractionPart(fraction, precision ?? fraction.length)}p${signed(power, 2)}`;
}
