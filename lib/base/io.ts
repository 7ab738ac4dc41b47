import type { WarningCode } from './codes.js';
import type { SuggestedCommands } from './command-line.js';
import type { Redactor } from './redactor.js';
import type { Problem } from './errors.js';

export type { WarningCode };

export type StepStatus = 'waiting' | 'running' | 'done' | 'failed' | 'stopped';

export interface Warning {
  readonly code: WarningCode;
  readonly message: string;
  readonly remedy?: string;
}

/** What a command tells the user. With `--json` each is one line, so their shapes are a promise. */
export type Event =
  | {
      readonly type: 'step';
      readonly id: string;
      readonly title: string;
      readonly status: StepStatus;
      readonly detail?: string;
    }
  | {
      readonly type: 'info' | 'debug';
      readonly message: string;
      /** Shown also with `--quiet`. */
      readonly essential?: boolean;
      /** Set on a plan, which is told before the first write. */
      readonly changes?: readonly PlannedChange[];
    }
  | ({ readonly type: 'warning' } & Warning)
  | ({ readonly type: 'error' } & Problem);

/** One line of a plan. */
export interface PlannedChange {
  /** `forget` takes a resource out of state and deletes nothing. */
  readonly action: 'create' | 'update' | 'replace' | 'delete' | 'import' | 'forget';
  /** The state address, where Terraform knows the resource. */
  readonly address?: string;
  readonly description: string;
  readonly detail?: string;
}

export interface TextQuestion {
  readonly message: string;
  readonly fallback?: string;
  readonly masked?: boolean;
  /** What is wrong with an answer, if anything. */
  readonly problem?: (answer: string) => string | undefined;
}

export interface Choice<T extends string> {
  readonly value: T;
  readonly label: string;
  readonly hint?: string;
}

export interface Prompts {
  text(question: TextQuestion): Promise<string>;
  choose<T extends string>(message: string, choices: readonly Choice<T>[]): Promise<T>;
  confirm(message: string, fallback: boolean): Promise<boolean>;
}

/** Whether a command has written to a service, a state or the configuration file. */
export class Writes {
  #any = false;

  /** @param whole Set where this counts the writes of one part of a command. */
  constructor(private readonly whole?: Writes) {}

  get any(): boolean {
    return this.#any;
  }

  /** From here on the command cannot exit with 2 or 3, which promise that nothing was changed. */
  note(): void {
    this.#any = true;
    this.whole?.note();
  }
}

/** A command's only way to its host. */
export interface Io {
  tell(event: Event): void;
  /** Absent when nobody is there to answer. */
  readonly prompts?: Prompts;
  /** Aborted by Ctrl-C or SIGTERM. */
  readonly signal: AbortSignal;
  /** Aborted by a second Ctrl-C or SIGTERM. */
  readonly forceSignal?: AbortSignal;
  readonly secrets: Redactor;
  readonly commands: SuggestedCommands;
  readonly writes: Writes;
  /** Registers a function that closes a connection or server when the command ends. */
  onClose(close: () => unknown): void;
}

/** Runs `work` with an `Io` whose connections close when it ends, and not with the command. */
export async function closing<T>(io: Io, work: (own: Io) => Promise<T>): Promise<T> {
  const closers: (() => unknown)[] = [];
  try {
    return await work({ ...io, onClose: (close) => void closers.push(close) });
  } finally {
    await Promise.allSettled(closers.map((close) => close()));
  }
}

/** Shows `work` as one step, from start to end. */
export async function step<T>(
  io: Io,
  id: string,
  title: string,
  work: (progress: (detail: string) => void) => Promise<T>,
): Promise<T> {
  io.signal.throwIfAborted();
  const tell = (status: StepStatus, detail?: string): void =>
    io.tell({ type: 'step', id, title, status, detail });
  tell('running');
  try {
    const result = await work((detail) => tell('running', detail));
    tell('done');
    return result;
  } catch (error) {
    tell('failed');
    throw error;
  }
}
