import { TerraformLocal, Token } from 'cdktf';
import type { Construct } from 'constructs';
import { declare } from './logical-ids.js';
import { escapeOpenings, quote } from './strings.js';

const TOKEN = /(\$\{TfToken\[[^\]]+\]\})/;
/** Terraform drops a leading byte order mark, and stops reading a template at a lone `\r`. */
const MISREAD = /(^\ufeff|\$*\r(?!\n))/;
/** A `$` would escape the token after it, and CDKTF takes even `$${` for an opening around one. */
const MISREAD_BEFORE_TOKEN = /(^\ufeff|\$*\r(?!\n)|\$+(?=\{|$))/;

/** Terraform source text such as `length(local.x) > 0`, without the `${}` around it. */
export type Expression = string;

/** An expression as the value of an argument. */
export function evaluate(expression: Expression): string {
  return `\${${expression}}`;
}

/** Declares a local value and returns the expression that reads it. */
export function local(scope: Construct, id: string, value: unknown): Expression {
  return `local.${declare(new TerraformLocal(scope, id, value)).friendlyUniqueId}`;
}

export function listOf(texts: readonly string[]): Expression {
  return `[${texts.map(quote).join(', ')}]`;
}

/** Keeps text from being read as a template. Tokens inside it still resolve. */
export function literal(text: string): string {
  return text
    .split(TOKEN)
    .map((part, index, parts) => {
      if (TOKEN.test(part)) return part;
      return escapeText(part, index < parts.length - 1 ? MISREAD_BEFORE_TOKEN : MISREAD);
    })
    .join('');
}

/** What `misread` captures goes in as a quoted string of its own. */
function escapeText(text: string, misread: RegExp): string {
  return text
    .split(misread)
    .map((piece, index) => (index % 2 ? evaluate(quote(piece)) : escapeOpenings(piece)))
    .join('');
}

/** `literal` for every key and string of a structure. */
export function literalValues<T>(value: T): T {
  if (typeof value === 'string') return literal(value) as T;
  if (typeof value !== 'object' || value === null || Token.isUnresolved(value)) return value;
  if (Array.isArray(value)) return value.map(literalValues<unknown>) as T;
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => [literal(key), literalValues<unknown>(item)]),
  ) as T;
}
