import { execa } from 'execa';
import { type AzureLogin, azureLoginFrom } from './azure-login.js';
import type { Problem } from '../../base/errors.js';
import type { Io } from '../../base/io.js';
import type { State } from '../terraform/state.js';

export interface GitHubToken {
  readonly value: string;
  /** The variable that it came from, `gh`, `the prompt` or `state`. */
  readonly source: string;
  /** The variable to set for another one. */
  readonly variable: string;
}

export type TokenPurpose = 'scheduler' | 'promotion' | 'member';
export type StoredTokens = Readonly<Partial<Record<TokenPurpose, GitHubToken>>>;

const PURPOSES = {
  scheduler: {
    variables: ['KALYPSO_SCHEDULER_TOKEN', 'GH_REPO_TOKEN', 'TF_VAR_scheduler_token'],
    place: 'two Secrets in the cluster',
    rights:
      'Contents read on the control plane; Contents, Workflows, Pull requests and Issues write on the GitOps repository',
  },
  promotion: {
    variables: ['KALYPSO_PROMOTION_TOKEN', 'TF_VAR_promotion_token'],
    place: 'an Actions secret of the GitOps repository',
    rights: 'Actions write on the control plane',
  },
  member: {
    variables: ['KALYPSO_MEMBER_TOKEN', 'TF_VAR_member_token'],
    place: 'two Secrets in the member cluster',
    rights:
      "Contents read on the GitOps repository and on workloads' manifests; Commit statuses write on the GitOps repository",
  },
} as const;

/** The permissions that a fine-grained token needs for a purpose. */
export function rightsFor(purpose: TokenPurpose): string {
  return PURPOSES[purpose].rights;
}

/** Where a purpose's token is stored, beside Terraform's state. */
export function placeFor(purpose: TokenPurpose): string {
  return PURPOSES[purpose].place;
}

export function variableFor(purpose: TokenPurpose): string {
  return PURPOSES[purpose].variables[0];
}

/** Where to make a token that has only the rights for a purpose. */
export function narrowToken(purpose: TokenPurpose): string {
  return `a token from https://github.com/settings/personal-access-tokens/new with ${rightsFor(purpose)}`;
}

export function howToSet(purpose: TokenPurpose, variable = variableFor(purpose)): string {
  return `Set ${variable} to ${narrowToken(purpose)}.`;
}

export function askForToken(purpose: TokenPurpose, io: Io): Promise<GitHubToken | undefined> {
  return fromPrompt(io, variableFor(purpose), `For the ${purpose}, paste ${narrowToken(purpose)}`);
}

/** `repo`, `workflow`, and the scopes that `repo` includes. */
const NEEDED_SCOPES = [
  ...['repo', 'workflow'],
  ...['repo:status', 'repo_deployment', 'public_repo', 'repo:invite', 'security_events'],
];

/** Names the scopes that no stored token needs, as the end of the sentence "The token ...". */
export function excessScopes(scopes: readonly string[]): string | undefined {
  const excess = scopes.filter((scope) => scope !== '' && !NEEDED_SCOPES.includes(scope));
  if (excess.length === 0) return undefined;
  return `has the ${excess.length === 1 ? 'scope' : 'scopes'} ${excess.join(', ')}`;
}

export const NO_GITHUB_TOKEN: Problem = {
  code: 'CREDENTIAL_MISSING',
  message: 'There is no GitHub token: GITHUB_TOKEN is empty or unset, and gh is not logged in.',
  remedy:
    'Set GITHUB_TOKEN to a token from https://github.com/settings/tokens/new?scopes=repo,workflow or run `gh auth login --scopes workflow`.',
};

export function githubApiUrl(env: NodeJS.ProcessEnv): string {
  const url = env.GITHUB_API_URL?.trim().replace(/\/+$/, '') ?? '';
  return url || 'https://api.github.com';
}

function fromEnvironment(
  env: NodeJS.ProcessEnv,
  names: readonly string[],
): GitHubToken | undefined {
  const source = names.find((name) => env[name]?.trim());
  return source === undefined
    ? undefined
    : { source, variable: source, value: env[source]?.trim() ?? '' };
}

async function fromPrompt(
  io: Io,
  variable: string,
  message: string,
): Promise<GitHubToken | undefined> {
  const value = await io.prompts?.text({
    message,
    masked: true,
    problem: (text) =>
      /^[!-~]+$/.test(text) ? undefined : 'A token has no spaces. Paste it again.',
  });
  return value ? { value: io.secrets.conceal(value), source: 'the prompt', variable } : undefined;
}

/** The token of Terraform and the checks: from the environment, else `gh`, else a prompt. */
export async function findGitHubToken(
  env: NodeJS.ProcessEnv,
  io: Io,
): Promise<GitHubToken | undefined> {
  const given = fromEnvironment(env, ['GITHUB_TOKEN', 'GH_TOKEN']);
  if (given) return given;
  const host = new URL(githubApiUrl(env)).host.replace(/^api\./, '');
  const gh = await execa('gh', ['auth', 'token', '--hostname', host], {
    env,
    reject: false,
    stdin: 'ignore',
  });
  if (!gh.failed && gh.stdout)
    return { value: io.secrets.conceal(gh.stdout.trim()), source: 'gh', variable: 'GITHUB_TOKEN' };
  return fromPrompt(io, 'GITHUB_TOKEN', 'GitHub token (scopes: repo, workflow)');
}

/** The sign-in that the environment names, else that of `az`, else a token from a prompt. */
export async function findAzureLogin(
  env: NodeJS.ProcessEnv,
  { prompts, secrets }: Io,
): Promise<AzureLogin> {
  const login = azureLoginFrom(env);
  if (login.kind !== 'cli' || !prompts) return login;
  const az = await execa('az', ['account', 'show'], { env, reject: false, stdin: 'ignore' });
  if (!az.failed) return login;
  const message = 'Azure access token, since `az` is not logged in (leave empty to log in first)';
  const token = await prompts.text({ message, masked: true, fallback: '' });
  return token ? { kind: 'token', token: secrets.conceal(token) } : login;
}

/** The tokens that outlive the run, as far as they are set or stored. Unset keeps the stored one. */
export function knownTokens(env: NodeJS.ProcessEnv, state: State): StoredTokens {
  const find = (purpose: TokenPurpose, stored = ''): GitHubToken | undefined =>
    fromEnvironment(env, PURPOSES[purpose].variables) ??
    (stored ? { value: stored, source: 'state', variable: variableFor(purpose) } : undefined);
  return {
    scheduler: find('scheduler', state.schedulerToken),
    promotion: find('promotion', state.promotionToken),
    member: find('member', state.memberToken),
  };
}

/** GitHub's prefix says whether a token is an app's, acting by itself or for a user. */
export function tokenKind({ value }: GitHubToken): 'installation' | 'app-user' | 'lasting' {
  if (value.startsWith('ghs_')) return 'installation';
  return value.startsWith('ghu_') ? 'app-user' : 'lasting';
}

export function isShortLived(token: GitHubToken): boolean {
  return tokenKind(token) !== 'lasting';
}
