/** Guards and hints for reading users' YAML with the `yaml` package. */
import { type Document, Lexer, parseAllDocuments } from 'yaml';
import { refuse } from './errors.js';

/** The package holds a whole document at once. An item takes about 500 bytes, or 1 KB as an error. */
const MAX_ITEMS = 500_000;
/** What other parts of the text cost, in items. */
const COST = { blank: 0.2, document: 10 } as const;
/** The package walks the whole document to resolve an alias. */
const MAX_ALIAS_STEPS = 50_000_000;
/** No shorter text can reach those limits. */
const SURELY_SMALL = 10_000;
/** The lexer announces each document and each unquoted scalar with a character that is not in the text. */
const [DOCUMENT, SCALAR] = ['\x02', '\x1f'];
/** The package makes an object of each line of a scalar, and an error of each unknown escape. */
const LINE_OR_ESCAPE = /\\(?:[0abtnvfre "/\\N_LP\t]|x[\da-fA-F]{2}|u[\da-fA-F]{4})|([\\\n])/g;

/**
 * Why the package must not parse this text, if that would take gigabytes or minutes. The size in bytes
 * does not tell, since 4 MB of small items takes over 1 GB. This takes no memory and stops early.
 * `held` is what the caller keeps in memory at once.
 */
export function whyTooComplex(
  text: string,
  held: 'document' | 'file' = 'document',
): string | undefined {
  if (text.length < SURELY_SMALL) return undefined;
  let [items, aliases, isScalar] = [0, 0, false];
  for (const token of new Lexer().lex(text)) {
    if (isScalar) items += 1 + lineBreaksIn(token);
    else if (token === '---' && held === 'document') [items, aliases] = [0, 0];
    else items += costOf(token);
    if (!isScalar && token.startsWith('*')) aliases++;
    isScalar = !isScalar && token === SCALAR;
    if (items > MAX_ITEMS) return `one YAML ${held} has too many items`;
    if (aliases * items > MAX_ALIAS_STEPS) return `one YAML ${held} has too many aliases`;
  }
  return undefined;
}

function costOf(token: string): number {
  if (token === SCALAR || token === DOCUMENT) return 0;
  if (token === '---' || token === '...') return COST.document;
  if (token.startsWith("'")) return 1 + lineBreaksIn(token);
  if (!token.startsWith('"')) return /^( +|\r?\n)$/.test(token) ? COST.blank : 1;
  let cost = 1;
  for (const [, costly] of token.matchAll(LINE_OR_ESCAPE)) if (costly) cost++;
  return cost;
}

function lineBreaksIn(token: string): number {
  let count = 0;
  for (let at = token.indexOf('\n'); at >= 0; at = token.indexOf('\n', at + 1)) count++;
  return count;
}

/** All documents of one of the repositories' files, with their errors. `label` names the file. */
export function parseRepositoryFile(text: string, label: string): Document.Parsed[] {
  const excess = whyTooComplex(text, 'file');
  if (excess) {
    const message = `${label} is too large to read: ${excess}.`;
    refuse('CONTROL_PLANE_INVALID', message, 'Split it into smaller files.');
  }
  // A pretty error copies its whole line, and a file may be one line with thousands of errors.
  return [...parseAllDocuments(text, { merge: true, prettyErrors: false })];
}

/** Spaces that YAML takes for text. The first kind has no width. */
const INVISIBLE = '\\u200B-\\u200D\\u2060\\uFEFF';
const SPACES = '\\u00A0\\u2000-\\u200A\\u202F\\u205F\\u3000';
const ODD = `[${INVISIBLE}${SPACES}]`;

/** What comes along from a web page, a chat, a word processor or a terminal. */
const PASTE_HINTS: readonly (readonly [RegExp, string])[] = [
  [/^\s*(```|~~~)/, 'A Markdown code fence was pasted with the text.'],
  [/^\s*\/[/*]/, 'A comment starts with "#" here.'],
  [/^(<{7}|={7}|>{7})( |$)/, 'This is the marker of a merge conflict that was not resolved.'],
  [/^(\$ |(cat|kubectl) .*<<|EOF$)/, 'A shell command was pasted with the text.'],
  [/[\u00A0\u202F]/, 'This line has a non-breaking space where a plain one belongs.'],
  [new RegExp(`[${SPACES}]`), 'This line has a typographic space where a plain one belongs.'],
  [
    new RegExp(`[${INVISIBLE}]`),
    'This line has an invisible character, such as a zero-width space.',
  ],
  [/(^|[\s[{,:])[“”„‘’]/, 'This line has curly quotes where straight ones belong.'],
  [/^\s*[–—•]/, 'This line has a dash or bullet where a hyphen belongs.'],
  [/：/, 'This line has a full-width colon where a plain one belongs.'],
];

/** The parser trips over pasted characters with an error about something else, or a line too late. */
export function pasteHintNear(
  text: string,
  line: number,
): { readonly line: number; readonly hint: string } | undefined {
  const lines = text.replace(/^\uFEFF/, '').split('\n', line + 1);
  for (const at of [line, line - 1, line + 1]) {
    const hint = pasteHintFor(lines[at - 1]?.replace(/\r$/, '') ?? '');
    if (hint) return { line: at, hint };
  }
  return undefined;
}

function pasteHintFor(line: string): string | undefined {
  return PASTE_HINTS.find(([pattern]) => pattern.test(line))?.[1];
}

const PASTED_KEY = new RegExp(`^(${ODD}|[“”„‘’]|[–—•]\\s)|${ODD}$|^[\\w./-]+:${ODD}`);
const PASTED_VALUE = new RegExp(`^([\\w./-]+:|-)${ODD}|^[–—•]\\s|^[“„‘].*[”“’]$`);

/**
 * Such text is often valid YAML with another meaning: a key that is indented with no-break spaces is
 * a key of the level above. This finds that in a scalar without quotes, and leaves prose alone.
 */
export function pasteHintIn(scalar: string, isKey: boolean): string | undefined {
  return (isKey ? PASTED_KEY : PASTED_VALUE).test(scalar) ? pasteHintFor(scalar) : undefined;
}
