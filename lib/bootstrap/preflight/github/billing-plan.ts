import { fullName } from '../../../../constructs/github/repository-address.js';
import { at } from '../../../services/github/client.js';
import { unlessAbsent } from '../../../services/http.js';
import { type Check, problem, setting, together, warning } from '../check.js';
import type { CheckContext } from '../context.js';
import type { Declarations, FoundRepository } from '../facts.js';
import { type Account, planOf } from './account.js';
import { repositoryRecord } from '../../../../constructs/terraform/state-addresses.js';
import { checkReviewers } from './reviewers.js';
import { ours } from '../ownership.js';
import { githubEnvironment } from '../../resources/github/settings.js';
import { ofKind } from '../../resources/resource-kind.js';

/** Settles whether the chain lives in GitHub environments, and whether reviewers can be enforced. */
export async function* checkPlan(
  context: CheckContext,
  account: Account,
  controlPlane: FoundRepository,
  declarations: Declarations,
): Check {
  const { config, services, state } = context;
  const gated = declarations.environments.filter(({ reviewers }) => reviewers?.length);
  // This is decided once, because a later change would move every promotion variable.
  const isOpen =
    config.github.environments === undefined &&
    !state.has(repositoryRecord('controlPlane', 'address'));
  if (gated.length === 0 && !isOpen) return;

  const { address, isPrivate } = controlPlane;
  const plan = isPrivate ? await planOf(services.github, address.owner, account) : undefined;
  if (gated.length === 0) {
    yield setting('github.environments', !isPrivate || (plan !== undefined && plan !== 'free'));
    return;
  }

  yield setting('github.environments', true);
  const names = gated.map(({ name }) => name).join(', ');
  if (isPrivate && plan === undefined) {
    yield warning(
      'PLAN_UNKNOWN',
      `The token may not see the plan of ${address.owner}. Reviewers of a private repository need GitHub Enterprise.`,
      'Go on if you have it. To have it checked first, set GITHUB_TOKEN to a new token that also has the scope admin:org.',
    );
  } else if (isPrivate && !/enterprise|business/.test(plan ?? '')) {
    yield problem(
      'GITHUB_PLAN_INSUFFICIENT',
      `${names} has reviewers, which the ${plan ?? ''} plan of ${address.owner} does not enforce in a private repository.`,
      'Remove the reviewers and protect the GitOps branch instead, or use GitHub Enterprise or a public repository.',
    );
    return;
  }
  yield* together(gated.map(({ name }) => checkGate(context, controlPlane, name, declarations)));
  yield* checkReviewers(context, account, controlPlane, gated);
}

/** A GitHub environment that was there before is never overwritten, so we cannot set its reviewers. */
async function* checkGate(
  context: CheckContext,
  { address, kind }: FoundRepository,
  name: string,
  { added }: Declarations,
): Check {
  const { state, services } = context;
  const isOurs = ofKind(ours(context), githubEnvironment).some((one) => one.name === name);
  if (isOurs || kind === 'new') return;
  const exists = await unlessAbsent(
    services.github.repos.getEnvironment({ ...at(address), environment_name: name }),
  );
  if (!exists && (added.includes(name) || state.ownsEnvironment(name))) return;
  yield problem(
    'REVIEWERS_UNENFORCEABLE',
    `The environment ${name} of ${fullName(address)} was there before, so its reviewers are not ours to set.`,
    `Set them at https://github.com/${fullName(address)}/settings/environments and remove them from the file.`,
  );
}
