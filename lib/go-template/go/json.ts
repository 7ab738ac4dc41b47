import { joined, nested, replaced, spend, spendOn } from '../limits.js';
import { Complex, exportedFields, GoMap, GoSlice, GoStruct, type Value } from '../values.js';
import { isPointer, versionText } from '../version.js';
import { strayByte } from './bytes.js';
import { sortedEntries } from './compare.js';
import { show } from './format.js';
import { codeOf, hex } from './unicode.js';

class Unsupported extends Error {}

/** `json.Marshal`, or `json.MarshalIndent` if `indent` is given. Undefined where they fail. */
export function marshalJson(value: Value, indent = ''): string | undefined {
  try {
    return encode(value, indent, indent && '\n');
  } catch (error) {
    if (!(error instanceof Unsupported)) throw error;
    spend(20);
    return undefined;
  }
}

function encode(value: Value, indent: string, margin: string): string {
  spend(1);
  if (value === null) return 'null';
  if (typeof value === 'string') return encodeString(value);
  if (typeof value === 'number' && Number.isFinite(value)) {
    return Object.is(value, -0) ? '-0' : String(value);
  }
  if (typeof value === 'number' || value instanceof Complex) throw new Unsupported();
  if (isPointer(value)) return encodeString(versionText(value.parts));
  if (!(value instanceof GoSlice || value instanceof GoMap || value instanceof GoStruct)) {
    return show(value);
  }
  // This is why `toJson` gives nothing for a mapping that comes from configuration.
  if (value.type === 'map[interface {}]interface {}') throw new Unsupported();
  if (!(value instanceof GoStruct) && value.isNil) return 'null';
  const inner = margin + indent;
  const child = (item: Value): string => encode(item, indent, inner);
  const members = nested(() =>
    value instanceof GoSlice
      ? value.items.map(child)
      : (value instanceof GoMap ? sortedEntries(value) : exportedFields(value)).map(
          ([key, item]) => `${child(key)}:${indent && ' '}${child(item)}`,
        ),
  );
  const body = members.length ? inner + joined(members, `,${inner}`) + margin : '';
  return spendOn(value instanceof GoSlice ? `[${body}]` : `{${body}}`);
}

function encodeString(text: string): string {
  const body = replaced(
    spendOn(text),
    /["\\<>&\u2028\u2029\p{Surrogate}]|[^ -\u{10ffff}]/gu,
    (character) => {
      if (strayByte(character) !== undefined) return '\\ufffd';
      const escaped = JSON.stringify(character).slice(1, -1);
      return escaped === character ? `\\u${hex(codeOf(character), 4)}` : escaped;
    },
  );
  return `"${body}"`;
}
