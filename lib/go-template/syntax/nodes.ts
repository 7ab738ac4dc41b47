import type { Value } from '../values.js';

/** A place where a template names a function, whether or not a rendering gets there. */
export interface FunctionCall {
  readonly name: string;
  readonly line: number;
}

/** A parsed template. It can be rendered any number of times. */
export interface Template {
  readonly text: string;
  readonly calls: readonly FunctionCall[];
  /** What `define` and `block` made, and the text around them under the name `MAIN`. */
  readonly bodies: ReadonlyMap<string, Body>;
}

/** The name that the scheduler gives to every template. */
export const MAIN = 'template';

export type Body = readonly Statement[];

export type Statement =
  | { readonly kind: 'text'; readonly line: number; readonly text: string }
  | { readonly kind: 'action'; readonly line: number; readonly pipeline: Pipeline }
  | { readonly kind: 'break' | 'continue'; readonly line: number }
  | TemplateCall
  | Control;

export interface TemplateCall {
  readonly kind: 'template';
  readonly line: number;
  readonly name: string;
  readonly pipeline: Pipeline | undefined;
}

export interface Control {
  readonly kind: 'if' | 'with' | 'range';
  readonly line: number;
  readonly pipeline: Pipeline;
  readonly body: Body;
  readonly otherwise: Body;
}

export interface Pipeline {
  readonly variables: readonly string[];
  /** `=` and not `:=`. */
  readonly assigns: boolean;
  readonly commands: readonly Command[];
}

export interface Command {
  readonly head: Operand;
  readonly args: readonly Operand[];
}

/** A term and the fields after it. `.A.B` is the dot with two fields. */
export interface Operand {
  readonly line: number;
  readonly term: Term;
  readonly fields: readonly string[];
}

export type Term =
  | { readonly kind: 'dot' }
  | { readonly kind: 'variable' | 'function'; readonly name: string }
  | { readonly kind: 'pipeline'; readonly pipeline: Pipeline }
  | Constant;

/** A literal. As in Go, a number takes the type of the parameter that it is passed to. */
export interface Constant {
  readonly kind: 'constant';
  readonly text: string;
  /** What it is where no type is asked for. Undefined if it is too large for an `int`. */
  readonly value: Value | undefined;
  readonly asInteger?: bigint | undefined;
  readonly asFloat?: number | undefined;
}
