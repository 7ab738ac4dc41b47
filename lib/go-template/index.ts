/** Go's `text/template`, with the functions and the YAML libraries of the Kalypso Scheduler. */
import type { Value } from './values.js';

export { TemplateError, type TemplateErrorKind } from './errors.js';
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

/** A place where a template names a function, whether or not a rendering gets there. */
export interface FunctionCall {
  readonly name: string;
  readonly line: number;
}

/** A parsed template. It can be rendered any number of times. */
export interface Template {
  readonly text: string;
  readonly calls: readonly FunctionCall[];
}

export interface RenderOptions {
  /** Told of each output that is parsed as a template again, so that its calls can be checked. */
  readonly onRerender?: (template: Template) => void;
}

/**
 * - `exact`: gives what the scheduler gives.
 * - `unordered`: `keys` and `values`. They are sorted here, and in any order in the scheduler.
 * - `unpreviewable`: depends on chance or the time, or handles certificates.
 * - `reads-pod`: `env`, `expandenv` and `getHostByName`.
 *
 * A call of the last two sorts ends the rendering with an error of kind `unpreviewable`.
 */
export type FunctionSupport = 'exact' | 'unordered' | 'unpreviewable' | 'reads-pod';

export type Json = null | boolean | number | string | Json[] | { [key: string]: Json };

/** Every function that the scheduler has. */
export declare const FUNCTIONS: ReadonlyMap<string, FunctionSupport>;

/** Throws a TemplateError of kind `parse` or `limit`. */
export declare function parseTemplate(text: string): Template;

/**
 * Renders as the scheduler does: again and again while the output contains `{{`. Functions such as
 * `set` and `merge` change the maps in `data`, nested ones too. Throws only TemplateError.
 */
export declare function render(template: Template, data: Value, options?: RenderOptions): string;

/**
 * What go-yaml v2 reads from the first document of `text` into an `interface{}`, or undefined
 * where it fails. Throws a TemplateError of kind `limit`.
 */
export declare function parseYaml(text: string): Value | undefined;

/** The scheduler's `toYaml`: what go-yaml v3 writes, less the final newline. */
export declare function toYaml(value: Value): string;

/** For a JSON Schema validator. Keys become text, and objects have no prototype. */
export declare function toPlain(value: Value): Json;

/** A copy that shares no map or slice with the original. */
export declare function deepCopy<T extends Value>(value: T): T;

/** Go's `strconv.ParseFloat`, or undefined where it fails. */
export declare function parseGoFloat(text: string): number | undefined;

/** Go's `strconv.ParseInt` to 64 bits, or undefined where it fails. Base 0 reads a prefix. */
export declare function parseGoInt(text: string, base: 0 | 8 | 10): bigint | undefined;

/** Go's `strings.TrimSpace`, whose spaces are not JavaScript's. */
export declare function trimSpace(text: string): string;

/** The order of Go's `<` on strings, which compares bytes. */
export declare function compareStrings(a: string, b: string): number;

/** The bytes of a Go string. Write rendered text with this, since it may not be valid UTF-8. */
export declare function toBytes(text: string): Buffer;
