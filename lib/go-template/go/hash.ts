/** The numbers that mitchellh/hashstructure 1.1 gives with its default options. */
import { nested, spend } from '../limits.js';
import {
  Complex,
  exportedFields,
  GoMap,
  GoSlice,
  GoStruct,
  SizedInt,
  type Value,
} from '../values.js';
import { toBytes } from './bytes.js';

/** The bits of Go's `math.NaN()`. */
const NAN = 0x7ff8000000000001n;

class Unhashable extends Error {}

/** Undefined where the library returns an error. */
export function hashStructure(value: Value): bigint | undefined {
  try {
    return hashOf(value);
  } catch (error) {
    if (!(error instanceof Unhashable)) throw error;
    spend(20);
    return undefined;
  }
}

function hashOf(value: Value): bigint {
  if (value instanceof Complex) throw new Unhashable();
  if (value instanceof GoSlice) {
    return nested(() => value.items.reduce<bigint>((sum, item) => pair(sum, hashOf(item)), 0n));
  }
  if (value instanceof GoMap) return unordered(0n, value.entries);
  if (value instanceof GoStruct) {
    return unordered(hashOf(value.type.replace(/.*\./, '')), exportedFields(value));
  }
  return fnv1(bytesOf(value));
}

function unordered(start: bigint, entries: Iterable<readonly [Value, Value]>): bigint {
  let sum = start;
  for (const [key, item] of entries) sum ^= nested(() => pair(hashOf(key), hashOf(item)));
  return sum;
}

const pair = (a: bigint, b: bigint): bigint => fnv1(littleEndian(a, b));

function bytesOf(value: null | boolean | string | number | bigint | SizedInt): Buffer {
  if (typeof value === 'string') return toBytes(value);
  if (typeof value === 'boolean') return Buffer.of(Number(value));
  if (value instanceof SizedInt) {
    return littleEndian(value.value).subarray(0, value.type === 'uint8' ? 1 : 8);
  }
  if (typeof value !== 'number') return littleEndian(value ?? 0n);
  const bytes = littleEndian(NAN);
  if (!Number.isNaN(value)) bytes.writeDoubleLE(value);
  return bytes;
}

function littleEndian(...words: bigint[]): Buffer {
  const bytes = Buffer.allocUnsafe(8 * words.length);
  words.forEach((word, index) => bytes.writeBigUInt64LE(BigInt.asUintN(64, word), 8 * index));
  return bytes;
}

/** FNV-1 with 64 bits, kept as two halves because BigInt is slow. Its prime is 2^40 + 435. */
function fnv1(bytes: Buffer): bigint {
  spend(2 + (bytes.length >> 4));
  let [high, low] = [0xcbf29ce4, 0x84222325];
  for (const byte of bytes) {
    const product = low * 435;
    high = (high * 435 + low * 256 + Math.floor(product / 2 ** 32)) >>> 0;
    low = (product ^ byte) >>> 0;
  }
  return (BigInt(high) << 32n) | BigInt(low);
}
