import { abridged, TemplateError } from '../errors.js';
import { trimEnd } from '../go/unicode.js';
import { spend } from '../limits.js';

export type TokenKind =
  | 'text'
  | 'open'
  | 'close'
  | 'word'
  | 'field'
  | 'variable'
  | 'number'
  | 'character'
  | 'string'
  | 'symbol'
  | 'eof';

export interface Token {
  readonly kind: TokenKind;
  readonly text: string;
  readonly line: number;
  readonly afterSpace: boolean;
}

const NAME = String.raw`[\p{L}\p{Nd}_]`;

/** Loose on purpose: what looks like a number is read whole, and judged later. */
const NUMBER = String.raw`[+-]?(?:0[xX][\da-fA-F_]*(?:\.[\da-fA-F_]*)?(?:[pP][+-]?[\d_]*)?|0[oO][0-7_]*(?:\.[0-7_]*)?|0[bB][01_]*(?:\.[01_]*)?|[\d_]*(?:\.[\d_]*)?(?:[eE][+-]?[\d_]*)?)i?`;

const sticky = (source: string): RegExp => new RegExp(source, 'uy');

const PATTERNS: readonly (readonly [TokenKind, RegExp])[] = [
  ['number', sticky(String.raw`(?=[+\-\d]|\.\d)${NUMBER}(?:(?=[+-])${NUMBER})?${NAME}*`)],
  ['field', sticky(`\\.${NAME}*`)],
  ['word', sticky(`${NAME}+`)],
  ['variable', sticky(`\\$${NAME}*`)],
  ['string', /"[^"\\\n]*(?:\\[^\n][^"\\\n]*)*"|`[^`]*`/y],
  ['character', /'[^'\\\n]*(?:\\[^\n][^'\\\n]*)*'/y],
  ['symbol', /:=|[=|(),]/y],
];

const AFTER_NAME = /[ \t\r\n.,|:()]|\}\}|$/y;
const OPEN = /\{\{(?:-[ \t\r\n])?/y;
const CLOSE = /\}\}|[ \t\r\n]-\}\}[ \t\r\n]*/y;
/** Leaves the last space before `-}}`, which belongs to that delimiter. */
const SPACES = /[ \t\r\n]+(?!-\}\})/y;

export function syntaxError(message: string, line: number): never {
  throw new TemplateError('parse', message, { line });
}

/** Reads tokens as they are asked for, so that the first mistake in the text is the one reported. */
export class Lexer {
  private position = 0;
  private line = 1;
  /** The line of the `{{` that is not closed yet. */
  private openLine: number | undefined;

  constructor(private readonly source: string) {}

  next(): Token {
    spend(4);
    return this.openLine === undefined ? this.outsideAction() : this.insideAction(this.openLine);
  }

  private look(pattern: RegExp, position = this.position): string | undefined {
    pattern.lastIndex = position;
    return pattern.exec(this.source)?.[0];
  }

  private advance(text: string): void {
    this.position += text.length;
    for (let at = text.indexOf('\n'); at >= 0; at = text.indexOf('\n', at + 1)) this.line++;
  }

  private take(pattern: RegExp): string | undefined {
    const text = this.look(pattern);
    if (text) this.advance(text);
    return text;
  }

  private outsideAction(): Token {
    while (this.position < this.source.length) {
      const { line } = this;
      const open = this.take(OPEN);
      if (!open) return { kind: 'text', text: this.text(), line, afterSpace: false };
      if (!this.source.startsWith('/*', this.position)) {
        this.openLine = line;
        return { kind: 'open', text: open, line, afterSpace: false };
      }
      if (!this.take(/\/\*[^]*?\*\//y)) syntaxError('unclosed comment', line);
      if (!this.take(CLOSE)) syntaxError('a comment must end right before "}}"', line);
      spend(2);
    }
    return { kind: 'eof', text: '', line: this.line, afterSpace: false };
  }

  private text(): string {
    const end = this.source.indexOf('{{', this.position);
    const text = this.source.slice(this.position, end < 0 ? undefined : end);
    this.advance(text);
    const trims = this.look(OPEN)?.includes('-');
    return trims ? trimEnd(text, (character) => ' \t\r\n'.includes(character)) : text;
  }

  private insideAction(openLine: number): Token {
    const afterSpace = this.take(SPACES) !== undefined;
    const { line } = this;
    if (this.take(CLOSE)) {
      this.openLine = undefined;
      return { kind: 'close', text: '}}', line, afterSpace };
    }
    for (const [kind, pattern] of PATTERNS) {
      const text = this.take(pattern);
      if (!text) continue;
      const isName = kind === 'field' || kind === 'word' || kind === 'variable';
      if (isName && this.look(AFTER_NAME) === undefined) {
        syntaxError(`bad character ${this.character()} after "${abridged(text)}"`, line);
      }
      return { kind, text, line, afterSpace };
    }
    if (this.position === this.source.length) syntaxError('"{{" has no "}}"', openLine);
    if (this.look(/["'`]/y)) syntaxError('a quote is not closed', line);
    syntaxError(`unexpected character ${this.character()}`, line);
  }

  private character(): string {
    return JSON.stringify(this.look(/[^]/uy));
  }
}
