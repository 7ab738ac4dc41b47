/** What a token lacks for a pull request, found before the first write where GitHub allows that. */
import { fullName, type RepositoryAddress } from '../../../constructs/github/repository-address.js';
import { archived, scopesOf } from '../../services/github/refusals.js';
import { at, type GitHub } from '../../services/github/client.js';
import { isHidden, statusOf } from '../../services/http.js';
import type { Problem } from '../../base/errors.js';

const PROBES = {
  Contents: 'POST /repos/{owner}/{repo}/git/refs',
  'Pull requests': 'POST /repos/{owner}/{repo}/pulls',
};

export function isWorkflow(path: string): boolean {
  return path.startsWith('.github/workflows/');
}

export function lacksPermission(repository: RepositoryAddress, permission: string): Problem {
  return {
    code: 'GITHUB_TOKEN_SCOPE',
    message: `The token lacks the permission ${permission} write on ${fullName(repository)}.`,
    remedy: 'Add it to the token at https://github.com/settings/personal-access-tokens.',
  };
}

/** Why this token cannot propose these files, if it cannot. */
export async function accessProblem(
  github: GitHub,
  repository: RepositoryAddress,
  paths: readonly string[] = [],
): Promise<Problem | undefined> {
  const name = fullName(repository);
  const { data, headers } = await github.repos.get(at(repository));
  if (data.archived) return { ...archived(name), code: 'REPOSITORY_READ_ONLY' };
  const scopes = scopesOf(headers)?.filter(Boolean) ?? [];
  // An app's token has no role, so GitHub shows it with no right at all.
  if (data.permissions?.pull && !data.permissions.push) {
    return {
      code: 'REPOSITORY_READ_ONLY',
      message: `You may read ${name}, but not make a branch in it.`,
      remedy: 'Ask its owners for write access, or have one of them run this.',
    };
  }
  if (scopes.length === 0) return probe(github, repository);
  const forBranches = !data.private && scopes.includes('public_repo') ? [] : ['repo'];
  const missing = [...forBranches, ...(paths.some(isWorkflow) ? ['workflow'] : [])].find(
    (scope) => !scopes.includes(scope),
  );
  if (!missing) return undefined;
  return {
    code: 'GITHUB_TOKEN_SCOPE',
    message: `The token lacks the scope ${missing}, which the pull request for ${name} needs.`,
    remedy: `Add it at https://github.com/settings/tokens, or run \`gh auth refresh --scopes ${missing}\`.`,
  };
}

/**
 * GitHub does not list a fine-grained token's permissions, so this probes with an empty request.
 * That is always refused and writes nothing, but the status shows whether the token has the right.
 */
async function probe(github: GitHub, repository: RepositoryAddress): Promise<Problem | undefined> {
  for (const [permission, route] of Object.entries(PROBES)) {
    try {
      await github.request(route, at(repository));
    } catch (error) {
      if (isHidden(error)) return lacksPermission(repository, permission);
      if (statusOf(error) !== 422) throw error;
    }
  }
  return undefined;
}
