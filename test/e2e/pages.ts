/** Runs the commands of a Markdown page, as a reader would paste them. */
import type { Lab } from '../lab/lab.js';
import { CLI } from './support.js';

/** The shell blocks under a heading. */
export function commandsUnder(page: string, heading: string): string {
  const section = page.split(/^#{2,3} /m).find((part) => part.startsWith(heading)) ?? '';
  const script = [...section.matchAll(/^```sh\n(.*?)^```/gms)].map(([, block]) => block).join('');
  if (!script) throw new Error(`There are no commands under "${heading}".`);
  return script;
}

/** Stops at the first command that fails, answers yes to each question, and returns the output. */
export async function paste(lab: Lab, script: string, env = {}): Promise<string> {
  const program = `kalypso-bootstrap() { node ${CLI} "$@" --yes; }\n`;
  const options = { env: { ...lab.env, ...env }, all: true, timeout: 570_000 } as const;
  return (await lab.run(options)('bash', ['-euc', program + script])).all;
}
