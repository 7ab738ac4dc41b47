import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Lab } from '../lab/lab.js';
import { PROJECT } from '../lab/tools.js';

const VARIABLES = ['GITHUB_TOKEN', 'KALYPSO_SCHEDULER_TOKEN', 'KALYPSO_PROMOTION_TOKEN'];

const API_NAMES: Record<string, string> = {
  Webhooks: 'repository_hooks',
  'Commit statuses': 'statuses',
};

/** Three fine-grained tokens with exactly the permissions that the docs list. */
export function documentedTokens(lab: Lab) {
  const page = readFileSync(join(PROJECT, 'docs/security.md'), 'utf8');
  const rows = [...page.matchAll(/^\| ([\w ]+?) +\| (read|write) +\| (\w*) +\| (\w*) +\|/gm)];
  const keyOf = (name: string) => API_NAMES[name] ?? name.toLowerCase().replace(' ', '_');
  return Object.fromEntries(
    VARIABLES.map((variable, column) => {
      const held = rows.map(([, name, ...levels]) => [keyOf(name!), levels[column]]);
      const permissions = Object.fromEntries(held.filter(([, level]) => level));
      return [variable, lab.addToken({ permissions })];
    }),
  );
}
