import {
  fullName,
  type RepositoryAddress,
} from '../../../../constructs/github/repository-address.js';
import { declarationPath, MAIN_BRANCH } from '../../../../constructs/layout.js';
import { at, type GitHub, headOf } from '../../../services/github/client.js';
import { archived } from '../../../services/github/refusals.js';
import { unlessAbsent, unlessHidden } from '../../../services/http.js';
import { KalypsoError, type Problem } from '../../../base/errors.js';
import { ROLES } from '../../../../constructs/terraform/state-addresses.js';
import { type Check, problem } from '../check.js';
import type { CheckContext } from '../context.js';
import type { FoundRepositories } from '../facts.js';
import { TITLES } from './repositories.js';
import { type BranchWrite, type Rule, stoppingRules } from './rules.js';
import { plannedWrites } from './writes.js';

/** The token may write where this run has to. A control plane that gains nothing is only read. */
export async function* checkWritable(
  context: CheckContext,
  found: FoundRepositories,
  added: readonly string[],
): Check {
  const { github } = context.services;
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
      yield problem('REPOSITORY_READ_ONLY', message, remedy);
    }
    if (!mayWrite || kind === 'new') continue;
    const purpose = added.length > 0 ? `adding ${added.join(', ')}` : 'seeding';
    for (const write of plannedWrites(context, role, found[role], added)) {
      // A branch that is there already is left alone.
      if (write.isNew && hasCommits && (await headOf(github, address, write.branch))) continue;
      const refusal = await whyProtected(github, address, write, purpose);
      if (!refusal) continue;
      yield { problem: refusal };
      break;
    }
  }
}

/** `purpose` is what needs the write. */
export async function requireWritableMain(
  github: GitHub,
  address: RepositoryAddress,
  purpose: string,
): Promise<void> {
  const write = { branch: MAIN_BRANCH, isNew: false, files: [declarationPath('any')] };
  const refusal = await whyProtected(github, address, write, purpose);
  if (refusal) throw new KalypsoError(refusal);
}

async function whyProtected(
  github: GitHub,
  address: RepositoryAddress,
  write: BranchWrite,
  purpose: string,
): Promise<Problem | undefined> {
  const rule = await bindingRule(github, address, write);
  if (!rule && (write.isNew || !(await isProtected(github, address, write.branch))))
    return undefined;
  return {
    code: 'BRANCH_PROTECTED',
    message: `${rule ? `The rule ${rule.type}` : 'A rule'} of ${fullName(address)} forbids writing to the branch ${write.branch}, which ${purpose} needs.`,
    remedy: `Let this token bypass it for one run, at https://github.com/${fullName(address)}/settings/${rule ? 'rules' : 'branches'}.`,
  };
}

/** A rule of the repository or its organization that stops a write, and that this token cannot bypass. */
async function bindingRule(
  github: GitHub,
  address: RepositoryAddress,
  write: BranchWrite,
): Promise<Rule | undefined> {
  // A plan without rulesets answers 403.
  const rules = await unlessHidden(
    github.repos.getBranchRules({ ...at(address), branch: write.branch, per_page: 100 }),
  );
  for (const rule of stoppingRules(rules?.data ?? [], write)) {
    const ruleset = await unlessHidden(
      github.repos.getRepoRuleset({ ...at(address), ruleset_id: rule.ruleset_id ?? 0 }),
    );
    if (!['always', 'exempt'].includes(ruleset?.data.current_user_can_bypass ?? '')) return rule;
  }
  return undefined;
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
