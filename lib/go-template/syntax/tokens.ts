import { abridged } from '../errors.js';
import { Lexer, syntaxError, type Token, type TokenKind } from './lexer.js';

/** The tokens of a template, with lookahead. */
export class Tokens {
  private readonly lexer: Lexer;
  private readonly ahead: Token[] = [];

  constructor(source: string) {
    this.lexer = new Lexer(source);
  }

  peek(distance = 0): Token {
    for (;;) {
      const token = this.ahead[distance];
      if (token) return token;
      this.ahead.push(this.lexer.next());
    }
  }

  next(): Token {
    return this.ahead.shift() ?? this.lexer.next();
  }

  is(kind: TokenKind, text?: string): boolean {
    const token = this.peek();
    return token.kind === kind && (text === undefined || token.text === text);
  }

  /** Takes the next token only if it matches. */
  accept(kind: TokenKind, text?: string): Token | undefined {
    return this.is(kind, text) ? this.next() : undefined;
  }

  expect(kind: TokenKind, context: string): Token {
    return this.accept(kind) ?? unexpected(this.peek(), context);
  }
}

export function unexpected({ kind, text, line }: Token, context: string): never {
  syntaxError(
    `unexpected ${kind === 'string' ? abridged(text) : `"${abridged(text)}"`} in ${context}`,
    line,
  );
}
