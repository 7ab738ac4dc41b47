import type { GitHub } from '../../../services/github/client.js';
import { scopesOf } from '../../../services/github/refusals.js';
import { isHidden, statusOf, unlessAbsent } from '../../../services/http.js';
import { type GitHubToken, tokenKind } from '../../../services/credentials/tokens.js';
import { KalypsoError } from '../../../base/errors.js';
import { type Check, problem, type SyncCheck, warning } from '../check.js';
import type { CheckContext } from '../context.js';

export interface Account {
  /** Missing for an app's token, which belongs to no account. */
  readonly login?: string;
  readonly plan?: string;
  /** Missing for tokens that report none: fine-grained ones and an app's. */
  readonly scopes?: readonly string[];
  readonly expires?: Date;
  readonly callsLeft?: number;
  readonly resets?: Date;
}

/** The account and scopes of a token. Throws when GitHub does not accept the token. */
export async function accountOf(
  github: GitHub,
  token: GitHubToken,
  title: string,
): Promise<Account> {
  try {
    const isApp = tokenKind(token) === 'installation';
    const { data, headers } = await github.request(
      isApp ? 'GET /installation/repositories' : 'GET /user',
    );
    const number = (name: string): number | undefined =>
      name in headers ? Number(headers[name]) : undefined;
    const expires = headers['github-authentication-token-expiration'];
    const user = data as { login?: string; plan?: { name: string } };
    return {
      login: user.login,
      plan: user.plan?.name,
      // An app's user token has permissions, and GitHub sends it a blank list of scopes.
      scopes: tokenKind(token) === 'app-user' ? undefined : scopesOf(headers),
      expires: expires === undefined ? undefined : new Date(expires),
      callsLeft: number('x-ratelimit-remaining'),
      resets: new Date((number('x-ratelimit-reset') ?? 0) * 1000),
    };
  } catch (error) {
    if (/rate limit/i.test((error as Error).message)) {
      throw new KalypsoError({
        code: 'GITHUB_RATE_LIMIT_LOW',
        message: `The ${title} has used up its rate limit.`,
        remedy: 'See when it resets with `gh api rate_limit`, or use another token.',
      });
    }
    if (statusOf(error) !== 401) throw error;
    throw new KalypsoError({
      code: 'GITHUB_TOKEN_INVALID',
      message: `GitHub does not accept the ${title} from ${token.source}. It is mistyped, revoked or expired.`,
      remedy: `Make a new one at https://github.com/settings/tokens and set ${token.variable}.`,
    });
  }
}

export function* requireScopes(
  account: Account,
  needed: readonly string[],
  token: GitHubToken,
): SyncCheck {
  const missing = needed.filter((scope) => account.scopes && !account.scopes.includes(scope));
  if (missing.length === 0) return;
  yield problem(
    'GITHUB_TOKEN_SCOPE',
    `The token from ${token.source} lacks the scope ${missing.join(' and ')}.`,
    token.source === 'gh'
      ? `Run \`gh auth refresh --scopes ${missing.join(',')}\`.`
      : 'Add it at https://github.com/settings/tokens.',
  );
}

/** The calls of a first run, which plans twice and seeds. Measured in the lab, with room to spare. */
const CALLS = { base: 300, perEnvironment: 80 };

export function* checkRateLimit(
  { callsLeft, resets }: Account,
  { config }: CheckContext,
): SyncCheck {
  const needed = CALLS.base + CALLS.perEnvironment * Math.min(config.environments.length, 50);
  if (callsLeft === undefined || callsLeft >= needed) return;
  yield problem(
    'GITHUB_RATE_LIMIT_LOW',
    `The GitHub token has ${callsLeft} calls left, and a run may need ${needed}.`,
    `Wait until ${resets?.toISOString() ?? 'it resets'}, or use another account's token.`,
  );
}

/** The plan of a repository's owner, if the token may see it. */
export async function planOf(
  github: GitHub,
  owner: string,
  account: Account,
): Promise<string | undefined> {
  if (owner.toLowerCase() === account.login?.toLowerCase()) return account.plan;
  return (await unlessAbsent(github.orgs.get({ org: owner })))?.data.plan?.name;
}

export async function* checkMayCreate(
  context: CheckContext,
  owner: string,
  account: Account,
): Check {
  const { services, config } = context;
  if (owner.toLowerCase() === account.login?.toLowerCase()) return;
  const organization = await unlessAbsent(services.github.orgs.get({ org: owner }));
  if (!organization) {
    yield problem(
      'GITHUB_OWNER_UNUSABLE',
      `${owner} is neither an organization on GitHub nor the token's own account.`,
      'Check the spelling of --org (github.org) or github.user.',
    );
    return;
  }
  if (account.login === undefined) return;
  const membership = await unlessAbsent(
    services.github.orgs.getMembershipForAuthenticatedUser({ org: owner }),
  ).catch((error: unknown) => {
    if (!isHidden(error)) throw error;
    return 'unknown' as const;
  });
  if (membership === 'unknown') {
    yield warning(
      'ACCESS_UNKNOWN',
      `The token may not read ${owner}'s members, so its right to create repositories there was not checked.`,
    );
    return;
  }
  if (membership?.data.role === 'admin' && membership.data.state === 'active') return;
  const { visibility } = config.repositories;
  const { data } = organization;
  const membersMay =
    data[`members_can_create_${visibility}_repositories`] ?? data.members_can_create_repositories;
  if (membership?.data.state === 'active' && membersMay !== false) return;
  yield problem(
    'GITHUB_OWNER_UNUSABLE',
    `${owner} does not let ${account.login} create ${visibility} repositories.`,
    'Ask an owner for that right, or to create two empty ones, which you bring with --seed-empty.',
  );
}
