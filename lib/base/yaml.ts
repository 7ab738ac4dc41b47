/** What every reader of users' YAML needs beside the `yaml` package. */
import { Lexer } from 'yaml';

/** The package holds a whole document's tokens at once, at up to 1 KB each. */
const MOST_TOKENS = 300_000;
/** The package walks the whole document to resolve an alias. */
const MOST_ALIAS_STEPS = 50_000_000;
/** No shorter text can reach those limits. */
const SURELY_SMALL = 10_000;
/** The lexer announces each document and each plain scalar with a character that is not in the text. */
const [DOCUMENT, SCALAR] = ['\x02', '\x1f'];

/**
 * Why the package must not parse this text, if it would take gigabytes or minutes. The size in bytes
 * does not tell, since 4 MB of small items takes over 1 GB. This takes no memory and stops early.
 */
export function whyTooComplex(text: string): string | undefined {
  if (text.length < SURELY_SMALL) return undefined;
  let [tokens, aliases, isScalar] = [0, 0, false];
  for (const token of new Lexer().lex(text)) {
    if (!isScalar && token === '---') [tokens, aliases] = [0, 0];
    if (!isScalar && token.startsWith('*')) aliases++;
    isScalar = !isScalar && token === SCALAR;
    if (!isScalar && token !== DOCUMENT) tokens++;
    if (tokens > MOST_TOKENS) return 'one YAML document has too many items';
    if (aliases * tokens > MOST_ALIAS_STEPS) return 'one YAML document has too many aliases';
  }
  return undefined;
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
