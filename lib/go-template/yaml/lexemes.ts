import { CST, Lexer } from 'yaml';
import { spend } from '../limits.js';

export interface Lexeme {
  readonly type: CST.TokenType | 'block-scalar' | null;
  readonly source: string;
  readonly start: number;
  readonly end: number;
  /** How many flow collections are open before it. */
  readonly depth: number;
}

export const isOpening = ({ type }: Lexeme): boolean =>
  type === 'flow-seq-start' || type === 'flow-map-start';

export const isClosing = ({ type }: Lexeme): boolean =>
  type === 'flow-seq-end' || type === 'flow-map-end';

export const isQuoted = ({ type }: Lexeme): boolean =>
  type === 'single-quoted-scalar' || type === 'double-quoted-scalar';

export const isBlank = ({ type }: Lexeme): boolean =>
  type === 'space' || type === 'newline' || type === 'comment';

/** The tokens of the `yaml` package's lexer with their positions, as if a document began at `start`. */
export function* lexemesOf(text: string, start = 0): Generator<Lexeme> {
  let depth = 0;
  let scalar: 'scalar' | 'block-scalar' | undefined;
  let afterHeader = false;
  for (const source of new Lexer().lex(text.slice(start))) {
    spend(4 + (source.length >> 4));
    const type = scalar ?? CST.tokenType(source);
    // The lexer announces a scalar, and marks other events, with characters that are not in the text.
    if (!scalar && type === 'scalar') scalar = afterHeader ? 'block-scalar' : 'scalar';
    else if (type !== 'doc-mode') {
      const end = start + (type === 'flow-error-end' ? 0 : source.length);
      const lexeme = { type, source, start, end, depth };
      yield lexeme;
      start = end;
      depth = Math.max(0, depth + Number(isOpening(lexeme)) - Number(isClosing(lexeme)));
      afterHeader = type === 'block-scalar-header' || (afterHeader && !scalar);
      scalar = undefined;
    }
  }
}

/** The end of the flow collection or quoted scalar at `start`, however its lines are indented. */
export function endOfFlow(text: string, start: number): number | undefined {
  for (const lexeme of lexemesOf(text, start)) {
    if (lexeme.type === 'flow-error-end') break;
    if (isClosing(lexeme) ? lexeme.depth === 1 : !lexeme.depth && !isOpening(lexeme))
      return lexeme.end;
  }
  return undefined;
}

export const columnOf = (text: string, offset: number): number =>
  offset && offset - text.lastIndexOf('\n', offset - 1) - 1;
