import { Composer, isMap, isNode, isScalar, isSeq, LineCounter, Parser } from 'yaml';
import { error, type Finding, type Place } from '../finding.js';

/** Far more than people write, and far less than aliases of aliases expand to. */
const MAX_ALIAS_EXPANSION = 10_000;

export type FieldPath = readonly PropertyKey[];

export interface YamlDocument {
  readonly value: unknown;
  /** Where a field is or, if it is missing, the nearest field around it. */
  readonly placeOf: (...path: FieldPath) => Place;
}

/** The line of a field and of those inside it: a small part of what a syntax tree would hold. */
interface Outline {
  readonly line: number;
  readonly fields?: ReadonlyMap<string, Outline>;
}

/** Yields each document that is not empty, and ends with a finding at the first that is broken. */
export function* readDocuments(text: string, place: Place): Generator<YamlDocument | Finding> {
  const lines = new LineCounter();
  const tokens = new Parser(lines.addNewLine).parse(text);
  const composer = new Composer({ merge: true, logLevel: 'silent' });
  for (const document of composer.compose(tokens)) {
    const [fault] = document.errors;
    if (fault) {
      yield invalidYaml({ ...place, line: lines.linePos(fault.pos[0]).line }, fault.message);
      return;
    }
    const outline = outlineOf(document.contents, document.contents, lines);
    let value: unknown;
    try {
      value = document.toJS({ maxAliasCount: MAX_ALIAS_EXPANSION });
    } catch (cause) {
      yield invalidYaml({ ...place, line: outline.line }, (cause as Error).message);
      return;
    }
    if (value !== null) yield { value, placeOf: locator(place, outline) };
  }
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

function invalidYaml(place: Place, reason: string): Finding {
  return error(
    'invalid-yaml',
    place,
    `This is not valid YAML, so Flux applies nothing from this source: ${reason}.`,
    'Correct the file, or list it in .sourceignore.',
  );
}

function outlineOf(start: unknown, node: unknown, lines: LineCounter): Outline {
  const { line } = lines.linePos((isNode(start) && start.range?.[0]) || 0);
  if (isSeq(node)) {
    const items = node.items.map((item, at) => [String(at), outlineOf(item, item, lines)] as const);
    return { line, fields: new Map(items) };
  }
  if (isMap(node)) {
    const pairs = node.items.map(
      ({ key, value }) =>
        [isScalar(key) ? String(key.value) : '', outlineOf(key, value, lines)] as const,
    );
    return { line, fields: new Map(pairs) };
  }
  return { line };
}

function locator(place: Place, root: Outline): YamlDocument['placeOf'] {
  return (...path) => {
    let outline = root;
    for (const key of path) {
      const inner = outline.fields?.get(String(key));
      if (!inner) break;
      outline = inner;
    }
    return { ...place, line: outline.line };
  };
}
