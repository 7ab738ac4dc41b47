import type { Event } from '../../dist/lib/base/io.js';

export interface Outcome {
  readonly title: string;
  /** `seen` answers a question about GitHub, where either answer is fine. */
  readonly verdict: 'passed' | 'failed' | 'seen' | 'not run';
  readonly detail: string;
  readonly seconds?: number;
}

export function reportOf(outcomes: readonly Outcome[]): string {
  return outcomes
    .map(({ title, verdict, detail, seconds }) => {
      const time = seconds === undefined ? '' : ` (${seconds}s)`;
      return `${verdict.padEnd(7)}  ${title}${time}\n${detail.replace(/^/gm, ' '.repeat(9))}`;
    })
    .join('\n');
}

export function printEvent(event: Event): void {
  if (event.type === 'step' && event.status === 'done') console.error(`  ${event.title}`);
  // The essential ones advise a rerun or a rollback, and this test removes everything by itself.
  if (event.type === 'info' && !event.changes && !event.essential) console.error(event.message);
  if (event.type === 'warning' || event.type === 'error')
    console.error(`${event.code}: ${event.message} ${event.remedy ?? ''}`);
}
