import { abridged } from '../errors.js';
import { withReplacementCharacters } from '../go/bytes.js';
import { parseGoFloat, parseGoInt, parseGoUint } from '../go/parse-number.js';
import { unescapeCharacter, unescapeString } from '../go/quote.js';
import { Complex } from '../values.js';
import { syntaxError, type Token } from './lexer.js';
import type { Constant } from './nodes.js';

type Meaning = Omit<Constant, 'kind' | 'text'>;

const WORDS = new Map([
  ['true', true],
  ['false', false],
  ['nil', null],
]);

/** The constant that a token spells, or undefined if the token is something else. */
export function constantOf(token: Token): Constant | undefined {
  const { kind, text, line } = token;
  if (kind === 'string') return { kind: 'constant', text, value: stringOf(token) };
  if (kind === 'word' && WORDS.has(text)) return { kind: 'constant', text, value: WORDS.get(text) };
  if (kind !== 'number' && kind !== 'character') return undefined;
  const meaning = kind === 'number' ? number(text) : character(text);
  if (!meaning) syntaxError(`${abridged(text)} is not a valid ${kind}`, line);
  return { kind: 'constant', text, ...meaning };
}

export function stringOf({ text, line }: Token): string {
  const body = text.slice(1, -1);
  if (text.startsWith('`')) return body.replaceAll('\r', '');
  return (
    unescapeString(withReplacementCharacters(body)) ??
    syntaxError(`${abridged(text)} has an invalid escape`, line)
  );
}

function character(text: string): Meaning | undefined {
  const code = unescapeCharacter(withReplacementCharacters(text.slice(1, -1)));
  if (code === undefined) return undefined;
  return { value: BigInt(code), asInteger: BigInt(code), asFloat: code };
}

function number(text: string): Meaning | undefined {
  if (/inf|nan/i.test(text)) return undefined;
  if (text.endsWith('i')) return complex(text.slice(0, -1));
  // Go takes `-0x1e` for a float, because it looks for the prefix only at the very start.
  const looksLikeFloat = /^0x/i.test(text) ? /p/i.test(text) : /[.ep]/i.test(text);
  const integer = parseGoInt(text, 0);
  if (integer !== undefined) {
    const asFloat = Number(integer);
    return { value: looksLikeFloat ? asFloat : integer, asInteger: integer, asFloat };
  }
  const large = parseGoUint(text, 0);
  if (large !== undefined) return { value: undefined, asFloat: Number(large) };
  const value = looksLikeFloat ? parseGoFloat(text) : undefined;
  return value === undefined ? undefined : { value, ...asReal(value) };
}

const asReal = (value: number): Omit<Meaning, 'value'> => ({
  asFloat: value,
  asInteger:
    Number.isInteger(value) && value >= -(2 ** 63) && value < 2 ** 63 ? BigInt(value) : undefined,
});

function complex(text: string): Meaning | undefined {
  const split = text.search(/(?<=[^eEpP])[+-]/);
  const real = split < 0 ? 0 : parseGoFloat(text.slice(0, split));
  const imaginary = parseGoFloat(text.slice(Math.max(split, 0)));
  if (real === undefined || imaginary === undefined) return undefined;
  return { value: new Complex(real, imaginary), ...(imaginary === 0 && asReal(real)) };
}
