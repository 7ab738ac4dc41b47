/** How go-yaml v3 chooses among YAML's ways to write a string. */
import { isValidUtf8, toBytes } from '../go/bytes.js';
import { codeOf, hex } from '../go/unicode.js';
import { replaced, spendOn } from '../limits.js';
import { looksLikeOtherType } from './resolve.js';

export interface WrittenScalar {
  readonly text: string;
  /** A literal block that ends with a line break needs no further one. */
  readonly endsLine?: boolean;
  /** Whether it can stand before a colon. Any other key is written after a `?`. */
  readonly isSimpleKey: boolean;
}

const LONGEST_SIMPLE_KEY = 128;
const BASE64_LINE = 70;

/** go-yaml counts everything above U+FFFF as unprintable, so it escapes emoji. */
const UNPRINTABLE = /[^\t\n -~\xa0-\ud7ff\ue000-\ufefe\uff00-\ufffd]/;
const NEEDS_ESCAPE = /["\\\u2028\u2029]|[^ -~\xa0-\ud7ff\ue000-\ufefe\uff00-\ufffd]/gu;
const BREAK = /[\n\r\x85\u2028\u2029]/;
const SPACE_BEFORE_BREAK = / [\n\u2028\u2029]/;
const NOT_PLAIN = /^(?:[ #,[\]{}&*!|>'"%@`]|[?-](?: |$)|---|\.\.\.)|:(?: |$)| #| $|[\u2028\u2029]/;
const LINE = /[^\n\u2028\u2029]+/g;

const ESCAPES = {
  characters: '\0\x07\b\t\n\v\f\r\x1b"\\\x85\xa0\u2028\u2029',
  letters: '0abtnvfre"\\N_LP',
};

/** Lines after the first start with `margin`. */
export function writeString(value: string, margin: string): WrittenScalar {
  if (!isValidUtf8(spendOn(value))) return binary(toBytes(value), margin);
  const isSimpleKey = !BREAK.test(value) && Buffer.byteLength(value) <= LONGEST_SIMPLE_KEY;
  const needsEscapes = UNPRINTABLE.test(value) || SPACE_BEFORE_BREAK.test(value);
  if (value.includes('\n')) {
    if (!needsEscapes && !value.endsWith(' ')) return literal(value, margin);
  } else if (!needsEscapes && !/\t|[\u2028\u2029] /.test(value) && !looksLikeOtherType(value)) {
    return { text: NOT_PLAIN.test(value) ? singleQuoted(value, margin) : value, isSimpleKey };
  }
  return { text: doubleQuoted(value), isSimpleKey };
}

function literal(value: string, margin: string): WrittenScalar {
  const endsLine = BREAK.test(value.slice(-1));
  // The hint is always 4, even where the block is indented by less.
  const hint = /^[ \n\u2028\u2029]/.test(value) ? '4' : '';
  const chomping = !endsLine
    ? '-'
    : value.length === 1 || BREAK.test(value.at(-2) ?? '')
      ? '+'
      : '';
  // go-yaml lets a leading line break end the header, and so loses it.
  const header = `|${hint}${chomping}${BREAK.test(value.charAt(0)) ? '' : '\n'}`;
  const text = header + replaced(value, LINE, (line) => margin + line);
  return { text, endsLine, isSimpleKey: false };
}

function singleQuoted(value: string, margin: string): string {
  const doubled = replaced(value, /'/g, () => "''");
  return `'${replaced(doubled, /[\u2028\u2029](?=[^\u2028\u2029])/g, (end) => end + margin)}'`;
}

function doubleQuoted(value: string): string {
  // After a byte order mark at the start, go-yaml escapes every character.
  const escaped = value.startsWith('\ufeff') ? /[^]/gu : NEEDS_ESCAPE;
  return `"${replaced(value, escaped, (character) => `\\${escapeOf(character)}`)}"`;
}

function escapeOf(character: string): string {
  const code = codeOf(character);
  const [prefix, digits] = code > 0xffff ? ['U', 8] : code > 0xff ? ['u', 4] : ['x', 2];
  const named = ESCAPES.letters[ESCAPES.characters.indexOf(character)];
  return named ?? prefix + hex(code, digits).toUpperCase();
}

function binary(bytes: Buffer, margin: string): WrittenScalar {
  const encoded = bytes.toString('base64');
  if (encoded.length < BASE64_LINE) return { text: `!!binary ${encoded}`, isSimpleKey: true };
  const block = literal(encoded.replace(new RegExp(`.{1,${BASE64_LINE}}`, 'g'), '$&\n'), margin);
  return { ...block, text: `!!binary ${block.text}` };
}
