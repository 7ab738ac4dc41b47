/**
 * go-yaml v2's `Unmarshal` into an `interface{}`. The `yaml` package parses, and the types are
 * go-yaml's. The two can still disagree on whether a value is YAML, or on what it holds, if it has:
 *
 * - a tag or anchor with punctuation in its name, or on the line before its key or root;
 * - a `?` key without content, or a `?` without a space after it, between brackets;
 * - a comment directly after a bracket, comma or quote, with no space before it;
 * - a `|` or `>` on a line of its own that is not indented;
 * - unbalanced brackets after a complete `[…]` or `{…}`;
 * - U+2028 or U+2029, which go-yaml takes for line breaks;
 * - several `.nan` keys, which count as one here.
 */
import {
  Composer,
  isAlias,
  isMap,
  isPair,
  isScalar,
  isSeq,
  type Node,
  type Pair,
  Parser,
  type Scalar as ScalarNode,
} from 'yaml';
import { copyOf } from '../convert.js';
import { nested, refuse, spend, spendOn } from '../limits.js';
import { anyMap, GoMap, GoSlice, list, type Scalar, type Value } from '../values.js';
import { asYaml12, FILLER } from './dialect.js';
import { resolvePlain, resolveTagged } from './resolve.js';

/** Most configuration values are like this, and need no parser. */
const SIMPLE_SCALAR = /^\w[\w ./@=+,-]*(?::[\w/][\w./@=+-]*)*(?<! )$/;

const MERGE_TAG = 'tag:yaml.org,2002:merge';

class Rejected extends Error {}

export function readYaml(text: string): Value | undefined {
  if (SIMPLE_SCALAR.test(spendOn(text))) return resolvePlain(text);
  const source = asYaml12(text);
  if (source === undefined) return undefined;
  const composer = new Composer({
    schema: 'failsafe',
    resolveKnownTags: false,
    // go-yaml lets the last of two equal keys win, and the check takes quadratic time.
    uniqueKeys: false,
    strict: false,
  });
  const [document] = composer.compose(new Parser().parse(source), true);
  if (document?.errors.some(({ code }) => code === 'RESOURCE_EXHAUSTION')) {
    refuse('the YAML is nested too deeply');
  }
  if (!document || document.errors.some(({ code }) => code !== 'TAB_AS_INDENT')) return undefined;
  try {
    return new Reader(source).value(document.contents);
  } catch (error) {
    if (error instanceof Rejected) return undefined;
    throw error;
  }
}

interface Anchored {
  /** Undefined while the node is being read, so that an alias inside it fails. */
  value?: Value;
  nodes: number;
}

class Reader {
  private readonly anchors = new Map<string, Anchored>();
  private nodes = 1;
  private aliasedNodes = 0;

  constructor(private readonly source: string) {}

  value(node: unknown): Value {
    const before = this.nodes++;
    if (isAlias(node)) return this.alias(node.source);
    if (isPair(node)) return this.mapping([node]);
    if (!isScalar(node) && !isMap(node) && !isSeq(node)) return null;
    const anchored: Anchored = { nodes: 0 };
    if (node.anchor) this.anchors.set(node.anchor, anchored);
    anchored.value = this.content(node);
    anchored.nodes = this.nodes - before;
    return anchored.value;
  }

  private content(node: Node): Value {
    if (isSeq(node)) return nested(() => list(node.items.map((item) => this.value(item))));
    if (isMap(node)) return nested(() => this.mapping(node.items));
    if (!isScalar(node)) return null;
    const value = resolveTagged(this.text(node), node.tag, node.type === 'PLAIN');
    if (value === undefined) throw new Rejected();
    return value;
  }

  private text({ source: text = '', type, range }: ScalarNode): string {
    if (type === 'PLAIN') return text.replaceAll(FILLER, '');
    if (!type?.startsWith('BLOCK') || range?.[1] !== this.source.length) return text;
    // The package ends a block with a line break, even if the input ends without one.
    const [, ...lines] = this.source.slice(range[0]).split('\n');
    const indent = lines.find((line) => /[^ ]/.test(line))?.search(/[^ ]/) ?? Infinity;
    return (lines.at(-1)?.length ?? 0) > indent ? text.replace(/\n$/, '') : text;
  }

  private alias(name: string): Value {
    const { value, nodes = 0 } = this.anchors.get(name) ?? {};
    this.nodes += nodes;
    this.aliasedNodes += nodes;
    // go-yaml's own guard against alias bombs. It gets stricter for larger documents.
    const isExcessive = this.nodes > 1000 && this.aliasedNodes > 0.99 * this.nodes;
    if (value === undefined || isExcessive) throw new Rejected();
    if (this.nodes > 400_000) refuse('the YAML has more than 400,000 nodes with its aliases');
    return copyOf(value);
  }

  private mapping(pairs: readonly Pair[]): GoMap {
    const map = anyMap();
    for (const pair of pairs) {
      const key = this.value(pair.key);
      const value = this.value(pair.value);
      if (isMergeKey(pair.key)) {
        // A merge replaces the keys before it, and in a list the first mapping wins.
        const isList = isSeq(pair.value) && value instanceof GoSlice;
        for (const source of isList ? value.items.toReversed() : [value])
          merge(map.entries, source);
      } else if (key !== null && typeof key === 'object') {
        // This is why `{{ .Environment }}` stays a string.
        throw new Rejected();
      } else map.entries.set(key, value);
    }
    return map;
  }
}

const isMergeKey = (key: unknown): boolean =>
  isScalar(key) &&
  key.source === '<<' &&
  (key.tag ? ['!', MERGE_TAG].includes(key.tag) : key.type === 'PLAIN');

function merge(entries: Map<Scalar, Value>, source: Value): void {
  if (!(source instanceof GoMap)) throw new Rejected();
  spend(source.entries.size);
  for (const [key, value] of source.entries) entries.set(key, copyOf(value));
}
