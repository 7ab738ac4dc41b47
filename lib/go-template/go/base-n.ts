/** Go's base64 and base32. Sprig returns a decoder's error as the result, so its offset matters. */
import { spend } from '../limits.js';
import { toBinary } from './bytes.js';

const BASE32 = 'ABCDEFGHIJKLMNOPQRSTUVWXYZ234567';

/** The bytes, or the offset at which the input is corrupt. */
export type Decoded = Buffer | number;

export function decodeBase64(text: string): Decoded {
  const input = toBinary(text);
  const dataEnd = input.search(/[^A-Za-z\d+/\r\n]|$/);
  const data = input.slice(0, dataEnd).replace(/[\r\n]+/g, '');
  const partial = data.length % 4;
  if (dataEnd === input.length) return partial ? dataEnd - partial : Buffer.from(data, 'base64');
  if (input[dataEnd] !== '=' || partial < 2) return dataEnd;
  const afterPadding = (at: number): number => at + 1 + input.slice(at + 1).search(/[^\r\n]|$/);
  let end = afterPadding(dataEnd);
  if (partial === 2) {
    if (input[end] !== '=') return end === input.length ? end : end - 1;
    end = afterPadding(end);
  }
  return end < input.length ? end : Buffer.from(data, 'base64');
}

/** Cuts a run of `from`-bit numbers into `to`-bit numbers. Spare bits are padded or dropped. */
function regroup(numbers: Iterable<number>, from: number, to: number): number[] {
  const result: number[] = [];
  let [pending, bits] = [0, 0];
  for (const number of numbers) {
    pending = ((pending << from) | number) & 0xffff;
    for (bits += from; bits >= to; bits -= to) result.push((pending >> (bits - to)) % (1 << to));
  }
  if (bits && to < from) result.push((pending << (to - bits)) % (1 << to));
  return result;
}

export function encodeBase32(bytes: Buffer): string {
  spend(bytes.length >> 1);
  const digits = regroup(bytes, 8, 5).map((digit) => BASE32.charAt(digit));
  return digits.join('').padEnd(Math.ceil(digits.length / 8) * 8, '=');
}

export function decodeBase32(text: string): Decoded {
  spend(text.length >> 1);
  const input = toBinary(text).replace(/[\r\n]+/g, '');
  const dataEnd = input.search(/[^A-Z2-7]|$/);
  const partial = dataEnd % 8;
  const rest = input.slice(dataEnd);
  if (!rest && partial) return dataEnd - partial;
  if (rest) {
    if (!rest.startsWith('=') || partial < 2 || rest.length > 8) return dataEnd;
    if (partial + rest.length < 8) return input.length;
    const intruder = rest.slice(0, 8 - partial).search(/[^=]/);
    if (intruder >= 0) return dataEnd + intruder - 1;
    if (partial === 3 || partial === 6) return dataEnd;
  }
  const digits = Array.from(input.slice(0, dataEnd), (digit) => BASE32.indexOf(digit));
  return Buffer.from(regroup(digits, 5, 8));
}
