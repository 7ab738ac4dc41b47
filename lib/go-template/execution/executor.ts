import { abridged, fail, TemplateError } from '../errors.js';
import { rejoined } from '../go/bytes.js';
import { isTrue, sortedEntries } from '../go/compare.js';
import { show } from '../go/format.js';
import { checkLength, nested, spend } from '../limits.js';
import {
  type Body,
  type Control,
  MAIN,
  type Statement,
  type Template,
  type TemplateCall,
} from '../syntax/nodes.js';
import { GoMap, GoSlice, integerOf, SizedInt, typeOf, type Value } from '../values.js';
import type { Result } from './arguments.js';
import { Evaluator } from './evaluator.js';
import { Variables } from './variables.js';

/** Renders a template once. */
export const execute = (template: Template, data: Value): string =>
  new Executor(template, data ?? undefined).run();

/** What ended a body early. */
type Jump = 'break' | 'continue' | undefined;

class Executor {
  private readonly evaluator: Evaluator;
  private output = '';

  constructor(
    private readonly template: Template,
    private readonly data: Result,
  ) {
    this.evaluator = new Evaluator(data);
  }

  run(): string {
    try {
      this.body(this.named(MAIN), this.data);
      return rejoined(this.output);
    } catch (error) {
      if (error instanceof TemplateError) error.line ??= this.evaluator.line;
      throw error;
    }
  }

  private named(name: string): Body {
    return this.template.bodies.get(name) ?? fail(`template "${abridged(name)}" not defined`);
  }

  private body(body: Body, dot: Result): Jump {
    for (const statement of body) {
      const jump = this.statement(statement, dot);
      if (jump) return jump;
    }
    return undefined;
  }

  private statement(statement: Statement, dot: Result): Jump {
    this.evaluator.line = statement.line;
    spend(1);
    switch (statement.kind) {
      case 'text':
        this.write(statement.text);
        return undefined;
      case 'action': {
        const value = this.evaluator.pipeline(statement.pipeline, dot);
        if (statement.pipeline.variables.length) return undefined;
        this.write(value === undefined ? '<no value>' : show(value));
        return undefined;
      }
      case 'template':
        nested(() => this.callTemplate(statement, dot));
        return undefined;
      case 'break':
      case 'continue':
        return statement.kind;
      default:
        return nested(() => this.control(statement, dot));
    }
  }

  private write(text: string): void {
    checkLength(this.output.length + text.length);
    this.output += text;
  }

  private callTemplate({ name, pipeline }: TemplateCall, dot: Result): void {
    const { evaluator } = this;
    const body = this.named(name);
    const data = pipeline && evaluator.pipeline(pipeline, dot);
    const { variables } = evaluator;
    evaluator.variables = new Variables(data);
    this.body(body, data);
    evaluator.variables = variables;
  }

  private control(control: Control, dot: Result): Jump {
    const { variables } = this.evaluator;
    const outer = variables.count;
    const value = this.evaluator.pipeline(control.pipeline, dot);
    let jump: Jump;
    if (control.kind === 'range') jump = this.range(control, value, dot);
    else if (isTrue(value)) jump = this.body(control.body, control.kind === 'with' ? value : dot);
    else jump = this.body(control.otherwise, dot);
    variables.keep(outer);
    return jump;
  }

  private range({ pipeline, body, otherwise }: Control, value: Result, dot: Result): Jump {
    const { variables } = this.evaluator;
    const outer = variables.count;
    const [first, second] = pipeline.variables;
    let isEmpty = true;
    for (const [key, item] of turns(value, second !== undefined)) {
      spend(1);
      isEmpty = false;
      if (first) variables.assign(first, second ? key : item);
      if (second) variables.assign(second, item);
      const jump = this.body(body, item);
      variables.keep(outer);
      if (jump === 'break') break;
    }
    // In Go, a `break` in the else branch ends this loop, but a `continue` reaches the outer one.
    return isEmpty && this.body(otherwise, dot) === 'continue' ? 'continue' : undefined;
  }
}

function* turns(value: Result, withKeys: boolean): Generator<readonly [key: Value, item: Value]> {
  if (value === undefined) return;
  if (value instanceof GoMap) {
    yield* sortedEntries(value);
  } else if (value instanceof GoSlice) {
    for (const [index, item] of value.items.entries()) yield [BigInt(index), item];
  } else {
    const count = integerOf(value) ?? fail(`range can't iterate over a ${typeOf(value)}`);
    if (withKeys) fail('range over an integer takes only one variable');
    for (let index = 0n; index < count; index++) {
      yield [null, value instanceof SizedInt ? new SizedInt(value.type, index) : index];
    }
  }
}
