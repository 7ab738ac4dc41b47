/**
 * go-yaml's grammar is not quite the YAML 1.2 of the `yaml` package. Any text can be a configuration
 * value, so the differences decide what stays a string.
 */
import { LIMITS, refuse, replaced } from '../limits.js';
import { isBlank, isClosing, isOpening, isQuoted, type Lexeme, lexemesOf } from './lexemes.js';
import { canFollowRoot } from './trailing-text.js';

const FORBIDDEN = /[^\t\n\r -~\x85\xa0-\ud7ff\ue000-\ufffd\u{10000}-\u{10ffff}]/u;
const WHOLE_QUOTE = /^(?:"[^"\\]*(?:\\[^][^"\\]*)*"|'[^']*(?:''[^']*)*')$/;
const NO_CHARACTER = /^\\(?:u|U0000)d[89a-f]/i;

/** Text that YAML 1.2 reads as go-yaml reads `text`, or undefined if go-yaml is known to fail. */
export function asYaml12(text: string): string | undefined {
  if (FORBIDDEN.test(text)) return undefined;
  const source = firstNode(indented(text.replace(/^\ufeff/, '').replace(/\r\n?|\x85/g, '\n')));
  if (source === undefined) return undefined;
  let result = '';
  const before: Lexeme[] = [];
  for (const lexeme of lexemesOf(source)) {
    if (lexeme.depth > LIMITS.depth) refuse(`the YAML is nested more than ${LIMITS.depth} deep`);
    if (isRejected(lexeme, before)) return undefined;
    // YAML 1.2 has no `\'`.
    result +=
      lexeme.type === 'double-quoted-scalar'
        ? lexeme.source.replace(/\\[^]/g, (escape) => (escape === "\\'" ? "'" : escape))
        : source.slice(lexeme.start, lexeme.end);
    if (lexeme.type === 'newline' || lexeme.type === 'block-scalar') before.length = 0;
    else if (lexeme.type !== 'space') before.push(lexeme);
  }
  return result;
}

/** `before` holds what is on the line so far, without spaces. */
function isRejected({ type, source, depth }: Lexeme, before: readonly Lexeme[]): boolean {
  const previous = before.at(-1)?.type;
  switch (type) {
    case 'anchor':
    case 'alias':
      return !/^.[\w-]+$/.test(source);
    case 'scalar':
      // In a flow collection these are always indicators, even in a URL.
      return depth > 0 && /^:|\?/.test(source);
    case 'double-quoted-scalar':
      return (source.match(/\\(?:u.{2}|U.{6}|[^])/g) ?? []).some(
        (escape) => NO_CHARACTER.test(escape) || escape === '\\/',
      );
    case 'space':
      // A tab cannot stand where a key could begin.
      return (
        !depth &&
        source.includes('\t') &&
        (!previous || previous === 'seq-item-ind' || previous === 'explicit-key-ind')
      );
    case 'map-value-ind':
      return (
        previous === 'seq-item-ind' ||
        previous === 'comma' ||
        previous === 'flow-seq-start' ||
        previous === 'flow-map-start'
      );
    default:
      return false;
  }
}

/** The end of the flow collection or quoted scalar at `start`, however its lines are indented. */
function endOfFlow(text: string, start: number): number | undefined {
  for (const lexeme of lexemesOf(text, start)) {
    if (lexeme.type === 'flow-error-end') break;
    if (isClosing(lexeme) ? lexeme.depth === 1 : !lexeme.depth && !isOpening(lexeme))
      return lexeme.end;
  }
  return undefined;
}

/** go-yaml takes any indentation between brackets or quotes, so add what YAML 1.2 misses. */
function indented(text: string): string {
  for (let done = -1; ;) {
    const start = firstCutShort(text);
    const end = start !== undefined && start > done ? endOfFlow(text, start) : undefined;
    if (start === undefined || end === undefined) return text;
    const margin = ' '.repeat(Math.min(1024, columnOf(text, start)));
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

const columnOf = (text: string, offset: number): number =>
  offset && offset - text.lastIndexOf('\n', offset - 1) - 1;

/**
 * go-yaml stops after the first node, and hardly looks at the rest. So `[WARN] Disk full` and an INI
 * file are both lists.
 */
function firstNode(text: string): string | undefined {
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
