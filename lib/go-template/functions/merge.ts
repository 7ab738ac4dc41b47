/** `merge` and `mergeOverwrite`, with the habits of mergo 0.3.13, which does the work in Sprig. */
import { cannotPreview, fail } from '../errors.js';
import { isTrue } from '../go/compare.js';
import { nested, spend } from '../limits.js';
import { dict, GoMap, GoSlice, GoStruct, typeOf, type Value } from '../values.js';

/** Changes `target` and the maps inside it. */
export function merge(target: GoMap, sources: GoMap[], overwrite: boolean): GoMap {
  const result = target.isNil && sources.some(({ isNil }) => !isNil) ? dict() : target;
  for (const source of sources) mergeMaps(result, source, overwrite);
  return result;
}

function mergeMaps(target: GoMap, source: GoMap, overwrite: boolean): void {
  spend(source.entries.size);
  for (const [key, value] of [...source.entries]) {
    if (source.type === 'map[interface {}]interface {}' && target.type !== source.type) {
      mismatch(target, source);
    }
    const old = target.entries.get(key);
    if (value instanceof GoMap || value instanceof GoStruct) {
      nested(() => mergeInto(old, value, overwrite));
    }
    // A map never replaces a value that is not empty, even with `overwrite`.
    const replaces =
      value === null ? overwrite : !isTrue(old) || (overwrite && !(value instanceof GoMap));
    if (target.type === 'map[string]string' && source.type !== target.type) {
      if (replaces || value instanceof GoSlice) mismatch(target, source);
    }
    if (replaces) target.entries.set(key, value);
  }
}

function mergeInto(old: Value | undefined, value: GoMap | GoStruct, overwrite: boolean): void {
  if (old instanceof GoMap && value instanceof GoMap) {
    if (!old.isNil) mergeMaps(old, value, overwrite);
  } else if (old instanceof GoMap || old instanceof GoStruct) {
    cannotPreview(`merging a ${value.type} into a ${old.type} cannot be previewed`);
  }
}

function mismatch(target: Value, source: Value): never {
  fail(`can't merge a ${typeOf(source)} into a ${typeOf(target)}`);
}
