/** What a stored token can do in the two repositories, as far as GitHub lets us ask. */
import { fullName } from '../../../constructs/github/repository-address.js';
import type { RepositoryAddress } from '../../../constructs/github/repository-address.js';
import type { Role } from '../../../constructs/terraform/state-addresses.js';
import { at, type GitHub } from '../../services/github/client.js';
import { scopesOf } from '../../services/github/refusals.js';
import { isHidden, statusOf, unlessHidden } from '../../services/http.js';
import type { Services } from '../../services/services.js';
import {
  type GitHubToken,
  tokenKind,
  type TokenPurpose,
} from '../../services/credentials/tokens.js';

/**
 * GitHub does not list a fine-grained token's permissions. But it checks the permission before the
 * body, so an empty POST gets 403 without the permission, and otherwise 422. Neither writes anything.
 */
const PROBES = {
  'read contents': 'GET /commits?per_page=1',
  'write contents': 'POST /git/refs',
  'open pull requests': 'POST /pulls',
  'open issues': 'POST /issues',
  'start workflows': 'POST /actions/workflows/check-promote.yaml/dispatches',
  'write commit statuses': `POST /statuses/${'0'.repeat(40)}`,
} as const;

type Right = keyof typeof PROBES;

const NEEDS: Readonly<Record<TokenPurpose, Partial<Record<Role, readonly Right[]>>>> = {
  scheduler: {
    controlPlane: ['read contents'],
    gitops: ['write contents', 'open pull requests', 'open issues'],
  },
  promotion: { controlPlane: ['start workflows'] },
  member: { gitops: ['read contents', 'write commit statuses'] },
};

/** Ends the sentence "The token cannot ...". Undefined if it has all that its purpose needs there. */
export async function lackingRights(
  services: Services,
  token: GitHubToken,
  purpose: TokenPurpose,
  role: Role,
  address: RepositoryAddress,
  needed = NEEDS[purpose][role],
): Promise<string | undefined> {
  if (!needed) return undefined;
  const name = fullName(address);
  const github = services.githubAs(token.value, `${purpose} token`, { paced: false });
  const seen = await unlessHidden(github.repos.get(at(address)));
  if (!seen) return `read ${name}`;

  // `permissions` is the role of the token's user, and says nothing of the token itself.
  const writes = needed.some((right) => PROBES[right].startsWith('POST'));
  const isApp = tokenKind(token) === 'installation';
  if (writes && !isApp && seen.data.permissions?.push === false) return `write ${name}`;
  const scopes = scopesOf(seen.headers);
  if (scopes) {
    const mayWrite = scopes.includes('repo') || scopes.includes('public_repo');
    return writes && !mayWrite ? `write ${name}` : undefined;
  }
  const lacking: Right[] = [];
  for (const right of needed) {
    const route = PROBES[right].replace(' ', ' /repos/{owner}/{repo}');
    await github.request(route, at(address)).catch((error: unknown) => {
      if (isHidden(error)) lacking.push(right);
      else if (![404, 409, 410, 422].includes(statusOf(error) ?? 0)) throw error;
    });
  }
  return lacking.length > 0 ? `${lacking.join(' or ')} in ${name}` : undefined;
}

/** The main token needs these permissions, and no stored token does. Each is shown by a read. */
const MAIN_ONLY: Readonly<Record<string, string>> = {
  Administration: 'GET /repos/{owner}/{repo}/actions/permissions',
  Secrets: 'GET /repos/{owner}/{repo}/actions/secrets',
};

/** Ends the sentence "The token ...", for a token without scopes. Undefined proves nothing. */
export async function excessPermissions(
  github: GitHub,
  repositories: readonly RepositoryAddress[],
): Promise<string | undefined> {
  for (const address of repositories) {
    for (const [permission, route] of Object.entries(MAIN_ONLY)) {
      if (await unlessHidden(github.request(route, at(address))))
        return `has the permission ${permission} in ${fullName(address)}`;
    }
  }
  return undefined;
}
