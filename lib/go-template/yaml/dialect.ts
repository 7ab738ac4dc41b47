/**
 * go-yaml's grammar is not quite the YAML 1.2 of the `yaml` package. Any text can be a configuration
 * value, so the differences decide what stays a string.
 */
import { LIMITS, refuse, replaced } from '../limits.js';
import { firstNode } from './first-node.js';
import { indented } from './indentation.js';
import { isBlank, isOpening, type Lexeme, lexemesOf } from './lexemes.js';

/** Put after a character, this keeps it inside a plain scalar. go-yaml forbids it in the input. */
export const FILLER = '\uffff';

const FORBIDDEN = /[^\t\n\r -~\x85\xa0-\ud7ff\ue000-\ufffd\u{10000}-\u{10ffff}]/u;
/** Not among them are `\/` and surrogates, so JSON that has one of those stays a string. */
const KNOWN_ESCAPE =
  /\\(?:[0abtnvfre "'\\N_LP\t\n]|x\p{AHex}{2}|(?:u|U0000)(?![dD][89a-fA-F])\p{AHex}{4}|U00(?:0[1-9a-fA-F]|10)\p{AHex}{4})/gu;

/** What comes before a token. */
interface Context {
  /** The last token that is not a space, a line break or a comment. */
  previous: Lexeme | undefined;
  startsLine: boolean;
  /** On the same line, and outside flow collections. */
  afterColon: boolean;
  afterExplicitKey: boolean;
}

/** Text that YAML 1.2 reads as go-yaml reads `text`, or undefined if go-yaml is known to fail. */
export function asYaml12(text: string): string | undefined {
  if (FORBIDDEN.test(text)) return undefined;
  const source = firstNode(indented(text.replace(/^\ufeff/, '').replace(/\r\n?|\x85/g, '\n')));
  if (source === undefined) return undefined;
  let result = '';
  const context: Context = {
    previous: undefined,
    startsLine: true,
    afterColon: false,
    afterExplicitKey: false,
  };
  for (const lexeme of lexemesOf(source)) {
    const { type, depth, end } = lexeme;
    if (depth > LIMITS.depth) refuse(`the YAML is nested more than ${LIMITS.depth} deep`);
    if (isRejected(lexeme, context)) return undefined;
    result += translated(lexeme, context, source.charAt(end));
    if (!isBlank(lexeme)) context.previous = lexeme;
    if (type !== 'space') context.startsLine = type === 'newline' || type === 'block-scalar';
    if (!depth && type === 'map-value-ind') context.afterColon = true;
    if (!depth && context.startsLine) context.afterColon = false;
    context.afterExplicitKey ||= type === 'explicit-key-ind';
  }
  return result;
}

function isRejected({ type, source, start, depth }: Lexeme, context: Context): boolean {
  const { previous, startsLine, afterColon, afterExplicitKey } = context;
  const afterDash = previous?.type === 'seq-item-ind';
  switch (type) {
    case 'flow-error-end':
      return true;
    case 'flow-seq-end':
      // go-yaml reads the bracket of `[!NOTE]` as part of the tag.
      return previous?.type === 'tag' && previous.end === start;
    case 'anchor':
    case 'alias':
      return !/^.[\w-]+$/.test(source);
    case 'scalar':
      // In a flow collection these are always indicators, even in a URL.
      return depth > 0 && /^:|[^]\?/.test(source);
    case 'double-quoted-scalar':
      return source.replace(KNOWN_ESCAPE, '').includes('\\');
    case 'block-scalar':
      // go-yaml meets this tab while it measures the indentation.
      return /^[ \n]*\t/.test(source) && !/\d/.test(previous?.source ?? '');
    case 'space': {
      // A tab cannot stand where a key could begin.
      const keyMayBegin = startsLine || afterDash || previous?.type === 'explicit-key-ind';
      return !depth && keyMayBegin && source.includes('\t');
    }
    case 'map-value-ind':
      // A key cannot be left out, and without a `?` it must be on the colon's line.
      if (startsLine || previous?.source.includes('\n')) return !afterExplicitKey;
      if (!depth) return afterDash || (afterColon && !afterExplicitKey);
      return previous !== undefined && (previous.type === 'comma' || isOpening(previous));
    default:
      return false;
  }
}

function translated({ type, source, depth }: Lexeme, { previous }: Context, next: string): string {
  // YAML 1.2 has no `\'`.
  if (type === 'double-quoted-scalar')
    return replaced(source, /\\[^]/g, (it) => it.replace("\\'", "'"));
  if (!depth) return source;
  if (type === 'scalar') return source.replace(/^\?/, '? ');
  // `[a:]` and `[-]` are lists of one string.
  const isText = source === '-' || (type === 'map-value-ind' && previous?.type === 'scalar');
  return isText && /[,[\]{}]/.test(next) ? source + FILLER : source;
}
