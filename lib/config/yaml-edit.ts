/** Edits settings in a YAML document, and keeps its author's comments, spelling and layout. */
import { isDeepStrictEqual } from 'node:util';
import {
  isAlias,
  isMap,
  isNode,
  isScalar,
  isSeq,
  visit,
  YAMLMap,
  YAMLSeq,
  type Document,
  type Node,
  type ScalarTag,
} from 'yaml';
import { environmentEntry, type Environment } from './environments.js';
import { type Member, memberEntry } from './members.js';
import type { SettingPath } from './schema.js';

/** `undefined` removes the key. */
export function editSetting(document: Document, path: SettingPath, value: unknown): void {
  const [first = path, child] = path.split('.');
  const key = child ?? first;
  const root = asMap(document, document.contents);
  document.contents = root;
  const parent = child ? sectionOf(document, root, first) : root;
  const old = nodeAt(parent, key);
  if (old) releaseAliases(document, old);

  if (value === undefined) {
    removeKey(parent, key);
    return;
  }
  const replacement =
    path === 'environments'
      ? environmentsNode(document, old, value as Environment[])
      : path === 'members' || path === 'removedMembers'
        ? membersNode(document, old, value as Member[])
        : document.createNode(value, { aliasDuplicateObjects: false });
  parent.set(document.createNode(key), withCommentsOf(old, replacement));
}

function sectionOf(document: Document, root: YAMLMap, name: string): YAMLMap {
  const old = nodeAt(root, name);
  if (old?.anchor) releaseAliases(document, old);
  const section = asMap(document, old);
  root.set(document.createNode(name), section);
  return section;
}

/** An empty section or file is a null node. Its comments go above the keys that are added. */
function asMap(document: Document, node: Node | null | undefined): YAMLMap {
  if (isMap(node)) return node;
  const content: unknown = isAlias(node) ? node.toJS(document) : undefined;
  const map = content ? (document.createNode(content) as YAMLMap) : new YAMLMap();
  map.commentBefore = joinComments(node?.commentBefore, node?.comment);
  return map;
}

function nodeAt(map: YAMLMap, key: string): Node | undefined {
  const node: unknown = map.get(key, true);
  return isNode(node) ? node : undefined;
}

/** Replaces each alias of a node that is about to change with a copy of its present value. */
function releaseAliases(document: Document, changing: Node): void {
  const targets = new Set<Node>();
  visit(changing, { Node: (_, node) => void targets.add(node) });
  visit(document, {
    Alias(_, alias) {
      const target = alias.resolve(document);
      if (!target || !targets.has(target)) return undefined;
      const copy = target.clone() as Node;
      visit(copy, { Node: (_key, node) => void (node.anchor = undefined) });
      return withCommentsOf(alias, copy);
    },
  });
}

/** Comments above a removed key may be about more than that key, so they stay. */
function removeKey(map: YAMLMap, key: string): void {
  const keys = map.items.map((pair) => pair.key).filter(isScalar);
  const index = keys.findIndex(({ value }) => value === key);
  const [removed, next] = [keys[index], keys[index + 1]];
  if (next) next.commentBefore = joinComments(removed?.commentBefore, next.commentBefore);
  else map.comment = joinComments(removed?.commentBefore, map.comment);
  map.delete(key);
}

/** Entries that stay keep their nodes, and so their comments and spelling. */
function environmentsNode(document: Document, old: Node | undefined, wanted: Environment[]): Node {
  const oldItems = isSeq(old) ? old.items.filter(isNode) : [];
  const meaningOf = (item: Node): Environment | undefined =>
    environmentEntry.safeParse(isScalar(item) ? item.source : item.toJS(document)).data;
  const isBare = (environment: Environment): boolean => Object.keys(environment).length === 1;

  const list = new YAMLSeq();
  list.flow = isSeq(old) ? old.flow : wanted.every(isBare);
  list.items = wanted.map((environment) => {
    const item = oldItems.find((each) => meaningOf(each)?.name === environment.name);
    if (item && isDeepStrictEqual(meaningOf(item), environment)) return item;
    const fresh = document.createNode(isBare(environment) ? environment.name : environment);
    return withCommentsOf(item, fresh);
  });
  return list;
}

/** Only the keys that change are written, so that the comments inside an entry stay too. */
function membersNode(document: Document, old: Node | undefined, wanted: Member[]): Node {
  const oldItems = (isSeq(old) ? old.items : []).filter(isMap).map((item) => {
    const meaning: Partial<Member> = memberEntry.safeParse(item.toJS(document)).data ?? {};
    return { item, meaning };
  });
  const list = new YAMLSeq();
  list.items = wanted.map((member) => {
    const { item = new YAMLMap(), meaning } =
      oldItems.find((each) => each.meaning.name === member.name) ?? {};
    for (const key of Object.keys({ ...member, ...meaning }) as (keyof Member)[]) {
      const value = member[key];
      if (isDeepStrictEqual(meaning?.[key], value)) continue;
      const node = document.createNode(value, { flow: Array.isArray(value) });
      if (value === undefined) removeKey(item, key);
      else item.set(document.createNode(key), withCommentsOf(nodeAt(item, key), node));
    }
    return item;
  });
  return list;
}

function withCommentsOf(old: Node | undefined, node: Node): Node {
  const { comment, commentBefore, spaceBefore } = old ?? {};
  return Object.assign(node, { comment, commentBefore, spaceBefore });
}

function joinComments(...comments: (string | null | undefined)[]): string | undefined {
  return comments.filter(Boolean).join('\n') || undefined;
}

class TypedNumber {
  constructor(readonly text: string) {}
}

/** Prints a number as it was typed. Otherwise a commit id such as 0123… or 1e50… would change. */
const TYPED_NUMBER: ScalarTag = {
  tag: '!typed-number',
  default: true,
  identify: (value) => value instanceof TypedNumber,
  resolve: (text) => text,
  stringify: ({ value }) => (value as TypedNumber).text,
};

/** Prints an edited document with the layout of the original, so that a diff shows only the edit. */
export function printLike(document: Document, original: string): string {
  const copy = document.clone();
  copy.schema.tags.push(TYPED_NUMBER);
  visit(copy, {
    Scalar(_, scalar) {
      if (typeof scalar.value === 'number' && scalar.source && !scalar.tag) {
        scalar.value = new TypedNumber(scalar.source);
      }
    },
  });
  const printed = copy.toString({
    indent: /^( +)[^\s#-]/m.exec(original)?.[1]?.length ?? 2,
    indentSeq: !/^- /m.test(original),
    flowCollectionPadding: false,
    lineWidth: 0,
  });

  // The printer forgets how comments were aligned and brackets padded.
  const originalLines = new Map(original.split('\n').map((line) => [withoutPadding(line), line]));
  return printed
    .split('\n')
    .map((line) => (line && originalLines.get(line)) ?? line)
    .join('\n');
}

function withoutPadding(line: string): string {
  return line.replace(/(?<=\S) +#/, ' #').replace(/(?<=[[{]) +|(?<=\S) +(?=[\]}])/g, '');
}
