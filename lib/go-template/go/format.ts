/** How Go's fmt package prints a value. */
import { cannotPreview } from '../errors.js';
import { joined, nested, spend, spendOn } from '../limits.js';
import { Complex, GoMap, GoSlice, GoStruct, SizedInt, typeOf, type Value } from '../values.js';
import { isPointer, versionText } from '../version.js';
import { sortedEntries } from './compare.js';
import {
  type Directive,
  formatBool,
  formatInteger,
  formatNumber,
  formatString,
  pad,
} from './format-scalar.js';

const PLAIN: Directive = { verb: 'v' };

/** `%v`. */
export const show = (value: Value): string =>
  typeof value === 'string' ? spendOn(value) : format(value, PLAIN);

/** `fmt.Sprint`, which puts a space between two operands if neither is a string. */
export const sprint = (values: readonly Value[]): string =>
  joined(
    values.map((value, index) => {
      const spaced =
        index > 0 && typeof value !== 'string' && typeof values[index - 1] !== 'string';
      return (spaced ? ' ' : '') + show(value);
    }),
  );

export function format(value: Value, directive: Directive): string {
  const { verb } = directive;
  if (value === null) return 'vT'.includes(verb) ? pad('<nil>', directive) : `%!${verb}(<nil>)`;
  if (verb === 'T') return formatString(typeOf(value), { ...directive, verb: 's' }) ?? '';
  if (verb === 'p' && (value instanceof GoMap || value instanceof GoSlice || isPointer(value))) {
    address();
  }
  if (verb === 'p' || verb === 'w') return wrongVerb(value, directive);
  return isPointer(value) && !usesStringMethod(directive)
    ? `&${formatStruct(value, directive)}`
    : formatPart(value, directive);
}

function address(): never {
  cannotPreview('an address in memory cannot be previewed');
}

const usesStringMethod = ({ verb, goSyntax }: Directive): boolean =>
  'vsqxX'.includes(verb) && !goSyntax;

function wrongVerb(value: Value, directive: Directive): string {
  const plain = { ...directive, verb: 'v' };
  const text = isPointer(value) ? `&${formatStruct(value, plain)}` : formatPart(value, plain);
  return `%!${directive.verb}(${typeOf(value)}=${text})`;
}

/** A verb applies to each item of a list, map or struct. */
function formatPart(value: Value, directive: Directive): string {
  spend(1);
  if (value === null) return directive.goSyntax ? 'interface {}(nil)' : '<nil>';
  if (isPointer(value)) {
    if (!usesStringMethod(directive)) address();
    return formatPart(versionText(value.parts), directive);
  }
  if (value instanceof GoStruct) return formatStruct(value, directive);
  if (value instanceof GoSlice || value instanceof GoMap) {
    return nested(() => formatCollection(value, directive));
  }
  return formatScalar(value, directive) ?? wrongVerb(value, directive);
}

function formatScalar(
  value: boolean | string | number | bigint | SizedInt | Complex,
  directive: Directive,
): string | undefined {
  if (typeof value === 'string') return formatString(value, directive);
  if (typeof value === 'boolean') return formatBool(value, directive);
  if (typeof value === 'number') return formatNumber(value, directive);
  if (value instanceof Complex) {
    const real = formatNumber(value.real, directive);
    const imaginary = formatNumber(value.imaginary, { ...directive, plus: true });
    return real && imaginary && `(${real}${imaginary}i)`;
  }
  const asHex = directive.goSyntax && typeOf(value).startsWith('uint');
  return formatInteger(
    value instanceof SizedInt ? value.value : value,
    asHex ? { ...directive, verb: 'x', sharp: true } : directive,
  );
}

function formatCollection(value: GoSlice | GoMap, directive: Directive): string {
  const part = (item: Value): string => formatPart(item, directive);
  const items =
    value instanceof GoSlice
      ? value.items.map(part)
      : sortedEntries(value).map(([key, item]) => `${part(key)}:${part(item)}`);
  if (directive.goSyntax) return value.type + (value.isNil ? '(nil)' : `{${joined(items, ', ')}}`);
  return spendOn(`${value instanceof GoMap ? 'map' : ''}[${joined(items, ' ')}]`);
}

function formatStruct({ type, fields }: GoStruct, directive: Directive): string {
  const { goSyntax, fieldNames } = directive;
  const items = [...fields].map(
    ([name, field]) => (goSyntax || fieldNames ? `${name}:` : '') + formatPart(field, directive),
  );
  return goSyntax ? `${type.replace('*', '')}{${joined(items, ', ')}}` : `{${joined(items, ' ')}}`;
}
