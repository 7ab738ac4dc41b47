import { setMaxListeners } from 'node:events';
import {
  type CommandWords,
  PROGRAM,
  spellCommands,
  SuggestedCommands,
} from './base/command-line.js';
import { Redactor } from './base/redactor.js';
import { EXIT, KalypsoError } from './base/errors.js';
import { reportFailure } from './services/failure.js';
import type { Invocation, Options } from './base/invocation.js';
import { type Event, type Io, type Prompts, Writes } from './base/io.js';
import type { CommandName } from './base/usage.js';

/** The program that calls the runner: a terminal, a pipeline or a test. */
export interface Host {
  /** Receives progress, plans, warnings and errors, with credentials redacted. */
  readonly onEvent?: (event: Event) => void;
  /** @default - nobody is asked, as with `--non-interactive` */
  readonly prompts?: Prompts;
  /** Stops the command. Terraform finishes what it has begun and frees its lock. */
  readonly signal?: AbortSignal;
  /** After `signal`, stops Terraform at once. */
  readonly forceSignal?: AbortSignal;
  /** @default process.cwd() */
  readonly cwd?: string;
  /** Where credentials and settings are read, and what Terraform inherits. @default process.env */
  readonly env?: NodeJS.ProcessEnv;
  /** How messages spell the program in the commands that they suggest. @default 'kalypso-bootstrap' */
  readonly program?: string;
}

/** The fields of a result that quote a user's file, where a command is not one that we suggest. */
const FILE_TEXT: readonly string[] = ['content', 'diff'];

/**
 * Runs one command. All that reaches the host is redacted, and all that was opened is closed.
 * `words` name the command, for the remedies that say to run it again.
 */
export async function runFor<O extends Options, T>(
  host: Host,
  options: O,
  command: (invocation: Invocation<O>) => Promise<T> | T,
  words: CommandWords,
): Promise<T> {
  const { env = process.env, cwd = process.cwd(), program = PROGRAM } = host;
  const secrets = new Redactor(env);
  const commands = SuggestedCommands.after(words, options);
  const clean = <V>(value: V): V =>
    mapStrings(value, (text, key) => {
      const redacted = secrets.redact(text);
      return FILE_TEXT.includes(key)
        ? redacted
        : spellCommands(redacted, program, options, commands.withoutFile);
    });
  const signal = AbortSignal.any(host.signal ? [host.signal] : []);
  // Every request that is under way listens to it.
  setMaxListeners(Infinity, signal);
  const closers: (() => unknown)[] = [];
  const io: Io = {
    signal,
    secrets,
    commands,
    writes: new Writes(),
    forceSignal: host.forceSignal,
    prompts: host.prompts && cleanPrompts(host.prompts, clean),
    tell: (event) => host.onEvent?.(clean(event)),
    onClose: (close) => void closers.push(close),
  };
  try {
    return clean(await command({ io, options, env, cwd, program }));
  } catch (error) {
    const failure = reportFailure(io, error);
    const { problems, details, exitCode } = io.writes.any ? afterWrite(failure, words) : failure;
    // A new error, because the original's causes can quote a credential.
    throw new KalypsoError(clean(problems), { details: details && clean(details), exitCode });
  } finally {
    await Promise.allSettled(closers.map((close) => close()));
  }
}

/** The commands whose result has the field `changed`. Their failures have that field too. */
const REPORT_CHANGED: readonly CommandName[] = ['up', 'env add', 'member add'];

/** Exit codes 2 and 3 promise that nothing was changed, so after a write a refusal is a failure. */
function afterWrite(
  { problems, details, exitCode }: KalypsoError,
  [name]: CommandWords,
): Pick<KalypsoError, 'problems' | 'details' | 'exitCode'> {
  const isRefusal = exitCode === EXIT.usage || exitCode === EXIT.checkFailed;
  const hasField = details ? 'changed' in details : REPORT_CHANGED.includes(name);
  return {
    problems,
    details: { ...details, ...(hasField && { changed: true }) },
    exitCode: isRefusal ? EXIT.failed : exitCode,
  };
}

function cleanPrompts(prompts: Prompts, clean: <V>(value: V) => V): Prompts {
  return {
    text: (question) => prompts.text({ ...question, message: clean(question.message) }),
    choose: (message, choices) => prompts.choose(clean(message), clean(choices)),
    confirm: (message, fallback) => prompts.confirm(clean(message), fallback),
  };
}

function mapStrings<V>(value: V, change: (text: string, key: string) => string): V {
  const replacer = (key: string, item: unknown): unknown =>
    typeof item === 'string' ? change(item, key) : item;
  return JSON.parse(JSON.stringify(value, replacer)) as V;
}
