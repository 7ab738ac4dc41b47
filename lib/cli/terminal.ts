import { counted } from '../base/words.js';
import type { Event, Prompts } from '../runner.js';
import { type Display, jsonDisplay, liveDisplay, plainDisplay } from './displays.js';

export interface OutputOptions {
  readonly json?: boolean;
  readonly verbose?: boolean;
  readonly quiet?: boolean;
  readonly nonInteractive?: boolean;
}

interface TerminalOptions extends OutputOptions {
  /** Holds warnings back until a question, an error or the end, and then counts them. */
  readonly warningsLast?: boolean;
}

/** The process's own streams. Everything the runner prints passes through here. */
export class Terminal {
  static async open(options: TerminalOptions, interrupt: AbortController): Promise<Terminal> {
    const terminal = process.stderr.isTTY && !options.json;
    const live = terminal && process.env.TERM !== 'dumb' && process.stderr.columns > 0;
    const display = options.json ? jsonDisplay() : live ? liveDisplay() : plainDisplay();
    if (!terminal || !process.stdin.isTTY || options.nonInteractive) {
      return new Terminal(options, display);
    }
    const { terminalPrompts } = await import('./prompts.js');
    const prompts = terminalPrompts(
      () => opened.#clear(),
      () => {
        interrupt.abort();
        throw interrupt.signal.reason;
      },
    );
    const opened: Terminal = new Terminal(options, display, prompts);
    return opened;
  }

  readonly #started = new Map<string, number>();
  readonly #held: Extract<Event, { type: 'warning' }>[] = [];

  private constructor(
    private readonly options: TerminalOptions,
    private readonly display: Display,
    readonly prompts?: Prompts,
  ) {}

  tell(event: Event): void {
    if (event.type === 'debug' && !this.options.verbose) return;
    const isEssential = 'code' in event || ('essential' in event && event.essential);
    if (this.options.quiet && !isEssential) return;
    if (event.type === 'warning' && this.options.warningsLast && !this.options.json)
      return void this.#held.push(event);
    if (event.type === 'error') this.#clear();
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
    this.#clear();
  }

  /** Frees the terminal, and shows the warnings that were held back. */
  #clear(): void {
    this.display.settle?.();
    const held = this.#held.splice(0);
    for (const warning of held) this.display.show(warning);
    if (held.length > 0)
      this.display.show({ type: 'info', message: `\n${counted(held.length, 'warning')}.` });
  }
}
