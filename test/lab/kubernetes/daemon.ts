import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync, readFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { basename, join } from 'node:path';
import { listen } from '../http.js';

export type Flags = Record<string, string | number | boolean>;
export type Daemon = ReturnType<typeof startDaemon>;

export async function freePorts(count: number): Promise<number[]> {
  const listeners = await Promise.all(Array.from({ length: count }, () => listen(createServer())));
  await Promise.all(listeners.map((listener) => listener.stop()));
  return listeners.map(({ port }) => port);
}

export const logFileOf = (dir: string, program: string) => join(dir, `${basename(program)}.log`);

export function startDaemon(
  dir: string,
  program: string,
  flags: Flags,
  env: NodeJS.ProcessEnv = { PATH: process.env.PATH, GOGC: process.env.GOGC },
  /** They come first, so `flags` override them. */
  otherArgs: string[] = [],
) {
  const logFile = logFileOf(dir, program);
  const log = openSync(logFile, 'a');
  const args = Object.entries(flags).map(([flag, value]) => `--${flag}=${value}`);
  // Detached, so that Ctrl-C leaves it running; setpriv still ends it if the lab is killed.
  const child = spawn('setpriv', ['--pdeathsig', 'KILL', program, ...otherArgs, ...args], {
    detached: true,
    env,
    stdio: ['ignore', log, log],
  });
  closeSync(log);
  const exited = once(child, 'exit');
  return {
    hasExited: () => child.exitCode !== null || child.signalCode !== null,
    lastLines: () => readFileSync(logFile, 'utf8').split('\n').slice(-15).join('\n'),
    signal: (signal: NodeJS.Signals) => void child.kill(signal),
    async stop() {
      child.kill('SIGKILL');
      await exited;
    },
  };
}
