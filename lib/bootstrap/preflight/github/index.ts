import { SEED_BRANCH } from '../../../../constructs/layout.js';
import { at, headOf } from '../../../services/github/client.js';
import { CANNOT_DELETE, lacksDeleteScope } from '../../../services/github/refusals.js';
import { repositoryOf } from '../../../config/stack-props.js';
import { KalypsoError } from '../../../base/errors.js';
import { type Role, ROLES } from '../../../../constructs/terraform/state-addresses.js';
import type { Repositories } from '../../../services/github/repositories.js';
import type { CheckContext } from '../result.js';
import {
  type Account,
  accountOf,
  checkMayCreate,
  checkRateLimit,
  requireScopes,
} from './account.js';
import { type Declarations, readDeclarations } from './control-plane.js';
import { checkPlan } from './billing-plan.js';
import { checkWritable } from './protection.js';
import { checkOneOwner, checkReturningBranches, findStaleLinks } from './chain.js';
import { findRepository, type FoundRepository, recordRepositories } from './repositories.js';
import { checkGitHubOwnership } from './ownership.js';
import { unlessAbsent } from '../../../services/http.js';
import { checkStoredTokens } from './tokens.js';
import { checkActions } from './actions.js';
import { checkOrganization } from './organization.js';
import { plannedWrites, seedsPreview } from './writes.js';

interface Located {
  readonly account: Account;
  readonly repositories: Repositories;
}

export type FoundRepositories = Readonly<Record<Role, FoundRepository>>;

export interface GitHubFacts extends Declarations {
  readonly repositories: Repositories;
  readonly found: FoundRepositories;
  /** The main token's account. An app's token has none. */
  readonly login?: string;
  /** Whether the GitOps repository's secret is ours to write. */
  readonly writesSecret: boolean;
}

/** Who the token is, and with that the full names of both repositories. */
export async function locateRepositories(context: CheckContext): Promise<Located | undefined> {
  const { githubToken, services, config, result } = context;
  if (!githubToken) return undefined;
  const account = await accountOf(services.github, githubToken, 'token');
  checkRateLimit(account, context);
  const locate = (role: Role): Repositories[Role] => {
    const { name, owner = account.login } = repositoryOf(config, role);
    if (owner === undefined) {
      throw new KalypsoError({
        code: 'GITHUB_OWNER_UNUSABLE',
        message: `An app's token has no account of its own, so the owner of ${name} is unknown.`,
        remedy: 'Add --org, or name the repository as owner/name.',
      });
    }
    // Saved, so that a teammate's token means the same repositories.
    if (repositoryOf(config, role).owner === undefined) result.settings['github.user'] = owner;
    return { owner, name };
  };
  return {
    account,
    repositories: { controlPlane: locate('controlPlane'), gitops: locate('gitops') },
  };
}

export async function checkGitHub(
  context: CheckContext,
  { account, repositories }: Located,
): Promise<GitHubFacts | undefined> {
  const { result, githubToken } = context;
  await checkGitHubOwnership(context, repositories);
  const [controlPlane, gitops] = await Promise.all(
    ROLES.map((role) =>
      result.attempt('a repository', () => findRepository(context, role, repositories[role])),
    ),
  );
  const found = controlPlane && gitops && { controlPlane, gitops };
  const declarations =
    found && (await result.attempt('the control plane', () => readDeclarations(context, found)));
  const seeds =
    found && ROLES.some((role) => found[role].kind === 'new' || !found[role].hasCommits);
  const writesWorkflows =
    seeds === true ||
    (found !== undefined && seedsPreview(context, found.controlPlane)) ||
    (declarations?.added.length ?? 0) > 0;
  if (githubToken)
    requireScopes(account, ['repo', ...(writesWorkflows ? ['workflow'] : [])], githubToken, result);

  const owners = new Set(
    [controlPlane, gitops].flatMap((one) => (one?.kind === 'new' ? [one.address.owner] : [])),
  );
  if (owners.size > 0 && lacksDeleteScope(account.scopes)) result.warnings.push(CANNOT_DELETE);
  const mayCreate = Promise.all(
    [...owners].map((owner) =>
      result.attempt(owner, () => checkMayCreate(context, owner, account)),
    ),
  );
  if (!found || !declarations) return mayCreate.then(() => undefined);

  recordRepositories(context, found);
  const [writesSecret = false] = await Promise.all([
    result.attempt('the stored tokens', () => checkStoredTokens(context, found)),
    result.attempt('the GitHub plan', () =>
      checkPlan(context, account, found.controlPlane, declarations),
    ),
    result.attempt('branch protection', () => checkWritable(context, found, declarations.added)),
    result.attempt('GitHub Actions', () => checkActions(context, found, declarations)),
    mayCreate.then(() => checkOrganizations(context, account, found, declarations)),
    result.attempt('the GitOps repository', () => findFirstCommits(context, found, declarations)),
    ...[findStaleLinks, checkReturningBranches, checkOneOwner].map((check) =>
      result.attempt('the promotion chain', () => check(context, found, declarations)),
    ),
  ]);
  return { ...declarations, repositories, found, writesSecret, login: account.login };
}

/** New repositories have one owner, since both are given as bare names. */
async function checkOrganizations(
  context: CheckContext,
  { login }: Account,
  found: FoundRepositories,
  { added }: Declarations,
): Promise<void> {
  const { result } = context;
  const made = ROLES.filter((role) => found[role].kind === 'new').map((role) => ({
    address: found[role].address,
    writes: plannedWrites(context, role, found[role], added),
  }));
  const owner = made[0]?.address.owner;
  if (owner === undefined || owner.toLowerCase() === login?.toLowerCase()) return;
  if (result.problems.some(({ code }) => code === 'GITHUB_OWNER_UNUSABLE')) return;
  await result.attempt(owner, () => checkOrganization(context, owner, made));
}

/** Terraform can make neither a repository's first commit nor a branch with no history. */
export async function findFirstCommits(
  { result, services, config }: CheckContext,
  found: FoundRepositories,
  { environments }: Declarations,
): Promise<void> {
  const { github } = services;
  for (const { kind, hasCommits, address } of Object.values(found)) {
    if (kind === 'empty' && !hasCommits) result.emptyRepositories.push(address);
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
  result.needsBaseCommit =
    !known || !(await unlessAbsent(github.git.getCommit({ ...at(address), commit_sha: known })));
}
