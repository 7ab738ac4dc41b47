import {
  Composer,
  isAlias,
  isCollection,
  isMap,
  isNode,
  isScalar,
  isSeq,
  LineCounter,
  type Node,
  Parser,
  Scalar,
} from 'yaml';
import { pasteHintIn, pasteHintNear, whyTooComplex } from '../../../base/yaml.js';
import { error, type Finding, type Place } from '../finding.js';
import { ReadBudget, TooLarge } from './budget.js';

/** Far more than people write, and far less than aliases of aliases expand to. */
const MAX_ALIAS_EXPANSION = 10_000;
/** The memory that one value keeps, with its line. */
const VALUE_BYTES = 200;
/** Even an empty document takes as long to parse as ten values. */
const DOCUMENT_BYTES = 10 * VALUE_BYTES;
/** The most that the aliases of one document may stand for. */
const MAX_ALIAS_BYTES = 32 * 2 ** 20;
/** A key can be a list or a map, as `{{ x }}` has one. The library prints it once for each level in it. */
const MAX_COLLECTION_KEY_LENGTH = 1024;
const TOO_DEEP = 'it is nested too deep';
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
  /** The first pasted character that is valid YAML, and is unlikely to mean what it was meant to. */
  readonly pasted?: { readonly line: number; readonly hint: string; readonly isKey: boolean };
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

/**
 * Yields each document that is not empty, and ends with a finding at the first that is broken or too
 * large. Only when the caller's own `budget` runs out does it throw a TooLarge.
 */
export function* readDocuments(
  text: string,
  place: Place,
  budget?: ReadBudget,
): Generator<YamlDocument | Finding> {
  try {
    const at = text.search(FORBIDDEN_CHARACTER);
    const reason = 'it has a control character, or a byte that is not UTF-8';
    if (at >= 0) throw new YamlFault(text.slice(0, at).split('\n').length, reason);
    yield* parseDocuments(text, place, budget);
  } catch (cause) {
    if (cause instanceof TooLarge && (budget?.room ?? 0) >= 0) {
      yield cause.finding(place);
      return;
    }
    if (!(cause instanceof YamlFault)) throw cause;
    const pasted = pasteHintNear(text, cause.line);
    const message = `This is not valid YAML, so Flux applies nothing from this source: ${cause.message}.`;
    yield error(
      'invalid-yaml',
      { ...place, line: pasted?.line ?? cause.line },
      pasted ? `${pasted.hint} ${message}` : message,
      'Correct the file, or list it in .sourceignore.',
    );
  }
}

/** As `readDocuments`, but throws a YamlFault or a TooLarge. */
export function* parseDocuments(
  given: string,
  place: Place,
  budget = new ReadBudget(),
): Generator<YamlDocument> {
  const lines = new LineCounter();
  // YAML takes a lone carriage return for a line break, and the library does not.
  const text = given.replace(/\r(?!\n)/g, '\n');
  const excess = whyTooComplex(text);
  if (excess) throw new TooLarge(excess);
  const tokens = new Parser(lines.addNewLine).parse(text);
  // The library's own search for repeated keys is quadratic, so `outlineOf` does that.
  const composer = new Composer({ merge: true, uniqueKeys: false, logLevel: 'silent' });
  for (const document of unlessTooDeep(composer.compose(tokens), lines)) {
    budget.spend(DOCUMENT_BYTES);
    const [fault] = document.errors;
    if (fault) {
      const reason = fault.code === 'RESOURCE_EXHAUSTION' ? TOO_DEEP : fault.message;
      throw new YamlFault(lines.linePos(fault.pos[0]).line, reason);
    }
    const { outline, ...notes } = outlineOf(document.contents, lines, text, budget);
    let value: unknown;
    try {
      value = document.toJS({ maxAliasCount: MAX_ALIAS_EXPANSION });
    } catch (cause) {
      throw new YamlFault(outline.line, (cause as Error).message);
    }
    if (value !== null) yield { value, ...notes, ...locators(place, outline) };
  }
}

