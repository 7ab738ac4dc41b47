import { quote } from '../terraform/strings.js';
import type { Block } from './blocks.js';
import { dynamicSchema, type Schema, schemaOf } from './schema.js';
import { type Assignment, braces, isObject, printAssignments, printValue } from './values.js';

type Body = Readonly<Record<string, unknown>>;

/** Terraform's style guide wants these above the other arguments, and those at the very end. */
const LEADING = ['provider', 'count', 'for_each'];
const MODULE_LEADING = ['source', 'version', ...LEADING, 'providers'];
const TRAILING = ['lifecycle', 'depends_on'];
/** What a reader looks for first. The rest keep the bindings' alphabetical order. */
const FIRST = ['alias', 'source', 'name', 'description', 'repository', 'condition'];

/** Blocks as the text of a `.tf` file that `terraform fmt` leaves alone. */
export function printHcl(blocks: readonly Block[]): string {
  const printed = joinLocals(blocks).map(({ kind, labels, body, element }) =>
    printBlock(kind, labels, body, schemaOf(kind, element)),
  );
  return `${printed.join('\n\n')}\n`;
}

function joinLocals(blocks: readonly Block[]): Block[] {
  const joined: Block[] = [];
  for (const block of blocks) {
    const earlier = block.kind === 'locals' && joined.at(-1)?.kind === 'locals' && joined.pop();
    joined.push(earlier ? { ...earlier, body: { ...earlier.body, ...block.body } } : block);
  }
  return joined;
}

function printBlock(kind: string, labels: readonly string[], body: Body, schema: Schema): string {
  return [kind, ...labels.map(quote), braces(printBody(kind, body, schema))].join(' ');
}

function printBody(kind: string, body: Body, schema: Schema): string {
  const leading = kind === 'module' ? MODULE_LEADING : LEADING;
  const present = Object.keys(body).filter((name) => name !== '//');
  const among = (names: readonly string[]): string[] => names.filter((name) => name in body);
  const own = [...new Set([...among(FIRST), ...present])].filter(
    (name) => !leading.includes(name) && !TRAILING.includes(name),
  );
  const groups = [among(leading), own, ...among(TRAILING).map((name) => [name])];
  return groups
    .flatMap((names) => paragraphs(names, body, schema))
    .filter(Boolean)
    .join('\n\n');
}

/** The arguments among `names` as one paragraph, then each of their blocks. */
function paragraphs(names: readonly string[], body: Body, schema: Schema): string[] {
  const assignments: Assignment[] = [];
  const blocks: string[] = [];
  for (const name of names) {
    const value = body[name];
    const nested = typeof value === 'object' ? schema.block(name) : undefined;
    if (name === 'dynamic' && isObject(value)) blocks.push(...printDynamic(value, schema));
    else if (nested) blocks.push(...printNested(name, value, nested));
    else if (!isIdle(name, value))
      assignments.push([name, printValue(value, schema.strings(name))]);
  }
  return [printAssignments(assignments), ...blocks];
}

function isIdle(name: string, value: unknown): boolean {
  return name === 'depends_on' && Array.isArray(value) && value.length === 0;
}

function printNested(name: string, value: unknown, schema: Schema): string[] {
  return [value]
    .flat()
    .filter(isObject)
    .flatMap((body) =>
      schema.labelled
        ? Object.entries(body).map(([label, its]) => printBlock(name, [label], its as Body, schema))
        : [printBlock(name, [], body, schema)],
    );
}

function printDynamic(blocks: Body, parent: Schema): string[] {
  return Object.entries(blocks).flatMap(([name, body]) =>
    printNested('dynamic', { [name]: body }, dynamicSchema(parent.block(name))),
  );
}
