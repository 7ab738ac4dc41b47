import { abridged, TemplateError } from '../errors.js';
import { trimSpace } from '../go/unicode.js';
import { nested, spendOn } from '../limits.js';
import { stringOf } from './constants.js';
import { syntaxError } from './lexer.js';
import { type Body, type Control, MAIN, type Statement, type Template } from './nodes.js';
import { PipelineParser } from './pipelines.js';
import { Tokens, unexpected } from './tokens.js';

export const parse = (text: string): Template => new Parser(spendOn(text)).template();

const isBlank = (body: Body): boolean =>
  body.every((statement) => statement.kind === 'text' && !trimSpace(statement.text));

class Parser {
  private readonly tokens: Tokens;
  private readonly pipelines: PipelineParser;
  private readonly bodies = new Map<string, Body>();
  private inRange = false;
  /** Of the latest action, for a limit that is met while it is read. */
  private line = 1;

  constructor(private readonly text: string) {
    this.tokens = new Tokens(text);
    this.pipelines = new PipelineParser(this.tokens);
  }

  template(): Template {
    try {
      const body: Statement[] = [];
      while (!this.tokens.is('eof')) {
        if (this.keyword('define')) this.define();
        else body.push(this.statement());
      }
      this.add(MAIN, body, this.line);
    } catch (error) {
      if (error instanceof TemplateError) error.line ??= this.line;
      throw error;
    }
    return { text: this.text, calls: this.pipelines.calls, bodies: this.bodies };
  }

  private isKeyword(word: string): boolean {
    if (!this.tokens.is('open')) return false;
    const { kind, text } = this.tokens.peek(1);
    return kind === 'word' && text === word;
  }

  /** Takes `{{` and the word after it, if that is `word`. */
  private keyword(word: string): boolean {
    if (!this.isKeyword(word)) return false;
    this.tokens.next();
    this.line = this.tokens.next().line;
    return true;
  }

  private statement(): Statement {
    const { tokens } = this;
    const first = tokens.next();
    if (first.kind === 'text') return { kind: 'text', line: first.line, text: first.text };
    const { kind, text, line } = tokens.peek();
    const word = kind === 'word' ? text : '';
    this.line = line;
    switch (word) {
      case 'if':
      case 'with':
      case 'range':
        tokens.next();
        return this.control(word, line);
      case 'break':
      case 'continue':
        tokens.next();
        tokens.expect('close', word);
        if (!this.inRange) syntaxError(`{{${word}}} outside {{range}}`, line);
        return { kind: word, line };
      case 'template':
      case 'block':
        tokens.next();
        return this.templateCall(word, line);
      case 'else':
      case 'end':
        return syntaxError(`unexpected {{${word}}}`, line);
      default:
        return { kind: 'action', line, pipeline: this.pipelines.parse('an action') };
    }
  }

  /** Reads up to the next `{{else}}` or `{{end}}` of the block that opens on `line`. */
  private body(opener: string, line: number): Body {
    const body: Statement[] = [];
    while (!this.isKeyword('end') && !this.isKeyword('else')) {
      if (this.tokens.is('eof')) syntaxError(`{{${opener}}} has no {{end}}`, line);
      body.push(nested(() => this.statement()));
    }
    return body;
  }

  private end(opener: string): void {
    if (!this.keyword('end')) unexpected(this.tokens.peek(1), opener);
    this.tokens.expect('close', 'end');
  }

  private control(kind: Control['kind'], line: number): Control {
    const { tokens, pipelines, inRange } = this;
    const outerVariables = pipelines.scope.length;
    const pipeline = pipelines.parse(kind);
    this.inRange ||= kind === 'range';
    const body = this.body(kind, line);
    this.inRange = inRange;
    let otherwise: Body = [];
    if (!this.keyword('else')) this.end(kind);
    else if (kind !== 'range' && tokens.accept('word', kind)) {
      // `else if` and `else with` share the one `end`.
      otherwise = [nested(() => this.control(kind, this.line))];
    } else {
      tokens.expect('close', 'else');
      otherwise = this.body(kind, line);
      this.end(kind);
    }
    pipelines.scope.length = outerVariables;
    return { kind, line, pipeline, body, otherwise };
  }

  private templateCall(word: 'template' | 'block', line: number): Statement {
    const name = stringOf(this.tokens.expect('string', word));
    const isBare = word === 'template' && this.tokens.accept('close');
    const pipeline = isBare ? undefined : this.pipelines.parse(word);
    if (word === 'block') this.definition(name, word, line);
    return { kind: 'template', line, name, pipeline };
  }

  private define(): void {
    const { line } = this;
    const name = stringOf(this.tokens.expect('string', 'define'));
    this.tokens.expect('close', 'define');
    this.definition(name, 'define', line);
  }

  /** A named template sees neither the variables nor the loops around it. */
  private definition(name: string, opener: string, line: number): void {
    const { inRange } = this;
    const { scope } = this.pipelines;
    this.inRange = false;
    this.pipelines.scope = ['$'];
    const body = this.body(opener, line);
    this.end(opener);
    this.add(name, body, line);
    this.inRange = inRange;
    this.pipelines.scope = scope;
  }

  /** A blank template gives way to another of its name. */
  private add(name: string, body: Body, line: number): void {
    if (isBlank(this.bodies.get(name) ?? [])) this.bodies.set(name, body);
    else if (!isBlank(body)) syntaxError(`template "${abridged(name)}" is defined twice`, line);
  }
}
