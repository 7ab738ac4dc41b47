import { randomBytes } from 'node:crypto';
import {
  fullName,
  type Environment,
  type GitHub,
  type Names,
  type Repository,
  type Token,
  type Value,
} from '../github/model.js';
import type { Values } from './act.js';
import { ACTIONS_BOT } from './triggers.js';

const AREAS = ['actions', 'contents', 'issues', 'pull-requests', 'statuses'];
/** What a new repository gives a workflow that asks for nothing. */
const DEFAULT_PERMISSIONS = { contents: 'read' };

/** Only these areas: no workflow's token may change settings, secrets or workflows. */
function granted(permissions: string | Record<string, string>): Token['permissions'] {
  const levelOf = (area: string) =>
    typeof permissions === 'string' ? permissions.replace(/-all$/, '') : permissions[area];
  return Object.fromEntries(
    AREAS.flatMap((area) => {
      const level = levelOf(area);
      return level === 'read' || level === 'write' ? [[area.replace('-', '_'), level]] : [];
    }),
  );
}

/** Lends `work` a token for one repository, with a job's `permissions`. */
export async function withJobToken<Result>(
  github: GitHub,
  repository: Repository,
  permissions: string | Record<string, string> = DEFAULT_PERMISSIONS,
  work: (token: string) => Promise<Result>,
): Promise<Result> {
  const secret = `ghs_${randomBytes(18).toString('hex')}`;
  github.tokens.set(secret, {
    user: ACTIONS_BOT,
    isInstallation: true,
    repositories: [fullName(repository)],
    permissions: granted(permissions),
  });
  try {
    return await work(secret);
  } finally {
    github.tokens.delete(secret);
  }
}

const plain = (values?: Names<Value>): Values =>
  Object.fromEntries([...(values?.values() ?? [])].map(({ name, value }) => [name, value]));

export const settingsOf = (repository: Repository) => ({
  vars: plain(repository.variables),
  secrets: plain(repository.secrets),
});

export const settingsIn = (shared: ReturnType<typeof settingsOf>, environment?: Environment) => ({
  vars: { ...shared.vars, ...plain(environment?.variables) },
  secrets: { ...shared.secrets, ...environment?.secrets },
});
