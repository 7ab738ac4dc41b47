/** Go's `text/template`, with the functions and the YAML libraries of the Kalypso Scheduler. */
import { copyOf, type Json, plainOf } from './convert.js';
import { yamlOf } from './functions/scheduler.js';
import { metered } from './limits.js';
import type { Value } from './values.js';
import { readYaml } from './yaml/read.js';

export type { Json } from './convert.js';
export { TemplateError, type TemplateErrorKind } from './errors.js';
export { FUNCTIONS, type FunctionSupport } from './functions/index.js';
export { compareStrings, toBytes } from './go/bytes.js';
export { parseGoFloat, parseGoInt } from './go/parse-number.js';
export { trimSpace } from './go/unicode.js';
export { type Budget, LIMITS } from './limits.js';
export { parseTemplate, render, type RenderOptions } from './render.js';
export type { FunctionCall, Template } from './syntax/nodes.js';
export {
  anyMap,
  dict,
  GoMap,
  GoSlice,
  GoStruct,
  list,
  stringList,
  stringMap,
  struct,
  typeOf,
  type Scalar,
  type Value,
} from './values.js';

// Each of these throws a TemplateError of kind `limit` for input that is too large or too deep.

/**
 * What go-yaml v2 reads from the first document of `text` into an `interface{}`, or undefined
 * where it fails.
 */
export const parseYaml = (text: string): Value | undefined => metered(() => readYaml(text));

/** The scheduler's `toYaml`: what go-yaml v3 writes, less the final newline. */
export const toYaml = (value: Value): string => metered(() => yamlOf(value));

/** For a JSON Schema validator. Keys become text, and objects have no prototype. */
export const toPlain = (value: Value): Json => metered(() => plainOf(value));

/** A copy that shares no map or slice with the original. */
export const deepCopy = <T extends Value>(value: T): T => metered(() => copyOf(value)) as T;
