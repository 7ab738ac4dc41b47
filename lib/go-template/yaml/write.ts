/** go-yaml v3's `Marshal`. No JavaScript library can be made to give the same bytes. */
import { fail } from '../errors.js';
import { show } from '../go/format.js';
import { joined, nested, spend, spendOn } from '../limits.js';
import {
  Complex,
  exportedFields,
  GoMap,
  GoSlice,
  GoStruct,
  type Scalar,
  type Value,
} from '../values.js';
import { compareYamlKeys } from './key-order.js';
import { writeString, type WrittenScalar } from './write-string.js';

const INDENT = 4;

export function writeYaml(value: Value): string {
  return block(value, 0) ?? line(scalar(value, INDENT));
}

const spaces = (count: number): string => ' '.repeat(count);

const line = ({ text, endsLine }: WrittenScalar): string => (endsLine ? text : `${text}\n`);

/** The lines of a list or map, the first without its indentation. Undefined if it has none. */
function block(value: Value, indent: number): string | undefined {
  let items: string[] = [];
  if (value instanceof GoSlice) {
    items = nested(() => value.items.map((item) => `- ${inline(item, indent + 2)}`));
  } else if (value instanceof GoMap || value instanceof GoStruct) {
    items = nested(() => entriesOf(value).map(([key, item]) => entry(key, item, indent)));
  }
  return items.length ? spendOn(joined(items, spaces(indent))) : undefined;
}

const inline = (value: Value, indent: number): string =>
  block(value, indent) ?? line(scalar(value, indent));

function entriesOf(value: GoMap | GoStruct): [Scalar, Value][] {
  if (value instanceof GoMap) return [...value.entries].sort(([a], [b]) => compareYamlKeys(a, b));
  return exportedFields(value).map(([name, field]) => [name.toLowerCase(), field]);
}

function entry(key: Scalar, value: Value, indent: number): string {
  // The next multiple of four, so a map inside a list item indents its values by only two.
  const inner = indent + INDENT - (indent % INDENT);
  const name = scalar(key, inner);
  const head = name.isSimpleKey ? `${name.text}:` : `? ${line(name)}${spaces(indent)}:`;
  const lines = block(value, inner);
  if (lines === undefined) return `${head} ${line(scalar(value, inner))}`;
  return head + (name.isSimpleKey ? `\n${spaces(inner)}` : spaces(inner - indent - 1)) + lines;
}

function scalar(value: Value, indent: number): WrittenScalar {
  spend(2);
  if (typeof value === 'string') return writeString(value, spaces(indent));
  return { text: plain(value), isSimpleKey: true };
}

function plain(value: Value): string {
  if (value === null) return 'null';
  if (value instanceof Complex) fail('cannot marshal type: complex128');
  if (value instanceof GoSlice) return '[]';
  if (value instanceof GoMap || value instanceof GoStruct) return '{}';
  return show(value)
    .replace('NaN', '.nan')
    .replace(/\+?Inf/, '.inf');
}
