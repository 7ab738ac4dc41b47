const MOST_LISTED = 3;

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}

/** The first few names after `lead`, or undefined when there are none. */
export function someOf(lead: string, names: readonly string[]): string | undefined {
  const more = names.length > MOST_LISTED ? ` and ${names.length - MOST_LISTED} more` : '';
  return names.length > 0 ? `${lead} ${names.slice(0, MOST_LISTED).join(', ')}${more}` : undefined;
}

/** A title with indented lines, or nothing when there are no lines. */
export function section(title: string, lines: readonly string[]): string[] {
  return lines.length > 0 ? [[title, ...lines].join('\n  ')] : [];
}

/** Lines in which every column but the last is as wide as its longest cell. */
export function columns(rows: readonly (readonly string[])[]): string[] {
  const width = (index: number): number => Math.max(...rows.map((row) => row[index]?.length ?? 0));
  const widths = rows[0]?.map((_, index) => width(index)) ?? [];
  return rows.map((row) =>
    row
      .map((cell, index) => cell.padEnd(widths[index] ?? 0))
      .join('  ')
      .trimEnd(),
  );
}

/** A commit id as Git abbreviates it. */
export function shortId(commit: string): string {
  return commit.slice(0, 7);
}

/** Names, as an array or one comma-separated string. */
export type List = string | readonly string[];

export function namesIn(list: List = []): string[] {
  return [list].flat().flatMap((one) => one.match(/[^\s,]+/g) ?? []);
}
