/** YAML text to a document. JSON is read the same way, which gives it line numbers too. */
import {
  isMap,
  isNode,
  isScalar,
  isSeq,
  LineCounter,
  parseDocument,
  visit,
  type Document,
  type ErrorCode,
  type Node,
} from 'yaml';
import { KalypsoError, type Problem } from '../../base/errors.js';
import { pasteHintIn, pasteHintNear, whyTooComplex } from '../../base/yaml.js';
import { hideTokens } from '../secrets.js';

const MAX_PROBLEMS = 20;

export interface YamlFile {
  readonly document: Document;
  /** File and line of a key, or of the nearest thing around it. */
  readonly placeOf: (path: readonly PropertyKey[]) => string;
}

/** In our own words, because the parser's quote the file, and the file may hold a token. */
const SYNTAX_HINTS: Partial<Record<ErrorCode, string>> = {
  BAD_DQ_ESCAPE: 'A backslash in double quotes starts an escape; use single quotes.',
  BAD_INDENT: 'The indentation is off, or a bracket is not closed.',
  BAD_SCALAR_START: 'A value that starts with this character needs quotes.',
  BLOCK_AS_IMPLICIT_KEY: 'The indentation is off, or a value with ": " in it needs quotes.',
  MISSING_CHAR: 'A quote, bracket, comma or colon is missing.',
  MULTILINE_IMPLICIT_KEY: 'A key needs a colon and a space after it.',
  MULTIPLE_DOCS: 'A second document starts here, and a file describes one installation.',
  RESOURCE_EXHAUSTION: 'This is nested too deep to read.',
  TAB_AS_INDENT: 'YAML is indented with spaces, not tabs.',
  TAG_RESOLVE_FAILED: 'Tags (words that start with "!") are not supported.',
};

export function unreadable(message: string, remedy: string): Problem {
  return { code: 'CONFIG_UNREADABLE', message: hideTokens(message), remedy };
}

export function parseYaml(text: string, label: string): YamlFile {
  const excess = whyTooComplex(text);
  if (excess) {
    const message = `${label}: It is too large for a configuration: ${excess}.`;
    throw new KalypsoError(unreadable(message, 'Check that this is the right file.'));
  }
  const lineCounter = new LineCounter();
  const document = parseDocument(text, {
    lineCounter,
    schema: 'core',
    merge: true,
    stringKeys: true,
    prettyErrors: false,
    // The parser's own check neither names the key nor scales.
    uniqueKeys: false,
  });
  const placeAt = (offset = 0): string => `${label}:${lineCounter.linePos(offset).line}`;

  // Later errors are mostly consequences of the first.
  const [error] = [...document.errors, ...document.warnings];
  if (error) {
    const { line } = lineCounter.linePos(error.pos[0]);
    const pasted = pasteHintNear(text, line);
    const hint = pasted?.hint ?? SYNTAX_HINTS[error.code] ?? 'This is not valid YAML or JSON.';
    const message = `${label}:${pasted?.line ?? line}: ${hint}`;
    throw new KalypsoError(unreadable(message, 'Correct that line.'));
  }
  const problems = structureProblems(document, placeAt);
  if (problems.length > 0) throw new KalypsoError(problems);

  return { document, placeOf: (path) => placeAt(offsetOf(document.contents, path)) };
}

function structureProblems(document: Document, placeAt: (offset?: number) => string): Problem[] {
  const problems: Problem[] = [];
  const anchors = new Set<string>();
  visit(document, {
    Node(_, node) {
      if (node.anchor) anchors.add(node.anchor);
      if (isMap(node)) {
        const seen = new Set<unknown>();
        for (const key of node.items.map((pair) => pair.key).filter(isScalar)) {
          if (seen.has(key.value)) {
            const message = `${placeAt(key.range?.[0])}: The key ${String(key.value)} is repeated.`;
            problems.push(unreadable(message, 'Merge the two, or remove one.'));
          }
          seen.add(key.value);
        }
      }
    },
    Scalar(place, { type, source = '', range, anchor }) {
      if (anchor) anchors.add(anchor);
      const hint = type === 'PLAIN' && pasteHintIn(source, place === 'key');
      if (hint) problems.push(unreadable(`${placeAt(range?.[0])}: ${hint}`, 'Correct that line.'));
    },
    Alias(_, alias) {
      if (anchors.has(alias.source)) return;
      const message = `${placeAt(alias.range?.[0])}: "*" starts an alias, and this one has no anchor.`;
      problems.push(unreadable(message, 'Put the value in quotes.'));
    },
  });
  return problems.slice(0, MAX_PROBLEMS);
}

function offsetOf(node: Node | null, [key, ...rest]: readonly PropertyKey[]): number | undefined {
  if (isSeq(node) && typeof key === 'number') {
    const item = node.items[key];
    return isNode(item) ? (offsetOf(item, rest) ?? item.range?.[0]) : undefined;
  }
  if (!isMap(node)) return undefined;
  const pair = node.items.find((item) => isScalar(item.key) && item.key.value === key);
  if (!isScalar(pair?.key)) return undefined;
  return (isNode(pair.value) ? offsetOf(pair.value, rest) : undefined) ?? pair.key.range?.[0];
}
