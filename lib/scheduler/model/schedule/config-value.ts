/** How the scheduler parses the text of a configuration value, and merges two values. */
import { GoMap, GoSlice, parseYaml, trimSpace, type Value } from '../../../go-template/index.js';
import { groupBy, remembered } from '../../../base/collections.js';

/** Text with none of these is neither a list nor a map, and need not be parsed. */
const MAY_BE_COLLECTION = /[:[{?-]/;

/** Go panics where it has to compare two lists or two maps. */
export class UncomparableNames extends Error {}

export function isCollection(value: Value | undefined): value is GoMap | GoSlice {
  return value instanceof GoMap || value instanceof GoSlice;
}

/** Throws a TemplateError where the text meets a limit. */
export function parseValue(text: string): Value {
  const trimmed = trimSpace(text);
  if (trimmed.startsWith("'") && trimmed.endsWith("'")) {
    const start = trimmed.search(/[^']/);
    return start < 0 ? '' : trimmed.slice(start, trimmed.search(/(?<!')'+$/));
  }
  const parsed = MAY_BE_COLLECTION.test(text) ? parseYaml(text) : undefined;
  return isCollection(parsed) ? parsed : text;
}

/** As in the scheduler, this changes `old` and puts parts of `added` into it without copying them. */
export function mergeValues(old: Value | undefined, added: Value): Value {
  if (old instanceof GoSlice && added instanceof GoSlice) return mergeLists(old, added);
  if (!(old instanceof GoMap && added instanceof GoMap)) return added;
  for (const [key, value] of added.entries) {
    old.entries.set(key, mergeValues(old.entries.get(key), value));
  }
  return old;
}

/** A map is merged into every map of the same `name`, and two missing names are the same. */
function mergeLists(old: GoSlice, added: GoSlice): GoSlice {
  const items = [...old.items];
  const byName = groupBy(items, (item) => (item instanceof GoMap ? [nameOf(item)] : []));
  for (const item of added.items) {
    const name = item instanceof GoMap ? nameOf(item) : undefined;
    const sameName =
      name === undefined || Number.isNaN(name) ? [] : remembered(byName, name, () => []);
    if (typeof name === 'function' && sameName.length > 0) throw new UncomparableNames();
    for (const existing of sameName) mergeValues(existing, item);
    if (sameName.length > 0) continue;
    items.push(item);
    sameName.push(item);
  }
  return new GoSlice(old.type, items);
}

/** A name that is a list or a map is filed under its class. */
function nameOf({ entries }: GoMap): unknown {
  const name = entries.get('name') ?? null;
  return isCollection(name) ? name.constructor : name;
}
