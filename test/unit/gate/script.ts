import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe } from '@jest/globals';
import { execaSync } from 'execa';
import { PROJECT, tool } from '../../lab/tools.js';

export const withPython = existsSync(tool('python3')) ? describe : describe.skip;

/** Runs a program beside the workflows' scripts, and returns its output. */
export function python(args: string[], options: { input?: string; env?: Record<string, string> }) {
  const cwd = join(PROJECT, 'templates/scripts');
  return execaSync(tool('python3'), ['-B', ...args], { cwd, ...options }).stdout;
}

/** Evaluates a Python expression among the gate's decisions. An exception gives `{ raised: <its class> }`. */
export function inGate(expression: string, variables: object) {
  const program = `
import actions, dataclasses, gitops, json, judge, options, soak, sys
try:
    result = eval(sys.argv[1], vars(actions) | vars(gitops) | vars(judge) | vars(options) | vars(soak) | json.load(sys.stdin))
except judge.DamagedRegistration as error:
    result = {"raised": type(error).__name__}
print(json.dumps(result, default=dataclasses.asdict))`;
  return JSON.parse(python(['-c', program, expression], { input: JSON.stringify(variables) }));
}

/** Commit statuses from `[context, state, description]`, oldest first. */
export const statusesOf = (rows: string[][]) =>
  rows.map(([context, state, description], id) => ({ id, context, state, description }));

export const byContext = (rows: string[][]) =>
  Object.fromEntries(statusesOf(rows).map((one) => [one.context, one]));
