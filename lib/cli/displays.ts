import { createLogUpdate } from 'log-update';
import wrapAnsi from 'wrap-ansi';
import type { Event } from '../base/io.js';
import { duration, formatMessage, paint } from './format.js';

type StepEvent = Extract<Event, { type: 'step' }>;

/** A step's event, with the time since it began to run. */
export type TimedEvent = Exclude<Event, StepEvent> | (StepEvent & { readonly elapsedMs: number });

/** Writes progress to standard error. */
export interface Display {
  show(event: TimedEvent): void;
  /** Leaves what is drawn in place, so that something else can use the terminal. */
  settle?(): void;
}

function print(line: string): void {
  process.stderr.write(`${line}\n`);
}

export function jsonDisplay(): Display {
  return { show: (event) => print(JSON.stringify({ ...event, time: new Date().toISOString() })) };
}

/** The steps that each round of `up` begins with. A member's have its name in front. */
const IN_EVERY_ROUND = /(^|:)(checks|plan)$/;
/** The step that is told for each write outside Terraform, with the write as its detail. */
const DIRECT_WRITE = /(^|:)repair$/;

type TimedStep = Extract<TimedEvent, { type: 'step' }>;

/** Spares people the repetition that `--json` keeps. */
class Steps {
  readonly #passed = new Set<string>();
  readonly #writeTitles = new Map<string, string>();

  /** Whether a step has passed in an earlier round. A failure is never a repeat. */
  isRepeat({ id, status }: TimedStep): boolean {
    const isRepeat = this.#passed.has(id) && status !== 'failed';
    if (status === 'done' && IN_EVERY_ROUND.test(id)) this.#passed.add(id);
    return isRepeat;
  }

  /** Titles a direct write by what it does. There is nothing to show until that is known. */
  titled(event: TimedStep): TimedStep | undefined {
    const { id, status, title, detail } = event;
    if (!DIRECT_WRITE.test(id)) return event;
    if (status === 'running') {
      if (!detail) return undefined;
      const member = title.slice(0, title.lastIndexOf(':') + 1);
      const action = detail.charAt(0).toUpperCase() + detail.slice(1);
      this.#writeTitles.set(id, `${member} ${action}`.trim());
    }
    return { ...event, title: this.#writeTitles.get(id) ?? title, detail: undefined };
  }
}

export function plainDisplay(): Display {
  const shown = new Map<string, string>();
  const steps = new Steps();
  return {
    show(told) {
      if (told.type !== 'step') return print(formatMessage(told));
      const event = steps.titled(told);
      if (!event || event.status === 'waiting' || steps.isRepeat(event)) return;
      const state =
        event.status === 'running'
          ? (event.detail ?? 'started')
          : `${event.status} (${duration(event.elapsedMs)})`;
      if (shown.get(event.id) !== state) print(`${event.title}: ${state}`);
      shown.set(event.id, state);
    },
  };
}

const SPINNER = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';
const FRAME_MS = 100;
const GLUE = '\u00a0';
const TITLE_WIDTH = 30;

type Row = TimedStep & { readonly at: number };

function formatRow(row: Row): string {
  const title = row.title.padEnd(TITLE_WIDTH);
  if (row.status === 'waiting') return paint('dim', `· ${row.title}`);
  if (row.status !== 'running') {
    const marks = {
      done: paint('green', '✔'),
      failed: paint('red', '✖'),
      stopped: paint('dim', '■'),
    };
    const mark = marks[row.status];
    return `${mark} ${title} ${paint('dim', duration(row.elapsedMs).padStart(7))}`;
  }
  const frame = SPINNER.charAt(Math.floor(Date.now() / FRAME_MS) % SPINNER.length);
  const elapsed = duration(row.elapsedMs + Date.now() - row.at).padStart(7);
  const room = Math.max(0, process.stderr.columns - title.length - 13);
  const detail = (row.detail ?? '').replace(/\s+/g, ' ').slice(0, room);
  return `${paint('cyan', frame)} ${title} ${paint('dim', `${elapsed}  ${detail}`)}`;
}

/** Breaks at spaces and keeps the indent, but never inside a command, which must stay fit to paste. */
function wrapped(text: string): string {
  const wrapLine = (line: string): string => {
    const indent = /^ */.exec(line)?.[0] ?? '';
    const glued = line.trim().replace(/`[^`]*`/g, (command) => command.replaceAll(' ', GLUE));
    const rows = wrapAnsi(glued, process.stderr.columns - indent.length - 2).split('\n');
    return indent + rows.join(`\n${indent}  `).replaceAll(GLUE, ' ');
  };
  return text.split('\n').map(wrapLine).join('\n');
}

/** One line for each part, redrawn in place. */
export function liveDisplay(): Display {
  const area = createLogUpdate(process.stderr, { showCursor: true });
  const rows = new Map<string, Row>();
  const steps = new Steps();
  let timer: NodeJS.Timeout | undefined;
  const draw = (): void => {
    if (rows.size > 0) area([...rows.values()].map(formatRow).join('\n'));
  };
  const settle = (): void => {
    clearInterval(timer);
    timer = undefined;
    // The live area keeps only what fits the window, so the final rows are printed whole.
    area.clear();
    area.done();
    for (const row of rows.values()) print(formatRow(row));
    rows.clear();
  };
  return {
    settle,
    show(event) {
      if (event.type !== 'step') {
        area.clear();
        print(event.type === 'debug' ? formatMessage(event) : wrapped(formatMessage(event)));
        return draw();
      }
      const titled = steps.titled(event);
      if (!titled) return;
      const row = { ...titled, at: Date.now() };
      // A repeat shows that the run is busy, and leaves no line behind.
      if (!steps.isRepeat(row)) rows.set(event.id, row);
      else if (event.status === 'done') rows.delete(event.id);
      else rows.set(event.id, { ...row, detail: 'again, in case anything has changed' });
      const busy = [...rows.values()].some(({ status }) => ['waiting', 'running'].includes(status));
      if (busy) timer ??= setInterval(draw, FRAME_MS).unref();
      else settle();
    },
  };
}
