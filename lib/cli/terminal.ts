import type { Event, Prompts } from '../runner.js';
import { type Display, jsonDisplay, liveDisplay, plainDisplay } from './displays.js';

export interface OutputOptions {
  readonly json?: boolean;
  readonly verbose?: boolean;
  readonly quiet?: boolean;
  readonly nonInteractive?: boolean;
}

/** The process's own streams. Everything the runner prints passes through here. */
export class Terminal {
  static async open(options: OutputOptions, interrupt: AbortController): Promise<Terminal> {
    const terminal = process.stderr.isTTY && !options.json;
    const live = terminal && process.env.TERM !== 'dumb' && process.stderr.columns > 0;
    const display = options.json ? jsonDisplay() : live ? liveDisplay() : plainDisplay();
    if (!terminal || !process.stdin.isTTY || options.nonInteractive) {
      return new Terminal(options, display);
    }
    const { terminalPrompts } = await import('./prompts.js');
    const prompts = terminalPrompts(
      () => display.settle?.(),
      () => {
        interrupt.abort();
        throw interrupt.signal.reason;
      },
    );
    return new Terminal(options, display, prompts);
  }

  readonly #started = new Map<string, number>();

  private constructor(
    private readonly options: OutputOptions,
    private readonly display: Display,
    readonly prompts?: Prompts,
  ) {}

  tell(event: Event): void {
    if (event.type === 'debug' && !this.options.verbose) return;
    const isEssential = 'code' in event || ('essential' in event && event.essential);
    if (this.options.quiet && !isEssential) return;
    if (event.type === 'error') this.display.settle?.();
    if (event.type !== 'step') return this.display.show(event);

    const started = this.#started.get(event.id) ?? Date.now();
    if (event.status === 'running') this.#started.set(event.id, started);
    else this.#started.delete(event.id);
    this.display.show({ ...event, elapsedMs: Date.now() - started });
  }

  /** Writes the command's one result to standard output. */
  finish(output: string): void {
    this.display.settle?.();
    if (output) process.stdout.write(`${output}\n`);
  }
}
