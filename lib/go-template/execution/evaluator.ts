import { abridged, fail, TemplateError } from '../errors.js';
import { implementationOf } from '../functions/index.js';
import type { GoFunction, Parameter } from '../functions/signature.js';
import { methodOf } from '../functions/version-methods.js';
import { rejoined } from '../go/bytes.js';
import { isTrue } from '../go/compare.js';
import { nested, spend, spendOn } from '../limits.js';
import type { Operand, Pipeline } from '../syntax/nodes.js';
import { GoMap, GoStruct, typeOf, type Value } from '../values.js';
import { Version } from '../version.js';
import {
  checkCount,
  constantArgument,
  constantValue,
  type Result,
  valueArgument,
} from './arguments.js';
import { Variables } from './variables.js';

/** What a command passes to its function: the operands, then what came through the pipe, if any. */
interface Input {
  readonly args: readonly Operand[];
  readonly piped: readonly Result[];
}

const NO_INPUT: Input = { args: [], piped: [] };

const countOf = ({ args, piped }: Input): number => args.length + piped.length;

/** Computes the value of a pipeline. */
export class Evaluator {
  /** Of what is being evaluated, for errors. */
  line = 1;
  variables: Variables;

  constructor(data: Result) {
    this.variables = new Variables(data);
  }

  pipeline({ commands, variables, assigns }: Pipeline, dot: Result): Result {
    let piped: readonly Result[] = NO_INPUT.piped;
    for (const { head, args } of commands) {
      // A nil becomes "no value" at the end of a command.
      piped = [this.operand(head, dot, { args, piped }) ?? undefined];
    }
    const [value] = piped;
    for (const name of variables) {
      if (assigns) this.variables.assign(name, value);
      else this.variables.declare(name, value);
    }
    return value;
  }

  /** The input goes to the last field, or to the term if there is no field. */
  private operand(operand: Operand, dot: Result, input: Input): Result {
    const { fields, line } = operand;
    this.line = line;
    spend(1 + fields.length);
    let value = this.term(operand, dot, fields.length ? NO_INPUT : input);
    let remaining = fields.length;
    for (const name of fields) value = this.field(value, name, dot, --remaining ? NO_INPUT : input);
    return value;
  }

  private term({ term }: Operand, dot: Result, input: Input): Result {
    if (term.kind === 'function') {
      return this.call(term.name, implementationOf(term.name), dot, input);
    }
    if (countOf(input)) fail('arguments are given to something that is not a function');
    switch (term.kind) {
      case 'dot':
        return dot;
      case 'variable':
        return this.variables.get(term.name);
      case 'pipeline':
        return nested(() => this.pipeline(term.pipeline, dot));
      case 'constant':
        return constantValue(term) ?? fail('nil is not a command');
    }
  }

  private field(receiver: Result, name: string, dot: Result, input: Input): Result {
    if (receiver === undefined) return undefined;
    const method = receiver instanceof Version && methodOf(receiver, name);
    if (method) return this.call(name, method, dot, input);
    const isField = receiver instanceof GoStruct && receiver.fields.has(name);
    if (!(receiver instanceof GoMap) && (!isField || !/^\p{Lu}/u.test(name))) {
      fail(`can't evaluate field ${abridged(name)} in type ${typeOf(receiver)}`);
    }
    if (countOf(input)) fail(`${abridged(name)} is not a method, but has arguments`);
    return (receiver instanceof GoMap ? receiver.entries : receiver.fields).get(name);
  }

  private argument(name: string, operand: Operand, parameter: Parameter, dot: Result): Value {
    if (operand.term.kind !== 'constant') {
      return valueArgument(name, this.operand(operand, dot, NO_INPUT), parameter);
    }
    this.line = operand.line;
    spend(1);
    return constantArgument(name, operand.term, parameter);
  }

  private call(name: string, target: GoFunction, dot: Result, input: Input): Result {
    const { line } = this;
    checkCount(name, target, countOf(input));
    const args: Value[] = [];
    const parameter = (): Parameter => target.parameters[args.length] ?? target.rest ?? 'any';
    for (const operand of input.args) {
      const value = this.argument(name, operand, parameter(), dot);
      // The operands after the one that decides are not evaluated, so they cannot fail.
      if (name === 'and' ? !isTrue(value) : name === 'or' && isTrue(value)) return value;
      args.push(value);
    }
    this.line = line;
    for (const value of input.piped) args.push(valueArgument(name, value, parameter()));
    return invoke(name, target, args);
  }
}

function invoke(name: string, target: GoFunction, args: Value[]): Value {
  try {
    for (const value of args) if (typeof value === 'string') spendOn(value);
    const result = target.call(args);
    return typeof result === 'string' ? rejoined(spendOn(result)) : result;
  } catch (error) {
    if (error instanceof TemplateError) {
      error.functionName = name;
      if (error.kind === 'execute') error.message = `error calling ${name}: ${error.message}`;
    }
    throw error;
  }
}
