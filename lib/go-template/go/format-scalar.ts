/** What fmt's verbs make of booleans, numbers and strings. Undefined means that the verb is wrong. */
import { checkLength, joined, spendOn } from '../limits.js';
import { isAscii, toBytes } from './bytes.js';
import { formatFloat } from './format-float.js';
import { isCodePoint, quote } from './quote.js';
import { charactersOf, hex, isPrintable } from './unicode.js';

/** A `%` directive. */
export interface Directive {
  readonly verb: string;
  readonly width?: number | undefined;
  readonly precision?: number | undefined;
  readonly minus?: boolean;
  readonly plus?: boolean;
  readonly sharp?: boolean;
  readonly space?: boolean;
  readonly zero?: boolean;
  /** `%#v`, where `#` does not have its usual meaning. */
  readonly goSyntax?: boolean;
  /** `%+v`, where `+` does not have its usual meaning. */
  readonly fieldNames?: boolean;
}

const BASES = new Map(Object.entries({ v: 10, d: 10, b: 2, o: 8, O: 8, x: 16, X: 16 }));

export function pad(text: string, { width, minus, zero }: Directive, zeros = zero): string {
  if (!width) return spendOn(text);
  checkLength(width);
  const missing = Math.max(0, width - (isAscii(text) ? text : charactersOf(text)).length);
  return spendOn(minus ? text + ' '.repeat(missing) : (zeros ? '0' : ' ').repeat(missing) + text);
}

const signOf = (negative: boolean, { plus, space }: Directive): string =>
  negative ? '-' : plus ? '+' : space ? ' ' : '';

export const formatBool = (value: boolean, directive: Directive): string | undefined =>
  'tv'.includes(directive.verb) ? pad(String(value), directive) : undefined;

export function formatInteger(value: bigint, directive: Directive): string | undefined {
  const { verb, width, precision, sharp, zero, minus } = directive;
  const base = BASES.get(verb);
  if (!base) return formatCharacter(value, directive);
  if (precision === 0 && value === 0n) return pad('', directive, false);
  const sign = signOf(value < 0n, directive);
  const least = precision ?? (zero && !minus && width ? width - sign.length : 0);
  const digits = (value < 0n ? -value : value).toString(base).padStart(least, '0');
  let prefix = verb === 'O' ? '0o' : '';
  if (sharp && base === 8 && !digits.startsWith('0')) prefix += '0';
  if (sharp && (base === 2 || base === 16)) prefix = `0${verb}`;
  return pad(sign + prefix + (verb === 'X' ? digits.toUpperCase() : digits), directive, false);
}

function formatCharacter(value: bigint, directive: Directive): string | undefined {
  const { verb, precision = 0, plus, sharp } = directive;
  const isValid = isCodePoint(Number(value));
  const character = isValid ? String.fromCodePoint(Number(value)) : '\ufffd';
  if (verb === 'c') return pad(character, directive);
  if (verb === 'q') return pad(quote(character, "'", plus), directive);
  if (verb !== 'U') return undefined;
  const code = hex(BigInt.asUintN(64, value), Math.max(4, precision)).toUpperCase();
  const shown = sharp && isValid && isPrintable(character) ? ` '${character}'` : '';
  return pad(`U+${code}${shown}`, directive, false);
}

export function formatNumber(value: number, directive: Directive): string | undefined {
  if (!'vbgGxXfFeE'.includes(directive.verb)) return undefined;
  const verb = directive.verb.replace('v', 'g').replace('F', 'f');
  const precision = directive.precision ?? ('feE'.includes(verb) ? 6 : undefined);
  const text = formatFloat(value, verb, precision);
  let sign = signOf(text.startsWith('-'), directive);
  let body = text.replace(/^[+-]/, '');
  if (value === Infinity) sign ||= '+';
  if (!Number.isFinite(value)) return pad(sign + body, directive, false);
  if (directive.sharp && verb !== 'b') body = withPoint(body, verb, precision);
  const { zero, minus, width = 0 } = directive;
  return pad(sign + (zero && !minus ? body.padStart(width - sign.length, '0') : body), directive);
}

/** The `#` flag keeps the decimal point, and for some verbs the trailing zeros. */
function withPoint(body: string, verb: string, precision = 6): string {
  const end = body.search('xX'.includes(verb) ? /p/i : /e|$/i);
  const mantissa = body.slice(0, end);
  const significant = mantissa === '0' ? 1 : mantissa.replace('.', '').replace(/^0+/, '').length;
  const zeros = 'gGx'.includes(verb) ? Math.max(0, precision - significant) : 0;
  return mantissa + (mantissa.includes('.') ? '' : '.') + '0'.repeat(zeros) + body.slice(end);
}

export function formatString(value: string, directive: Directive): string | undefined {
  const { verb, precision, goSyntax, sharp, plus } = directive;
  if (verb === 'x' || verb === 'X') return pad(hexBytes(value, directive), directive);
  if (!'vsq'.includes(verb)) return undefined;
  const text = precision === undefined ? value : charactersOf(value).slice(0, precision).join('');
  if (verb !== 'q' && !goSyntax) return pad(text, directive);
  const fitsBackquotes = sharp && !/[^\t -~\u0080-\u{10ffff}]|[`\ufeff\p{Surrogate}]/u.test(text);
  return pad(fitsBackquotes ? `\`${text}\`` : quote(text, '"', plus), directive);
}

function hexBytes(value: string, { verb, precision, sharp, space }: Directive): string {
  const digits = toBytes(spendOn(value)).subarray(0, precision).toString('hex');
  const groups = digits.match(space ? /../g : /.+/g) ?? [];
  const text = joined(sharp ? groups.map((group) => `0x${group}`) : groups, ' ');
  return verb === 'X' ? text.toUpperCase() : text;
}