/** The library's parser runs out of stack when thousands of levels end at once. */
function* unlessTooDeep<T>(documents: Generator<T>, lines: LineCounter): Generator<T> {
  try {
    yield* documents;
  } catch (cause) {
    if (!(cause instanceof RangeError)) throw cause;
    throw new YamlFault(lines.lineStarts.length, TOO_DEEP);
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
  budget: ReadBudget,
): { outline: Outline } & Pick<YamlDocument, 'unquoted' | 'isReformatted' | 'pasted'> {
  const unquoted: { path: FieldPath; text: string }[] = [];
  const path: string[] = [];
  let isReformatted = false;
  let pasted: YamlDocument['pasted'];
  // A schema or a merge key copies what an alias stands for, so an alias costs as much as its anchor.
  const anchorBytes = new Map<string, number>();
  let [bytes, aliases, aliasBytes] = [0, 0, 0];

  function spend(more: number): void {
    bytes += more;
    budget.spend(more);
  }

  function notePasted(node: unknown, isKey: boolean): void {
    if (pasted || !isScalar(node) || node.type !== Scalar.PLAIN) return;
    const hint = pasteHintIn(node.source ?? '', isKey);
    if (hint) pasted = { line: lineOf(node), hint, isKey };
  }

  function lineOf(node: unknown): number {
    return lines.linePos((isNode(node) && node.range?.[0]) || 0).line;
  }

  function visit(start: unknown, node: unknown): Outline {
    const [line, before] = [lineOf(start), bytes];
    const aliased = (isAlias(node) && anchorBytes.get(node.source)) || 0;
    aliases += Number(isAlias(node));
    aliasBytes += aliased;
    if (aliasBytes > MAX_ALIAS_BYTES) throw new YamlFault(line, 'its aliases expand too far');
    spend(VALUE_BYTES + aliased + (path.at(-1)?.length ?? 0));
    const outline = isScalar(node) ? visitScalar(line, node) : visitFields(line, node);
    if (isNode(node) && node.anchor) anchorBytes.set(node.anchor, bytes - before);
    return outline;
  }

  function visitScalar(line: number, node: Scalar): Outline {
    const { source: text = '', type, tag, value } = node;
    spend(text.length);
    notePasted(node, false);
    const isTyped = typeof value === 'string' ? TYPED_IN_YAML_1_1.test(text) : value !== null;
    if (type === Scalar.PLAIN && !tag && isTyped) {
      budget.spend(path.reduce((sum, name) => sum + 8 + name.length, 0));
      unquoted.push({ path: [...path], text });
    }
    if (typeof value === 'string') {
      isReformatted ||= type === Scalar.PLAIN ? isTyped : isUnusualBlock(node, value);
      if (endsWithoutLineBreak(node, file)) node.value = value.replace(/\n$/, '');
    }
    return type === Scalar.BLOCK_LITERAL ? { line, isBlock: true } : { line };
  }

  function collectionKey(key: Node): string {
    const source = file.slice(key.range?.[0], key.range?.[1]);
    if (source.length > MAX_COLLECTION_KEY_LENGTH)
      throw new YamlFault(lineOf(key), 'a key is a list or a map');
    spend(source.length * VALUE_BYTES);
    return source;
  }

  function visitFields(line: number, node: unknown): Outline {
    if (!isSeq(node) && !isMap(node)) return { line };
    spend(VALUE_BYTES);
    const fields = new Map<string, Outline>();
    const add = (name: string, from: unknown, inner: unknown): void => {
      path.push(name);
      const field = visit(from, inner);
      path.pop();
      if (fields.has(name)) throw new YamlFault(field.line, `the key ${name} is repeated`);
      fields.set(name, field);
    };
    if (isSeq(node)) for (const [at, item] of node.items.entries()) add(String(at), item, item);
    else {
      for (const { key, value } of node.items) {
        notePasted(key, true);
        const name = isCollection(key) ? collectionKey(key) : nameOf(key);
        if (isNode(key) && key.anchor) anchorBytes.set(key.anchor, name.length);
        add(name, key, value);
      }
    }
    return { line, fields };
  }

  const outline = visit(root, root);
  // The library may walk the whole document for each alias. That takes time, which this limits too.
  budget.spend((aliases * bytes) / 20);
  return { outline, unquoted, isReformatted, pasted };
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
