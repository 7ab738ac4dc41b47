import { abridged, TemplateError } from '../errors.js';
import { FUNCTIONS } from '../functions/index.js';
import { nested, spend } from '../limits.js';
import { constantOf } from './constants.js';
import { syntaxError, type Token } from './lexer.js';
import type { Command, FunctionCall, Operand, Pipeline, Term } from './nodes.js';
import { type Tokens, unexpected } from './tokens.js';

const KEYWORDS = new Set('block break continue define else end if range template with'.split(' '));

const isLiteral = ({ term, fields }: Operand): boolean =>
  term.kind === 'constant' || (term.kind === 'dot' && fields.length === 0);

/** Parses what stands between `{{` and `}}`, after any keyword. */
export class PipelineParser {
  readonly calls: FunctionCall[] = [];
  /** The variables in scope, oldest first. */
  scope = ['$'];

  constructor(private readonly tokens: Tokens) {}

  /** Reads up to and including `end`. */
  parse(context: string, end: '}}' | ')' = '}}'): Pipeline {
    const { tokens } = this;
    const { line } = tokens.peek();
    const declared = this.declarations(context);
    const commands: Command[] = [];
    while (!tokens.accept(end === ')' ? 'symbol' : 'close', end)) {
      const command = this.command(context);
      if (commands.length && isLiteral(command.head)) {
        syntaxError('only a function or a method can follow "|"', command.head.line);
      }
      commands.push(command);
    }
    if (!commands.length) syntaxError(`missing value for ${context}`, line);
    return { ...declared, commands };
  }

  private declarations(context: string): Omit<Pipeline, 'commands'> {
    const { tokens } = this;
    const variables: string[] = [];
    while (tokens.is('variable')) {
      const { kind, text: operator, line } = tokens.peek(1);
      if (kind !== 'symbol' || ![':=', '=', ','].includes(operator)) break;
      const { text: name } = tokens.next();
      tokens.next();
      variables.push(name);
      // Go accepts an assignment to an unknown variable here, and fails only if it is executed.
      this.scope.push(name);
      if (operator !== ',') return { variables, assigns: operator === '=' };
      if (context !== 'range' || variables.length > 1) {
        syntaxError(`too many variables in ${context}`, line);
      }
      if (!tokens.is('variable')) unexpected(tokens.peek(), context);
    }
    return { variables, assigns: false };
  }

  private command(context: string): Command {
    const { tokens } = this;
    const head = this.operand(context);
    const args: Operand[] = [];
    while (!tokens.accept('symbol', '|') && !tokens.is('close') && !tokens.is('symbol', ')')) {
      if (!tokens.peek().afterSpace) unexpected(tokens.peek(), context);
      args.push(this.operand(context));
    }
    return { head, args };
  }

  private operand(context: string): Operand {
    const { tokens } = this;
    const token = tokens.next();
    const fields = token.kind === 'field' && token.text !== '.' ? [token.text.slice(1)] : [];
    const operand = { line: token.line, term: this.term(token, context), fields };
    while (tokens.is('field') && !tokens.peek().afterSpace) {
      const field = tokens.next();
      if (field.text === '.' || isLiteral(operand)) unexpected(field, context);
      fields.push(field.text.slice(1));
    }
    return operand;
  }

  private term(token: Token, context: string): Term {
    const { kind, text: name, line } = token;
    if (kind === 'field') return { kind: 'dot' };
    if (kind === 'variable') {
      spend(this.scope.length >> 4);
      if (!this.scope.includes(name)) syntaxError(`undefined variable "${abridged(name)}"`, line);
      return { kind, name };
    }
    if (kind === 'symbol' && name === '(') {
      return { kind: 'pipeline', pipeline: nested(() => this.parse('parentheses', ')')) };
    }
    const constant = constantOf(token);
    if (constant) return constant;
    if (kind !== 'word' || KEYWORDS.has(name)) unexpected(token, context);
    if (!FUNCTIONS.has(name)) {
      const message = `function "${abridged(name)}" not defined`;
      throw new TemplateError('parse', message, { line, functionName: name });
    }
    this.calls.push({ name, line });
    return { kind: 'function', name };
  }
}
