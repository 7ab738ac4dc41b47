/**
 * A Go string holds any bytes, and `trunc` or `b64dec` can leave some that are not UTF-8. Each such
 * byte is kept as the lone surrogate U+DC00 plus its value, so that nothing is lost.
 */
import { isUtf8 } from 'node:buffer';
import { replaced, spend } from '../limits.js';

const STRAY_BASE = 0xdc00;
const NOT_ASCII = /[\u0080-\uffff]/;
const STRAY = /\p{Surrogate}/u;

/** One well-formed multi-byte sequence, or else one byte above ASCII. */
const SEQUENCE =
  /[\xc2-\xdf][\x80-\xbf]|(?:\xe0[\xa0-\xbf]|\xed[\x80-\x9f]|[\xe1-\xec\xee\xef][\x80-\xbf])[\x80-\xbf]|(?:\xf0[\x90-\xbf]|[\xf1-\xf3][\x80-\xbf]|\xf4[\x80-\x8f])[\x80-\xbf]{2}|[\x80-\xff]/g;

export const isAscii = (text: string): boolean => !NOT_ASCII.test(text);

export const isValidUtf8 = (text: string): boolean => !STRAY.test(text);

/** The byte that a character stands for, if it is a stray one. */
export function strayByte(character: string): number | undefined {
  const byte = character.charCodeAt(0) - STRAY_BASE;
  return byte >= 0x80 && byte <= 0xff ? byte : undefined;
}

/** The bytes of a Go string. Write rendered text with this, since it may not be valid UTF-8. */
export function toBytes(text: string): Buffer {
  if (isValidUtf8(text)) return Buffer.from(text);
  spend(text.length);
  const bytes = Buffer.alloc(Buffer.byteLength(text));
  let end = 0;
  for (const character of text) {
    const byte = strayByte(character);
    end = byte === undefined ? end + bytes.write(character, end) : bytes.writeUInt8(byte, end);
  }
  return bytes.subarray(0, end);
}

export function fromBytes(bytes: Buffer): string {
  if (isUtf8(bytes)) return bytes.toString();
  return replaced(bytes.toString('latin1'), SEQUENCE, (sequence) =>
    sequence.length > 1
      ? Buffer.from(sequence, 'latin1').toString()
      : String.fromCharCode(STRAY_BASE + sequence.charCodeAt(0)),
  );
}

/** One character for each byte, so that JavaScript's string methods count as Go does. */
export const toBinary = (text: string): string =>
  isAscii(text) ? text : toBytes(text).toString('latin1');

export const fromBinary = (binary: string): string =>
  isAscii(binary) ? binary : fromBytes(Buffer.from(binary, 'latin1'));

export const byteLength = (text: string): number => toBinary(text).length;

/** Stray bytes that a concatenation brought together may form a character again. */
export const rejoined = (text: string): string =>
  isValidUtf8(text) ? text : fromBytes(toBytes(text));

/** What Go sees when it reads a string as characters. */
export const withReplacementCharacters = (text: string): string =>
  isValidUtf8(text) ? text : Buffer.from(text).toString();

/** The order of Go's `<` on strings, which compares bytes. */
export function compareStrings(a: string, b: string): number {
  const [left, right] = [toBinary(a), toBinary(b)];
  return left < right ? -1 : Number(left > right);
}
