import { SEED_BRANCH } from '../../../../constructs/layout.js';
import { at, headOf } from '../../../services/github/client.js';
import { CANNOT_DELETE, lacksDeleteScope } from '../../../services/github/refusals.js';
import { repositoryOf } from '../../../config/stack-props.js';
import { KalypsoError } from '../../../base/errors.js';
import { type Role, ROLES } from '../../../../constructs/terraform/state-addresses.js';
import type { Repositories } from '../../../services/github/repositories.js';
import { attempt, type Check, judged, setting, together } from '../check.js';
import type { CheckContext } from '../context.js';
import type { Declarations, FoundRepositories, GitHubFacts } from '../facts.js';
import {
  type Account,
  accountOf,
  checkMayCreate,
  checkRateLimit,
  requireScopes,
} from './account.js';
import { readDeclarations } from './control-plane.js';
import { checkPlan } from './billing-plan.js';
import { checkWritable } from './protection.js';
import { checkOneOwner, checkReturningBranches, findStaleLinks } from './chain.js';
import { checkBroughtRepositories, findRepository, repositorySettings } from './repositories.js';
import { checkGitHubOwnership } from './ownership.js';
import { unlessAbsent } from '../../../services/http.js';
import { checkStoredTokens } from './tokens.js';
import { checkOrganization } from './organization.js';
import { seedsPreview } from './writes.js';

interface Located {
  readonly account: Account;
  readonly repositories: Repositories;
}

/** Finds the token's account, and from it the full names of both repositories. */
export async function* locateRepositories(context: CheckContext): Check<Located | undefined> {
  const { githubToken, services, config } = context;
  if (!githubToken) return undefined;
  const account = await accountOf(services.github, githubToken, 'token');
  yield* checkRateLimit(account, context);
  const locate = (role: Role): Repositories[Role] => {
    const { name, owner = account.login } = repositoryOf(config, role);
    if (owner === undefined) {
      throw new KalypsoError({
        code: 'GITHUB_OWNER_UNUSABLE',
        message: `An app's token has no account of its own, so the owner of ${name} is unknown.`,
        remedy: 'Add --org, or name the repository as owner/name.',
      });
    }
    return { owner, name };
  };
  const repositories = { controlPlane: locate('controlPlane'), gitops: locate('gitops') };
  // The owner is saved, so that a teammate's token means the same repositories.
  if (ROLES.some((role) => repositoryOf(config, role).owner === undefined))
    yield setting('github.user', account.login);
  return { account, repositories };
}

export async function* checkGitHub(
  start: CheckContext,
  located: Located | undefined,
): Check<GitHubFacts | undefined> {
  if (!located) return undefined;
  const { account, repositories } = located;
  const context = yield* checkGitHubOwnership(start, repositories);
  const { githubToken, imports } = context;
  const [controlPlane, gitops] = yield* together(
    ROLES.map((role) => attempt('a repository', findRepository(context, role, repositories[role]))),
  );
  const found = controlPlane && gitops && { controlPlane, gitops };
  const declarations =
    found && (yield* attempt('the control plane', readDeclarations(context, found)));
  const seeds =
    found && ROLES.some((role) => found[role].kind === 'new' || !found[role].hasCommits);
  const writesWorkflows =
    seeds === true ||
    (found !== undefined && seedsPreview(context, found.controlPlane)) ||
    (declarations?.added.length ?? 0) > 0;
  if (githubToken)
    yield* requireScopes(account, ['repo', ...(writesWorkflows ? ['workflow'] : [])], githubToken);

  // New repositories have one owner, since both are given as bare names.
  const owner = [controlPlane, gitops].find((one) => one?.kind === 'new')?.address.owner;
  if (owner !== undefined) {
    if (lacksDeleteScope(account.scopes)) yield { warning: CANNOT_DELETE };
    const { passed: mayCreate } = yield* judged(
      attempt(owner, checkMayCreate(context, owner, account)),
    );
    const isOrganization = owner.toLowerCase() !== account.login?.toLowerCase();
    if (mayCreate && isOrganization && found && declarations)
      yield* attempt(owner, checkOrganization(context, owner, found, declarations));
  }
  if (!found || !declarations) return undefined;

  yield* repositorySettings(context, found);
  yield* checkBroughtRepositories(context, found);
  const [writesSecret = false] = yield* together([
    attempt('the stored tokens', checkStoredTokens(context, found)),
    attempt('the GitHub plan', checkPlan(context, account, found.controlPlane, declarations)),
    attempt('branch protection', checkWritable(context, found, declarations.added)),

    attempt('the GitOps repository', findFirstCommits(context, found, declarations)),
    attempt('the promotion chain', findStaleLinks(context, found, declarations)),
    attempt('the promotion chain', checkReturningBranches(context, found, declarations)),
    attempt('the promotion chain', checkOneOwner(context, found, declarations)),
  ]);
  return { ...declarations, repositories, found, writesSecret, login: account.login, imports };
}

/** Terraform can make neither a repository's first commit nor a branch with no history. */
export async function* findFirstCommits(
  { services, config }: CheckContext,
  found: FoundRepositories,
  { environments }: Declarations,
): Check {
  const { github } = services;
  for (const { kind, hasCommits, address } of Object.values(found)) {
    if (kind === 'empty' && !hasCommits)
      yield { change: { type: 'first-commit', repository: address } };
  }
  const { address, kind } = found.gitops;
  if (kind !== 'brought') return;
  const branches = [
    SEED_BRANCH,
    ...environments.filter(({ brought }) => !brought).map(({ name }) => name),
  ];
  const [seed, ...heads] = await Promise.all(branches.map((name) => headOf(github, address, name)));
  if (seed !== undefined || !heads.includes(undefined)) return;
  const known = config.repositories.gitopsBaseCommit;
  if (known && (await unlessAbsent(github.git.getCommit({ ...at(address), commit_sha: known }))))
    return;
  yield { change: { type: 'base-commit' } };
}
