/** Prints a JSON string, which by its place is a template, plain text or a reference. */
export type StringPrinter = (text: string) => string;

export type Assignment = readonly [name: string, source: string];

const MAX_INLINE = 80;
const MAX_FILLED_LINE = 100;
const BARE_KEY = /^(?!(for|null|true|false)$)[A-Za-z_][\w-]*$/;

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export function printValue(value: unknown, printString: StringPrinter): string {
  if (typeof value === 'string') return printString(value);
  if (Array.isArray(value)) return printList(value.map((item) => printValue(item, printString)));
  if (!isObject(value)) return JSON.stringify(value);
  const assignments = Object.entries(value).map(([key, item]): Assignment => [
    printKey(key, printString),
    printValue(item, printString),
  ]);
  const inline = `{ ${assignments.map((assignment) => assignment.join(' = ')).join(', ')} }`;
  return assignments.length > 0 && fitsInline(inline)
    ? inline
    : braces(printAssignments(assignments));
}

function fitsInline(source: string): boolean {
  return source.length <= MAX_INLINE && !source.includes('\n');
}

function printKey(key: string, printString: StringPrinter): string {
  if (BARE_KEY.test(key)) return key;
  const source = printString(key);
  return source === key || source.startsWith('"') ? source : `(${source})`;
}

function printList(items: readonly string[]): string {
  const inline = `[${items.join(', ')}]`;
  if (fitsInline(inline)) return inline;
  // Bare names, as in `ignore_changes`, share lines. Anything else has its own, for short diffs.
  const width = items.every((item) => /^\w+$/.test(item)) ? MAX_FILLED_LINE : 0;
  const lines: string[] = [];
  for (const item of items) {
    const last = lines.at(-1);
    const fits = last !== undefined && last.length + item.length < width;
    lines.push(fits ? `${lines.pop()} ${item},` : `${item},`);
  }
  return `[\n${indent(lines.join('\n'))}\n]`;
}

/** As `terraform fmt` has it: neighbours align their `=`, and a value of several lines parts them. */
export function printAssignments(assignments: readonly Assignment[]): string {
  const runs: Assignment[][] = [[]];
  for (const assignment of assignments) {
    if (assignment[1].includes('\n')) runs.push([assignment], []);
    else runs.at(-1)?.push(assignment);
  }
  return runs
    .flatMap((run) => {
      const column = Math.max(...run.map(([name]) => width(name)));
      return run.map(([name, source]) => `${name}${' '.repeat(column - width(name))} = ${source}`);
    })
    .join('\n');
}

/** `terraform fmt` counts what a reader sees as one character. */
function width(text: string): number {
  return /^[ -~]*$/.test(text) ? text.length : [...new Intl.Segmenter('en').segment(text)].length;
}

export function braces(body: string): string {
  return body ? `{\n${indent(body)}\n}` : '{}';
}

function indent(lines: string): string {
  return lines.replace(/(^|\n)(?=[^\n])/g, '$1  ');
}
