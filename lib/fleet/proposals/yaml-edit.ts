/** Edits one object in a team's YAML file, and leaves every other line as it was. */
import { isDeepStrictEqual } from 'node:util';
import { type Document, isCollection, isMap, isNode, isScalar, stringify } from 'yaml';
import { parseRepositoryFile } from '../../base/yaml.js';

type Path = readonly (string | number)[];

/** Which document of a file to edit. Without a name, the first. */
export interface ObjectName {
  readonly kind?: string;
  readonly name?: string;
}

/** Sets a field, adds to the list there, or removes the field or list item. */
export type Edit = { readonly set: string } | { readonly append: unknown } | 'remove';

/** Kubernetes reads YAML 1.1, where more words need quotes. */
export function toYaml(value: unknown): string {
  return stringify(value, { version: '1.1', lineWidth: 0, aliasDuplicateObjects: false });
}

function documentsIn(text: string): Document.Parsed[] {
  return parseRepositoryFile(text, 'A file that this would edit');
}

function find(text: string, { kind, name }: ObjectName): Document.Parsed | undefined {
  return documentsIn(text).find(
    (one) =>
      one.contents !== null &&
      (!name || (one.get('kind') === kind && one.getIn(['metadata', 'name']) === name)),
  );
}

/** Undefined if the edit cannot be made safely. */
export function editObject(
  text: string,
  object: ObjectName,
  path: Path,
  edit: Edit,
): string | undefined {
  const document = find(text, object);
  if (!document || document.errors.length > 0) return undefined;
  if (edit === 'remove' && !document.hasIn(path)) return text;
  const isInList = edit !== 'remove' && 'append' in edit && isCollection(document.getIn(path));
  const value = edit === 'remove' ? undefined : 'set' in edit ? edit.set : [edit.append];
  const wanted = withValue(document.toJS(), path, (old) =>
    isInList ? [...(old as unknown[]), edit.append] : value,
  );
  const inPlace = (): string | undefined =>
    edit === 'remove' ? withoutLines(text, document, path) : spliced(text, document, path, value);
  const reprinted = (): string => {
    const copy = document.clone();
    if (edit === 'remove') copy.deleteIn(path);
    else if (isInList) copy.addIn(path, copy.createNode(edit.append));
    else copy.setIn(path, copy.createNode(value, { flow: false }));
    const [start, end] = document.contents?.range ?? [0, 0];
    const bare = Object.assign(copy, { commentBefore: null, comment: null });
    if (bare.contents) bare.contents.commentBefore = undefined;
    return (
      text.slice(0, start) + bare.toString({ lineWidth: 0, directives: false }) + text.slice(end)
    );
  };
  // Anchors and unusual layouts can break either kind of edit, so the result is read back.
  for (const attempt of [inPlace, reprinted]) {
    try {
      const edited = attempt();
      const result = edited === undefined ? undefined : find(edited, object);
      if (result?.errors.length === 0 && isDeepStrictEqual(result.toJS(), wanted)) return edited;
    } catch {
      continue;
    }
  }
  return undefined;
}

/** The file without one object. Undefined if the object is no document of its own there. */
export function withoutObject(text: string, object: ObjectName): string | undefined {
  const document = find(text, object);
  return document && text.slice(0, document.range[0]) + text.slice(document.range[2]);
}

export function holdsNoObject(text: string): boolean {
  return documentsIn(text).every((one) => one.errors.length === 0 && one.toJS() === null);
}

/** A copy with one value changed. A value that becomes undefined is left out. */
function withValue(
  root: unknown,
  [key, ...rest]: Path,
  change: (old: unknown) => unknown,
): unknown {
  if (key === undefined) return change(root);
  const fields = (root ?? {}) as Record<string, unknown>;
  const value = withValue(fields[key], rest, change);
  if (Array.isArray(root))
    return root.toSpliced(Number(key), 1, ...(value === undefined ? [] : [value]));
  const entries = Object.entries({ ...fields, [key]: value });
  return Object.fromEntries(entries.filter(([, one]) => one !== undefined));
}

/** Cuts out the lines on which a value stands. */
function withoutLines(text: string, document: Document, path: Path): string | undefined {
  const node = document.getIn(path, true);
  if (!isNode(node) || !node.range) return undefined;
  const next = text.indexOf('\n', node.range[1] - 1) + 1;
  return text.slice(0, text.lastIndexOf('\n', node.range[0]) + 1) + (next ? text.slice(next) : '');
}

/** Replaces a scalar, or adds lines at the end of the deepest block that exists. */
function spliced(text: string, document: Document, path: Path, value: unknown): string | undefined {
  const old = document.getIn(path, true);
  if (isScalar(old) && old.range && old.value !== null) {
    const written = old.type === 'PLAIN' ? toYaml(value).trimEnd() : JSON.stringify(value);
    return text.slice(0, old.range[0]) + written + text.slice(old.range[1]);
  }
  let depth = path.length;
  while (depth > 0 && !document.hasIn(path.slice(0, depth))) depth--;
  const block = document.getIn(path.slice(0, depth), true);
  if (!isCollection(block) || block.flow || !block.range) return undefined;
  const added = isMap(block) ? withValue({}, path.slice(depth), () => value) : value;
  const [start, end] = block.range;
  const lineStart = text.lastIndexOf('\n', start - 1) + 1;
  // A byte-order mark takes up no column.
  const indent = ' '.repeat(text.slice(lineStart, start).replace('\uFEFF', '').length);
  const lineBreak = text.includes('\r\n') ? '\r\n' : '\n';
  const lines = toYaml(added).trimEnd().split('\n');
  const lastCharacter = text.slice(0, end).trimEnd().length;
  const lineEnd = lastCharacter + text.slice(lastCharacter).search(/\r?\n|$/);
  const inserted = lines.map((line) => lineBreak + indent + line).join('');
  return text.slice(0, lineEnd) + inserted + (text.slice(lineEnd) || lineBreak);
}
