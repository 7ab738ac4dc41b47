import { sameRepository } from '../../../../constructs/github/repository-address.js';
import type { Repositories } from '../../../services/github/repositories.js';
import { type ManagedResource, meaningOf } from '../../resources/managed-resource.js';
import { checkOwnership } from '../ownership.js';
import type { Check } from '../check.js';
import type { CheckContext } from '../context.js';

/** Proves what this run could write to on GitHub: untracked resources, the secret, and unfinished branches. */
export function checkGitHubOwnership(
  context: CheckContext,
  repositories: Repositories,
): Check<CheckContext> {
  const { live, config } = context;
  const made = config.environments.filter(({ brought }) => !brought).map(({ name }) => name);
  const chain = config.environments.filter(({ ephemeral }) => !ephemeral).map(({ name }) => name);
  const isInStack = (resource: ManagedResource): boolean => {
    const { role, purpose, environment } = meaningOf(resource);
    const home = resource.location.repository;
    if (!role || !home || !sameRepository(home, repositories[role])) return false;
    return (
      environment === undefined ||
      (purpose === 'link' ? chain.slice(0, -1) : made).includes(environment)
    );
  };
  const isSeeded = (branch: ManagedResource): boolean =>
    context.state.addresses.some(
      ({ purpose, role, environment }) =>
        purpose === 'marker' &&
        role === meaningOf(branch).role &&
        environment === branch.environment,
    );
  const writable = live.inState.filter(
    (one) =>
      one.kind === 'github_actions_secret' || (one.kind === 'github_branch' && !isSeeded(one)),
  );
  return checkOwnership(context, [...writable, ...live.untracked.filter(isInStack)]);
}
