/** Go's own functions, apart from the comparisons. Its `slice` is hidden by Sprig's. */
import { fail } from '../errors.js';
import { byteLength, strayByte, toBinary } from '../go/bytes.js';
import { isTrue } from '../go/compare.js';
import { show, sprint } from '../go/format.js';
import { sprintf } from '../go/printf.js';
import { codeOf, hex, isPrintable } from '../go/unicode.js';
import { escapeUrl } from '../go/url-escape.js';
import { joined, replaced } from '../limits.js';
import { GoMap, GoSlice, integerOf, SizedInt, typeOf, type Value } from '../values.js';
import { fn, type Functions, type GoFunction, variadic } from './signature.js';

const HTML = new Map([
  ['\0', '\ufffd'],
  ['&', '&amp;'],
  ['<', '&lt;'],
  ['>', '&gt;'],
]);

/** The evaluator returns early when an operand decides, so only the last one is left to give. */
const lastOperand = variadic(['any'], 'any', (first, rest) => [first, ...rest].pop() ?? null);

const escaper = (escape: (text: string) => string): GoFunction =>
  variadic([], 'any', (values) => escape(sprint(values.map((value) => value ?? '<no value>'))));

export const BUILTINS: Functions = {
  and: lastOperand,
  or: lastOperand,
  not: fn(['any'], (value) => !isTrue(value)),
  len: fn(['any'], (value) => BigInt(lengthOf(value))),
  index: variadic(['any'], 'any', (value, keys) =>
    keys.reduce(itemOf, value ?? fail('index of nil')),
  ),
  // No value that a template can reach is a function.
  call: variadic(['any'], 'any', (value) => fail(`a ${typeOf(value)} is not a function`)),
  print: variadic([], 'any', sprint),
  println: variadic([], 'any', (values) => `${joined(values.map(show), ' ')}\n`),
  printf: variadic(['string'], 'any', sprintf),
  html: escaper((text) =>
    replaced(text, /["'&<>\0]/g, (character) => HTML.get(character) ?? `&#${codeOf(character)};`),
  ),
  js: escaper((text) => replaced(text, /["'\\<>&=]|[^ -\x7f]/gu, escapeForJavaScript)),
  urlquery: escaper((text) => escapeUrl(text, 'query')),
};

function escapeForJavaScript(character: string): string {
  if (`"'\\`.includes(character)) return `\\${character}`;
  const code = codeOf(character);
  const isKept = code >= 0x80 && (isPrintable(character) || strayByte(character) !== undefined);
  return isKept ? character : `\\u${hex(code, 4).toUpperCase()}`;
}

function lengthOf(value: Value): number {
  if (typeof value === 'string') return byteLength(value);
  if (value instanceof GoSlice) return value.items.length;
  return value instanceof GoMap ? value.entries.size : fail(`a ${typeOf(value)} has no length`);
}

function itemOf(collection: Value, key: Value): Value {
  if (collection instanceof GoMap) return entryOf(collection, key);
  if (typeof collection !== 'string' && !(collection instanceof GoSlice)) {
    fail(`can't index a ${typeOf(collection)}`);
  }
  const index = integerOf(key) ?? fail(`can't index a ${typeOf(collection)} with a ${typeOf(key)}`);
  if (index < 0 || index >= lengthOf(collection)) fail(`index out of range: ${String(index)}`);
  if (collection instanceof GoSlice) return collection.items[Number(index)] ?? null;
  return new SizedInt('uint8', BigInt(toBinary(collection).charCodeAt(Number(index))));
}

function entryOf({ type, entries }: GoMap, key: Value): Value {
  const hasStringKeys = type !== 'map[interface {}]interface {}';
  const isCollection = key instanceof GoMap || key instanceof GoSlice;
  if (hasStringKeys ? typeof key !== 'string' : isCollection) {
    fail(`can't index a ${type} with a ${typeOf(key)}`);
  }
  // An `int64` key does not find the `int` of the same value.
  const found = key === null || typeof key !== 'object' ? entries.get(key) : undefined;
  return found ?? (type === 'map[string]string' ? '' : null);
}
