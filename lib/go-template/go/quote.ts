import { replaced } from '../limits.js';
import { fromBinary, strayByte, toBinary } from './bytes.js';
import { codeOf, hex, isPrintable } from './unicode.js';

const NAMED = { letters: 'abfnrtv\\', characters: '\x07\b\f\n\r\t\v\\' };
const ESCAPE = /\\(?:x[\da-fA-F]{2}|u[\da-fA-F]{4}|U[\da-fA-F]{8}|[0-7]{3}|[^]?)/g;

/** Go's `strconv.Quote` and its relatives. */
export function quote(text: string, mark: '"' | "'" = '"', asciiOnly = false): string {
  const body = replaced(text, /["'\\]|[^ -~]/gu, (character) => {
    const named = NAMED.letters[NAMED.characters.indexOf(character)];
    if (named) return `\\${named}`;
    if (character === mark) return `\\${mark}`;
    const code = codeOf(character);
    if (isPrintable(character) && (code < 0x80 || !asciiOnly)) return character;
    const byte = code < 0x80 ? code : strayByte(character);
    if (byte !== undefined) return `\\x${hex(byte, 2)}`;
    return code > 0xffff ? `\\U${hex(code, 8)}` : `\\u${hex(code, 4)}`;
  });
  return mark + body + mark;
}

export const isCodePoint = (code: number): boolean =>
  code >= 0 && code <= 0x10ffff && (code < 0xd800 || code > 0xdfff);

/** The number that an escape stands for, or undefined if Go has no such escape. */
function escapedCode(escape: string, mark: string): number | undefined {
  const letter = escape.charAt(1);
  if (escape.length <= 2) {
    const named = letter && NAMED.characters[NAMED.letters.indexOf(letter)];
    return (letter === mark ? mark : named)?.codePointAt(0);
  }
  if (/\d/.test(letter)) return letter < '4' ? parseInt(escape.slice(1), 8) : undefined;
  const code = parseInt(escape.slice(2), 16);
  return isCodePoint(code) ? code : undefined;
}

/** The value of a string literal, given without its quotes. Undefined if an escape is wrong. */
export function unescapeString(body: string): string | undefined {
  const wrong: string[] = [];
  const binary = replaced(toBinary(body), ESCAPE, (escape) => {
    const code = escapedCode(escape, '"');
    if (code === undefined) wrong.push(escape);
    // `\u` names a character, and every other escape names one byte.
    const character = String.fromCodePoint(code ?? 0);
    return /^\\u/i.test(escape) ? toBinary(character) : character;
  });
  return wrong.length ? undefined : fromBinary(binary);
}

/** The value of a character literal, given without its quotes. Undefined unless it holds one. */
export function unescapeCharacter(body: string): number | undefined {
  if (body.match(ESCAPE)?.[0] === body) return escapedCode(body, "'");
  return /^[^]$/u.test(body) ? codeOf(body) : undefined;
}
