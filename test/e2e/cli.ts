/** Runs the built CLI in a lab. It must not import Jest, because the sweep and the bench use it. */
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { stringify } from 'yaml';
import type { Lab } from '../lab/lab.js';
import { PROJECT } from '../lab/tools.js';

export const CLI = join(PROJECT, 'dist/lib/cli.js');

type RunOptions = { env?: Record<string, string | undefined>; cwd?: string };

/** Runs the built CLI in the lab and never throws. A string is split at its spaces. */
export function bootstrap(lab: Lab, args: string | string[], options: RunOptions = {}) {
  const words = typeof args === 'string' ? args.split(' ') : args;
  const env = { ...lab.env, ...options.env };
  return lab.run({ ...options, env, reject: false, all: true })('node', [CLI, ...words]);
}

/** As `bootstrap`, but anything other than exit 0 fails the test with the run's output. */
export async function succeed(lab: Lab, args: string | string[], options: RunOptions = {}) {
  const result = await bootstrap(lab, args, options);
  if (result.exitCode !== 0) throw new Error(`${args} exited ${result.exitCode}:\n${result.all}`);
  return result;
}

/** The result document of a `--json` run, with the codes of its errors and warnings. */
export async function report(lab: Lab, args: string, options: RunOptions = {}) {
  return readReport(await bootstrap(lab, `${args} --json`, options));
}

export function readReport({ stdout, stderr, exitCode }: Awaited<ReturnType<typeof bootstrap>>) {
  const events = stderr
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line));
  const codes = (type: string) => events.filter((e) => e.type === type).map((e) => e.code);
  const said = events.map((event) => [event.message, event.remedy].filter(Boolean).join(' '));
  const [errors, warnings] = [codes('error'), codes('warning')];
  return {
    ...JSON.parse(stdout),
    exitCode,
    errors,
    warnings,
    said: said.filter(Boolean).join('\n'),
  };
}

/** Lets the lab's token see the billing plan of `lab-org`, so that an install there uses GitHub environments. */
export function revealPlan(lab: Lab) {
  const scopes = ['repo', 'workflow', 'delete_repo', 'admin:org'];
  lab.changeToken({ secret: lab.env.GITHUB_TOKEN, scopes });
}

export function writeConfig(lab: Lab, config: object, file = 'kalypso.yaml') {
  return writeFile(join(lab.dir, file), stringify(config));
}
