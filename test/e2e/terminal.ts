import { stripVTControlCharacters } from 'node:util';
import { expect } from '@jest/globals';
import { eventually } from '../lab/eventually.js';
import type { Lab } from '../lab/lab.js';
import { CLI } from './support.js';

export const [ENTER, DOWN, CLEAR_LINE, CTRL_C] = ['\r', '\x1b[B', '\x15', '\x03'];

/** Starts the CLI on a pseudo-terminal. */
export function onTerminal(lab: Lab, args: string, env = {}) {
  const options = {
    env: { ...lab.env, TERM: 'xterm', SHELL: '/bin/sh', CI: undefined, ...env },
    reject: false,
  };
  const command = `stty columns 80 rows 40; exec node ${CLI} ${args}`;
  const child = lab.run(options)('script', [
    '--quiet',
    '--return',
    '--command',
    command,
    '/dev/null',
  ]);
  let raw = '';
  let seen = 0;
  child.stdout.on('data', (chunk) => (raw += chunk));
  const screen = () => stripVTControlCharacters(raw);
  return {
    screen,
    raw: () => raw,
    exitCode: async () => (await child).exitCode,
    /** Waits for new text, then types. */
    async answer(prompt: string, ...keys: string[]) {
      await eventually(async () => expect(screen().slice(seen)).toContain(prompt), 120);
      seen = screen().length;
      for (const key of keys) child.stdin.write(key);
    },
  };
}
