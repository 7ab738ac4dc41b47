/** The `KEY=value` files that `bootstrap.sh` sources. We only read them. */
import { parse } from 'dotenv';
import type { Problem } from '../../base/errors.js';
import { invalid, type Entry, type Source } from '../layer.js';
import { nearestName } from '../nearest.js';
import type { SettingPath } from '../schema.js';
import { hideTokens, isSecretKey } from '../secrets.js';
import { VARIABLES } from './variables.js';

const KEYS = new Map<string, SettingPath>([
  ...Object.entries(VARIABLES),
  ['AZURE_SUBSCRIPTION_ID', 'cluster.subscriptionId'],
]);

/** Switches of the script that describe a run and not an installation. */
const RUN_SWITCHES = new Map([
  ['INTERACTIVE_MODE', '--non-interactive'],
  ['AUTO_ROLLBACK', '--auto-rollback'],
  ['CLEANUP_MODE', '--cleanup'],
  ['LOG_LEVEL', '--verbose or --quiet'],
  ['VERBOSE_MODE', '--verbose'],
  ['QUIET_MODE', '--quiet'],
]);

const MAX_PROBLEMS = 20;
const COMMENT_OR_EMPTY = /^\s*(#|$)/;
const SHELL_SUBSTITUTION = /[$`]/;

export function readKeyValue(text: string, label: string): Source {
  const entries = new Map<string, Entry>();
  const problems: Problem[] = [];
  const warnings: string[] = [];

  // Line by line, because dotenv gives no positions and skips what it cannot read.
  for (const [index, line] of text.split('\n').entries()) {
    if (problems.length === MAX_PROBLEMS) break;
    if (COMMENT_OR_EMPTY.test(line)) continue;
    const place = `${label}:${index + 1}`;
    const [key, value = ''] = Object.entries(parse(line))[0] ?? [];
    if (key === undefined) {
      const remedy = 'Remove the line: the file is read, never run.';
      problems.push(invalid(`${place}: Expected KEY=value.`, remedy));
      continue;
    }

    const origin = (): string => hideTokens(`${place}: ${key}`);
    const path = KEYS.get(key);
    const whyUnused = path ? undefined : reasonUnused(key);
    if (path && SHELL_SUBSTITUTION.test(value)) {
      const message = `${origin()}: Nothing is substituted, because the file is never run.`;
      problems.push(invalid(message, 'Write the value itself.'));
    } else if (path) {
      if (entries.has(key)) warnings.push(`${origin()} is set again; the last value is used.`);
      entries.set(key, { path, value, origin });
    } else if (key === 'USE_EXISTING_CLUSTER') {
      if (value === 'true') entries.set(key, { path: 'cluster.create', value: false, origin });
    } else if (whyUnused) {
      if (value) warnings.push(`${origin()} is not used. ${whyUnused}`);
    } else {
      const message = `${origin()}: Unknown key. Did you mean ${nearestName(key, [...KEYS.keys()])}?`;
      problems.push(invalid(message, 'Rename or remove it.'));
    }
  }
  return { entries: [...entries.values()], problems, warnings };
}

function reasonUnused(key: string): string | undefined {
  if (isSecretKey(key) || /^(ARM|AZURE)_(CLIENT|TENANT)_ID$/.test(key)) {
    return 'Credentials are never read from a file: export it in your shell.';
  }
  const flag = RUN_SWITCHES.get(key);
  return flag && `Pass ${flag} instead.`;
}
