import { Composer, isMap, isNode, isScalar, isSeq, LineCounter, Parser, Scalar } from 'yaml';
import { error, type Finding, type Place } from '../finding.js';

/** Far more than people write, and far less than aliases of aliases expand to. */
const MAX_ALIAS_EXPANSION = 10_000;
/** What YAML 1.2 reads as text, and YAML 1.1 as a boolean, a number or a date. */
const TYPED_IN_YAML_1_1 =
  /^(yes|Yes|YES|no|No|NO|on|On|ON|off|Off|OFF|[-+]?(0b[01_]+|0x[\da-fA-F_]+|\d[\d_]*(:[0-5]?\d)*(\.[\d_]*)?)|\d{4}-\d\d?-\d\d?([Tt ]+\d\d?:\d\d:\d\d[\d.:Z +-]*)?)$/;

/** Go's YAML refuses these anywhere in a file, and the library does not. */
const FORBIDDEN_CHARACTER = /(?![\t\n\r\x85])[\p{Cc}\uFFFE\uFFFF]/u;

export type FieldPath = readonly PropertyKey[];

export interface YamlDocument {
  readonly value: unknown;
  /** Where a field is or, if it is missing, the nearest field around it. */
  readonly placeOf: (...path: FieldPath) => Place;
  /** Where a line of a field's text is, counting from 1. Only a `|` block keeps its lines. */
  readonly placeInText: (line: number, ...path: FieldPath) => Place;
  /** The values without quotes that not every YAML reader takes for text. */
  readonly unquoted: readonly { readonly path: FieldPath; readonly text: string }[];
  /** Whether it has text that Kustomize changes merely by reading and writing it. */
  readonly isReformatted?: boolean;
}

/** The line of a field and of those inside it: a small part of what a syntax tree would hold. */
interface Outline {
  readonly line: number;
  readonly isBlock?: boolean;
  readonly fields?: ReadonlyMap<string, Outline>;
}

export class YamlFault extends Error {
  constructor(
    readonly line: number,
    reason: string,
  ) {
    super(reason);
  }
}

/** Yields each document that is not empty, and ends with a finding at the first that is broken. */
export function* readDocuments(text: string, place: Place): Generator<YamlDocument | Finding> {
  try {
    const at = text.search(FORBIDDEN_CHARACTER);
    const reason = 'it has a control character, or a byte that is not UTF-8';
    if (at >= 0) throw new YamlFault(text.slice(0, at).split('\n').length, reason);
    yield* parseDocuments(text, place);
  } catch (cause) {
    if (!(cause instanceof YamlFault)) throw cause;
    yield error(
      'invalid-yaml',
      { ...place, line: cause.line },
      `This is not valid YAML, so Flux applies nothing from this source: ${cause.message}.`,
      'Correct the file, or list it in .sourceignore.',
    );
  }
}

/** As `readDocuments`, but throws a YamlFault. */
export function* parseDocuments(given: string, place: Place): Generator<YamlDocument> {
  const lines = new LineCounter();
  // YAML takes a lone carriage return for a line break, and the library does not.
  const text = given.replace(/\r(?!\n)/g, '\n');
  const tokens = new Parser(lines.addNewLine).parse(text);
  // The library's own search for repeated keys is quadratic, so `outlineOf` does that.
  const composer = new Composer({ merge: true, uniqueKeys: false, logLevel: 'silent' });
  for (const document of composer.compose(tokens)) {
    const [fault] = document.errors;
    if (fault) throw new YamlFault(lines.linePos(fault.pos[0]).line, fault.message);
    const { outline, ...notes } = outlineOf(document.contents, lines, text);
    let value: unknown;
    try {
      value = document.toJS({ maxAliasCount: MAX_ALIAS_EXPANSION });
    } catch (cause) {
      throw new YamlFault(outline.line, (cause as Error).message);
    }
    if (value !== null) yield { value, ...notes, ...locators(place, outline) };
  }
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** A document for an object that no file spells out, such as one that Kustomize has generated. */
export function documentAt(place: Place, value: unknown): YamlDocument {
  return { value, placeOf: () => place, placeInText: () => place, unquoted: [] };
}

function outlineOf(
  root: unknown,
  lines: LineCounter,
  file: string,
): { outline: Outline } & Pick<YamlDocument, 'unquoted' | 'isReformatted'> {
  const unquoted: { path: FieldPath; text: string }[] = [];
  const path: string[] = [];
  let isReformatted = false;

  function visit(start: unknown, node: unknown): Outline {
    const { line } = lines.linePos((isNode(start) && start.range?.[0]) || 0);
    if (isScalar(node)) {
      const { source: text = '', type, tag, value } = node;
      const isTyped = typeof value === 'string' ? TYPED_IN_YAML_1_1.test(text) : value !== null;
      if (type === Scalar.PLAIN && !tag && isTyped) unquoted.push({ path: [...path], text });
      if (typeof value === 'string') {
        isReformatted ||= type === Scalar.PLAIN ? isTyped : isUnusualBlock(node, value);
        if (endsWithoutLineBreak(node, file)) node.value = value.replace(/\n$/, '');
      }
      return type === Scalar.BLOCK_LITERAL ? { line, isBlock: true } : { line };
    }
    if (!isSeq(node) && !isMap(node)) return { line };
    const fields = new Map<string, Outline>();
    const add = (name: string, from: unknown, inner: unknown): void => {
      path.push(name);
      const field = visit(from, inner);
      path.pop();
      if (fields.has(name)) throw new YamlFault(field.line, `the key ${name} is repeated`);
      fields.set(name, field);
    };
    if (isSeq(node)) for (const [at, item] of node.items.entries()) add(String(at), item, item);
    else for (const { key, value } of node.items) add(nameOf(key), key, value);
    return { line, fields };
  }

  const outline = visit(root, root);
  return { outline, unquoted, isReformatted };
}

/** Go's YAML does not write back what it read from a folded block with indented or blank lines. */
function isUnusualBlock({ type }: Scalar, value: string): boolean {
  if (type === Scalar.BLOCK_FOLDED) return /\n[^]|^\s/.test(value);
  return (
    type === Scalar.BLOCK_LITERAL &&
    (!/^\S/.test(value) || /\n\s/.test(value.slice(value.trimEnd().length)))
  );
}

/** The library gives such a block a final line break, and Go's YAML does not. */
function endsWithoutLineBreak({ type, range }: Scalar, file: string): boolean {
  const isBlock = type === Scalar.BLOCK_LITERAL || type === Scalar.BLOCK_FOLDED;
  return isBlock && range?.[1] === file.length && file.slice(file.lastIndexOf('\n')).trim() !== '';
}

/** The library makes a symbol of the merge key. */
function nameOf(key: unknown): string {
  return isScalar(key) && typeof key.value === 'symbol' ? '<<' : String(key);
}

function locators(place: Place, root: Outline): Pick<YamlDocument, 'placeOf' | 'placeInText'> {
  const find = (path: FieldPath): Outline => {
    let outline = root;
    for (const key of path) {
      const inner = outline.fields?.get(String(key));
      if (!inner) break;
      outline = inner;
    }
    return outline;
  };
  return {
    placeOf: (...path) => ({ ...place, line: find(path).line }),
    placeInText: (offset, ...path) => {
      const { line, isBlock } = find(path);
      return { ...place, line: isBlock ? line + offset : line };
    },
  };
}
