import { execa } from 'execa';
import type { Io } from '../../base/io.js';
import { TerraformFailure } from './diagnostics.js';
import { type Diagnostic, parseEvent, type TerraformEvent } from './events.js';

/** How to start Terraform or OpenTofu. Secrets travel in `env`, never in arguments. */
export interface Terraform {
  readonly command: string;
  readonly env: NodeJS.ProcessEnv;
  readonly lockTimeout?: string;
  readonly io: Io;
  readonly watch?: Watch;
}

/** Gets every event, and may abort the command with an error as the reason. */
export interface Watch {
  readonly signal: AbortSignal;
  observe(event: TerraformEvent): void;
}

/** How long an aborted command may take to exit. A provider that is sleeping never does. */
const GRACE_MS = 5000;

/**
 * Runs one command to its end, even after an interrupt, so that it releases its lock. With
 * `onEvent`, its output is parsed as events. Otherwise the output is returned and not logged,
 * because it may be state.
 */
export async function runTerraform(
  { command, env, io, watch }: Terraform,
  cwd: string,
  args: readonly string[],
  onEvent?: (event: TerraformEvent) => void,
  input = '',
): Promise<string> {
  io.signal.throwIfAborted();
  io.tell({ type: 'debug', message: `$ ${command} ${args.join(' ')}` });
  // In a process group of its own, so that a terminal's Ctrl-C reaches it once, through us.
  const child = execa(command, args, {
    cwd,
    env,
    extendEnv: false,
    detached: true,
    input,
    reject: false,
    maxBuffer: 1_000_000_000,
  });
  const stop = (): void => void child.kill('SIGINT');
  io.signal.addEventListener('abort', stop);
  const giveUp = (): void => {
    stop();
    setTimeout(stop, GRACE_MS).unref();
  };
  watch?.signal.addEventListener('abort', giveUp);
  io.forceSignal?.addEventListener('abort', stop);
  const errors: Diagnostic[] = [];
  try {
    for await (const line of onEvent ? child : []) {
      const event = parseEvent(line);
      if (event.diagnostic?.severity === 'error') errors.push(redacted(event.diagnostic, io));
      io.tell({ type: 'debug', message: io.secrets.redactOutput(event['@message']) });
      watch?.observe(event);
      onEvent?.(event);
    }
  } catch (error) {
    stop();
    throw error;
  } finally {
    await child;
    io.signal.removeEventListener('abort', stop);
    watch?.signal.removeEventListener('abort', giveUp);
    io.forceSignal?.removeEventListener('abort', stop);
  }

  const { failed, stdout, stderr, shortMessage } = await child;
  io.signal.throwIfAborted();
  if (!failed) return stdout;
  watch?.signal.throwIfAborted();
  const summary = stderr.trim().replace(/^Error: /, '') || String(shortMessage);
  throw new TerraformFailure(
    errors.length > 0 ? errors : [redacted({ severity: 'error', summary }, io)],
    io.commands,
  );
}

function redacted(diagnostic: Diagnostic, { secrets }: Io): Diagnostic {
  const { summary, detail } = diagnostic;
  return {
    ...diagnostic,
    summary: secrets.redactOutput(summary),
    detail: detail && secrets.redactOutput(detail),
  };
}
