import { replaced } from '../limits.js';
import { columnOf, endOfFlow, isQuoted, lexemesOf } from './lexemes.js';

const WHOLE_QUOTE = /^(?:"[^"\\]*(?:\\[^][^"\\]*)*"|'[^']*(?:''[^']*)*')$/;

/** go-yaml takes any indentation between brackets or quotes, so add what YAML 1.2 misses. */
export function indented(text: string): string {
  for (let done = -1; ;) {
    const start = firstCutShort(text);
    const end = start !== undefined && start > done ? endOfFlow(text, start) : undefined;
    if (start === undefined || end === undefined) return text;
    const margin = ' '.repeat(columnOf(text, start));
    const node = replaced(text.slice(start, end), /\n(?!(?:---|\.\.\.)\s)/g, (end) => end + margin);
    text = text.slice(0, start) + node + text.slice(end);
    done = start;
  }
}

function firstCutShort(text: string): number | undefined {
  let outermost = 0;
  for (const lexeme of lexemesOf(text)) {
    if (!lexeme.depth) outermost = lexeme.start;
    if (lexeme.type === 'flow-error-end') return outermost;
    if (isQuoted(lexeme) && !WHOLE_QUOTE.test(lexeme.source)) return outermost;
  }
  return undefined;
}
