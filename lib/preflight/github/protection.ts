import { fullName, type RepositoryAddress } from '../../../constructs/github/repository-address.js';
import { MAIN_BRANCH } from '../../../constructs/layout.js';
import { at, type GitHub, headOf } from '../../clients/github.js';
import { archived } from '../../clients/github-refusals.js';
import { unlessAbsent, unlessHidden } from '../../clients/http.js';
import { KalypsoError, type Problem } from '../../errors.js';
import { ROLES } from '../../../constructs/terraform/state-addresses.js';
import type { CheckContext } from '../result.js';
import type { FoundRepositories } from './index.js';
import { TITLES } from './repositories.js';

const STOPS_A_PUSH = ['pull_request', 'update', 'required_status_checks', 'merge_queue'];

/** The token may write where this run has to. A control plane that gains nothing is only read. */
export async function checkWritable(
  { services, result }: CheckContext,
  found: FoundRepositories,
  added: readonly string[],
): Promise<void> {
  const { github } = services;
  for (const role of ROLES) {
    const { address, mayWrite, isArchived, hasCommits, kind } = found[role];
    const name = fullName(address);
    if (!mayWrite && (role === 'gitops' || added.length > 0 || kind === 'empty')) {
      const { message, remedy } = isArchived
        ? archived(name)
        : {
            message: `The token cannot write to the ${TITLES[role]} repository ${name}${role === 'gitops' ? '' : `, which does not declare ${added.join(', ')}`}.`,
            remedy: `Ask for write access, or fork it with \`gh repo fork ${name}\` and bring the fork.`,
          };
      result.refuse('REPOSITORY_READ_ONLY', message, remedy);
    }
    if (!mayWrite || !hasCommits || added.length === 0) continue;
    const branches = role === 'controlPlane' ? [MAIN_BRANCH, ...added] : added;
    for (const branch of branches) {
      const exists = (await headOf(github, address, branch)) !== undefined;
      // An environment's branch that is there already is left alone.
      if (exists && branch !== MAIN_BRANCH) continue;
      const problem = await whyProtected(
        github,
        address,
        branch,
        exists,
        `adding ${added.join(', ')}`,
      );
      if (problem) result.problems.push(problem);
    }
  }
}

/** `purpose` is what needs the write. */
export async function requireWritableMain(
  github: GitHub,
  address: RepositoryAddress,
  purpose: string,
): Promise<void> {
  const problem = await whyProtected(github, address, MAIN_BRANCH, true, purpose);
  if (problem) throw new KalypsoError(problem);
}

async function whyProtected(
  github: GitHub,
  address: RepositoryAddress,
  branch: string,
  exists: boolean,
  purpose: string,
): Promise<Problem | undefined> {
  const isClosed =
    (await isRuledOut(github, address, branch, exists)) ||
    (exists && (await isProtected(github, address, branch)));
  if (!isClosed) return undefined;
  return {
    code: 'BRANCH_PROTECTED',
    message: `A rule of ${fullName(address)} forbids writing to the branch ${branch}, which ${purpose} needs.`,
    remedy: `Let this token bypass it for one run, at https://github.com/${fullName(address)}/settings/branches.`,
  };
}

async function isRuledOut(
  github: GitHub,
  address: RepositoryAddress,
  branch: string,
  exists: boolean,
): Promise<boolean> {
  // A plan without rulesets answers 403.
  const rules = await unlessHidden(
    github.repos.getBranchRules({ ...at(address), branch, per_page: 100 }),
  );
  const stopping = (rules?.data ?? []).filter(
    ({ type }) => STOPS_A_PUSH.includes(type) || (!exists && type === 'creation'),
  );
  for (const id of new Set(stopping.map((rule) => rule.ruleset_id ?? 0))) {
    const ruleset = await unlessHidden(
      github.repos.getRepoRuleset({ ...at(address), ruleset_id: id }),
    );
    if (!['always', 'exempt'].includes(ruleset?.data.current_user_can_bypass ?? '')) return true;
  }
  return false;
}

async function isProtected(
  github: GitHub,
  address: RepositoryAddress,
  branch: string,
): Promise<boolean> {
  const found = await unlessAbsent(github.repos.getBranch({ ...at(address), branch }));
  // A ruleset alone also makes a branch "protected", with `enabled` false.
  if (
    !found?.data.protected ||
    (found.data.protection as { enabled?: boolean } | undefined)?.enabled === false
  )
    return false;
  // Only administrators can read the rules, and they bypass them unless the rules say otherwise.
  const rules = (await unlessHidden(github.repos.getBranchProtection({ ...at(address), branch })))
    ?.data;
  if (!rules) return true;
  const stops =
    rules.required_pull_request_reviews ??
    rules.required_status_checks ??
    rules.lock_branch?.enabled;
  return rules.enforce_admins?.enabled === true && Boolean(stops);
}
