import type { Case } from './cases.js';

const OUTCOMES = ['healed', 'resumed', 'rolled back', 'leftovers', 'FAILED'] as const;
export type Outcome = (typeof OUTCOMES)[number];

const messageOf = (error: unknown) => (error instanceof Error ? error.message : String(error));
const indented = (text: string) => text.replace(/^/gm, '    ');

/** Prints each case as it ends, and counts them. */
export class Tally {
  /** Failed cases, and failures that belong to no case, such as that of a clean run. */
  readonly failures: string[] = [];
  readonly results: { of: Case; outcome: Outcome }[] = [];
  private readonly planned = new Map<string, { writes: number; cases: number }>();

  constructor(private readonly print: (line: string) => void) {}

  plan(command: string, writes: number, cases: number): void {
    this.planned.set(command, { writes, cases });
    this.print(`${command}: ${writes} writes, ${cases} cases to run`);
  }

  pass(outcomes: Map<Case, Outcome>, elapsedMs: number): void {
    for (const [one, outcome] of outcomes) this.record(one, outcome, elapsedMs / outcomes.size);
  }

  /** Cases that shared one comparison fail together. */
  fail(cases: Case[], error: unknown, elapsedMs: number): void {
    for (const one of cases) this.record(one, 'FAILED', elapsedMs / cases.length);
    const reason = indented(messageOf(error));
    this.failures.push([...cases.map(({ title }) => title), reason].join('\n'));
    this.print(reason);
  }

  failOutsideCases(pair: string, error: unknown): void {
    this.failures.push(`${pair}, outside any case\n${indented(messageOf(error))}`);
    this.print(`FAILED ${this.failures.at(-1)}`);
  }

  table(): string {
    const head = ['command', 'writes', 'cases', ...OUTCOMES, 'not run'];
    const rows = [...this.planned].map(([name, { writes, cases }]) => {
      const ended = this.results.filter(({ of }) => of.command.name === name);
      const counts = OUTCOMES.map((kind) => ended.filter(({ outcome }) => outcome === kind).length);
      return [name, writes, cases, ...counts, cases - ended.length].map(String);
    });
    const cell = (text: string, column: number) =>
      column === 0 ? text.padEnd(14) : text.padStart(head[column]!.length);
    return [head, ...rows].map((row) => row.map(cell).join('  ')).join('\n');
  }

  private record(of: Case, outcome: Outcome, elapsedMs: number): void {
    this.results.push({ of, outcome });
    this.print(`${outcome.padEnd(11)} ${(elapsedMs / 1000).toFixed(0).padStart(3)}s  ${of.title}`);
  }
}
