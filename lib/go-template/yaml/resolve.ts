/** What go-yaml takes a plain scalar for. */
import { decodeBase64 } from '../go/base-n.js';
import { fromBytes } from '../go/bytes.js';
import { parseGoFloat, parseGoInt, parseGoUint } from '../go/parse-number.js';
import { type Scalar, typeOf } from '../values.js';

const spelled = (value: Scalar, words: string): [string, Scalar][] =>
  words.split(' ').map((word) => [word, value]);

const WORDS = new Map([
  ...spelled(true, 'y Y yes Yes YES true True TRUE on On ON'),
  ...spelled(false, 'n N no No NO false False FALSE off Off OFF'),
  ...spelled(null, ' ~ null Null NULL'),
  ...spelled(NaN, '.nan .NaN .NAN'),
  ...spelled(Infinity, '.inf .Inf .INF +.inf +.Inf +.INF'),
  ...spelled(-Infinity, '-.inf -.Inf -.INF'),
]);

const TIMESTAMP =
  /^(\d{4})-(\d\d?)-(\d\d?)(?:([Tt]| +)(?:[01]?\d|2[0-3]):[0-5]?\d:[0-5]?\d(?:[.,]\d+)?(Z|[+-](?:[01]\d|2[0-4]):(?:[0-5]\d|60))?)?$/;

/** As version 2 reads it. A timestamp stays a string. */
export function resolvePlain(text: string): Scalar {
  const word = WORDS.get(text);
  if (word !== undefined) return word;
  if (text.startsWith('.')) return parseGoFloat(text) ?? text;
  if (!/^[\d+-]/.test(text)) return text;
  const digits = text.replaceAll('_', '');
  // go-yaml also allows the sign of a binary number after its prefix.
  const integer = parseGoInt(digits.replace(/^0b([+-])/, '$10b'), 0) ?? parseGoUint(digits, 0);
  return integer ?? (/^[\d.eE+-]+$/.test(digits) ? parseGoFloat(digits) : undefined) ?? text;
}

export function isTimestamp(text: string): boolean {
  const match = TIMESTAMP.exec(text);
  if (!match) return false;
  const [, year, month, day, separator = '', zone] = match;
  // A time has a zone if, and only if, it follows a `T`.
  if (/t/i.test(separator) !== Boolean(zone)) return false;
  const date = new Date(0);
  date.setUTCFullYear(Number(year), Number(month) - 1, Number(day));
  return date.getUTCMonth() === Number(month) - 1 && date.getUTCDate() === Number(day);
}

/** Whether version 3 quotes a string because some YAML parser would read it as another type. */
export const looksLikeOtherType = (text: string): boolean =>
  typeof resolvePlain(text.replace(/^0o([+-])/, '$10o')) !== 'string' ||
  isTimestamp(text) ||
  /^[+-]?\d[\d_]*(?::[0-5]?\d)+(?:\.[\d_]*)?$/.test(text);

/** Undefined if the text does not fit its tag. go-yaml ignores a tag that it does not know. */
export function resolveTagged(
  text: string,
  tag: string | undefined,
  isPlain: boolean,
): Scalar | undefined {
  if (tag === undefined) return isPlain ? resolvePlain(text) : text;
  const value = resolvePlain(text);
  switch (tag.replace('tag:yaml.org,2002:', '!!')) {
    case '!!null':
      return value === null ? value : undefined;
    case '!!bool':
      return typeof value === 'boolean' ? value : undefined;
    case '!!int':
      return typeof value === 'bigint' ? value : undefined;
    case '!!float':
      return ['int', 'float64'].includes(typeOf(value)) ? Number(value) : undefined;
    case '!!timestamp':
      return isTimestamp(text) ? text : undefined;
    case '!!binary': {
      const bytes = decodeBase64(text);
      return typeof bytes === 'number' ? undefined : fromBytes(bytes);
    }
    default:
      return text;
  }
}
