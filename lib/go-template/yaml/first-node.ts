import { columnOf, endOfFlow, isBlank, isOpening, type Lexeme, lexemesOf } from './lexemes.js';
import { canFollowRoot } from './trailing-text.js';

/**
 * go-yaml stops after the first node, and hardly looks at the rest. So `[WARN] Disk full` and an INI
 * file are both lists.
 */
export function firstNode(text: string): string | undefined {
  let root: Lexeme | undefined;
  let rootColumn = 0;
  let startsLine = true;
  let documents = 0;
  for (const lexeme of lexemesOf(text)) {
    const { type, start } = lexeme;
    if (type === 'doc-end' || (type === 'doc-start' && (root || documents++))) {
      return root || documents ? text.slice(0, start) : undefined;
    }
    if (!isBlank(lexeme) && type !== 'doc-start' && type !== 'directive-line') {
      if (!root && isOpening(lexeme)) {
        const end = endOfFlow(text, start);
        if (end === undefined) return undefined;
        return canFollowRoot(text.slice(start, end), text.slice(end))
          ? text.slice(0, end)
          : undefined;
      }
      if (!root) [root, rootColumn] = [lexeme, startsLine ? columnOf(text, start) : 0];
      const isContent = startsLine && !lexeme.depth && type !== 'block-scalar';
      if (isContent && columnOf(text, start) < rootColumn) {
        return canFollowRoot('\n', `\n${text.slice(start)}`) ? text.slice(0, start) : undefined;
      }
    }
    startsLine = type === 'newline' || type === 'block-scalar' || (startsLine && type === 'space');
  }
  return text;
}
