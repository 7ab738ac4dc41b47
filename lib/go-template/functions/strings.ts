/** Sprig counts positions and lengths in bytes. */
import { fail } from '../errors.js';
import { fromBinary, toBinary, withReplacementCharacters } from '../go/bytes.js';
import { show } from '../go/format.js';
import { quote } from '../go/quote.js';
import { charactersOf, trim, trimSpace } from '../go/unicode.js';
import { checkLength, joined, spend } from '../limits.js';
import { type GoMap, stringList, stringMap, type Value } from '../values.js';
import { fn, type Functions, type GoFunction, variadic } from './signature.js';

/** A function of a part and the text that it is looked for in. */
const searching = (body: (part: string, text: string) => string | boolean): GoFunction =>
  fn(['string', 'string'], (part, text) => {
    const result = body(toBinary(part), toBinary(text));
    return typeof result === 'string' ? fromBinary(result) : result;
  });

const spaced = (each: (text: string) => string): GoFunction =>
  variadic([], 'any', (values) => joined(textsOf(values).map(each), ' '));

const trimAll = fn(['string', 'string'], (cutset, text) => {
  const characters = new Set(charactersOf(withReplacementCharacters(cutset)));
  return trim(text, (character) => characters.has(withReplacementCharacters(character)));
});

export const STRINGS: Functions = {
  hello: fn([], () => 'Hello!'),
  toString: fn(['any'], show),
  quote: spaced((text) => quote(text)),
  squote: spaced((text) => `'${text}'`),
  cat: spaced((text) => text),
  trim: fn(['string'], trimSpace),
  trimAll,
  trimall: trimAll,
  trimPrefix: searching((part, text) => (text.startsWith(part) ? text.slice(part.length) : text)),
  trimSuffix: searching((part, text) =>
    text.endsWith(part) ? text.slice(0, text.length - part.length) : text,
  ),
  contains: searching((part, text) => text.includes(searchedFor(part, text))),
  hasPrefix: searching((part, text) => text.startsWith(part)),
  hasSuffix: searching((part, text) => text.endsWith(part)),
  trunc: fn(['int', 'string'], (count, text) => {
    const binary = toBinary(text);
    return count < binary.length ? cut(binary, 0n, count) : text;
  }),
  substr: fn(['int', 'int', 'string'], (start, end, text) => {
    const binary = toBinary(text);
    if (start < 0) return cut(binary, 0n, end);
    return cut(binary, start, end < 0 || end > binary.length ? BigInt(binary.length) : end);
  }),
  repeat: fn(['int', 'string'], repeat),
  indent: fn(['int', 'string'], indent),
  nindent: fn(['int', 'string'], (width, text) => `\n${indent(width, text)}`),
  replace: fn(['string', 'string', 'string'], (old, by, text) =>
    joined(old ? split(text, old) : ['', ...charactersOf(text), ''], by),
  ),
  plural: fn(['string', 'string', 'int'], (one, many, count) => (count === 1n ? one : many)),
  splitList: fn(['string', 'string'], (separator, text) => stringList(split(text, separator))),
  split: fn(['string', 'string'], (separator, text) => numbered(split(text, separator))),
  splitn: fn(['string', 'int', 'string'], (separator, count, text) => {
    const parts = split(text, separator);
    if (count === 0n) return numbered([]);
    if (count > 0 && count < parts.length) {
      parts.push(parts.splice(Number(count) - 1).join(separator));
    }
    return numbered(parts);
  }),
};

/** Sprig skips nil wherever it turns several values into text. */
export function textsOf(values: readonly Value[]): string[] {
  spend(values.length);
  return values.filter((value) => value !== null).map(show);
}

function cut(binary: string, start: bigint, end: bigint): string {
  if (start > end || end > binary.length) {
    fail(`slice bounds out of range [${String(start)}:${String(end)}]`);
  }
  return fromBinary(binary.slice(Number(start), Number(end)));
}

function repeat(count: bigint, text: string): string {
  if (count < 0) fail('negative count');
  checkLength(Number(count) * text.length);
  return text && text.repeat(Number(count));
}

function indent(width: bigint, text: string): string {
  const margin = repeat(width, ' ');
  return margin + joined(text.split('\n'), `\n${margin}`);
}

/** JavaScript's search for a long part can compare most of it at every position. */
function searchedFor(part: string, text: string): string {
  spend((part.length >> 8) * Math.max(0, text.length - part.length));
  return part;
}

function split(text: string, separator: string): string[] {
  const parts = separator
    ? toBinary(text)
        .split(toBinary(searchedFor(separator, text)))
        .map(fromBinary)
    : charactersOf(text);
  spend(parts.length);
  return parts;
}

function numbered(parts: string[]): GoMap {
  spend(4 * parts.length);
  return stringMap(parts.map((part, index) => [`_${index}`, part]));
}
