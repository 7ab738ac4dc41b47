import { repositoryUrl } from '../../constructs/github/repository-address.js';
import { ADDRESS } from '../../constructs/terraform/state-addresses.js';
import { type Alongside, applyUp } from './apply/apply.js';
import type { MemberOutcome } from '../base/errors.js';
import { verify } from './verify.js';
import type { Installation } from './stack/installation.js';
import type { Repositories } from '../services/github/repositories.js';
import type { PlannedChange } from '../base/io.js';
import { writeManual } from './files/manual/write.js';
import type { ProposedPullRequest } from '../fleet/proposals/proposal.js';
import { meaningOf } from './resources/managed-resource.js';
import { recoverably } from './recover.js';
import { requireNoMemberHoldsNewTokens } from '../fleet/members/shared-tokens.js';

export interface Summary {
  readonly name: string;
  /** The addresses of the two repositories. */
  readonly controlPlane: string;
  readonly gitops: string;
  readonly environments: readonly string[];
  /** Those of them that are outside the chain. */
  readonly ephemeral: readonly string[];
  /** Those of the chain that nothing is promoted to, because a brought link is missing. */
  readonly unlinked: readonly string[];
  /** The manual's path, from the working folder. */
  readonly manual?: string;
}

export interface UpResult extends Summary {
  readonly changed: boolean;
  readonly changes: readonly PlannedChange[];
  /** The first pull request of a new scheduler or environment, if one opened in time. */
  readonly pullRequest?: string;
  /** Set by `env add`: the one that gives the new environment its targets, if it lacks any. */
  readonly pullRequests?: readonly ProposedPullRequest[];
  /** Set by `up`, where there are members. */
  readonly members?: readonly MemberOutcome[];
}

/**
 * Applies, verifies and writes the manual. With `members`, more of the command follows and may yet
 * be refused, so a run that has written nothing leaves the file and the manual to its caller.
 */
export function bringUp(installation: Installation, members?: Alongside): Promise<UpResult> {
  return recoverably(installation, async () => {
    await requireNoMemberHoldsNewTokens(installation);
    const { preflight, changes } = await applyUp(installation, members);
    const created = changes.filter(({ action }) => action === 'create').map(meaningOf);
    const announced = installation.config.environments.find(({ name }) =>
      created.some(
        (one) =>
          one.address === ADDRESS.scheduler ||
          (one.purpose === 'marker' && one.environment === name),
      ),
    );
    const { pullRequest, unlinked } = await verify(installation, preflight, announced?.name);
    const { repositories } = preflight.facts;
    if (members && !installation.io.writes.any)
      return { ...describe(installation, repositories, unlinked), changes, pullRequest };
    installation.save();
    const summary = await summarize(installation, repositories, unlinked);
    return { ...summary, changes, pullRequest };
  });
}

/** Writes the manual, and says where everything is. */
export async function summarize(
  installation: Installation,
  repositories: Repositories,
  unlinked: readonly string[],
): Promise<Summary> {
  const { loaded, target, invocation } = installation;
  return {
    ...describe(installation, repositories, unlinked),
    manual: target.ephemeral
      ? undefined
      : await writeManual(loaded, repositories, invocation, unlinked),
  };
}

function describe(
  { config }: Installation,
  repositories: Repositories,
  unlinked: readonly string[],
): Summary {
  return {
    name: config.name,
    controlPlane: repositoryUrl(repositories.controlPlane),
    gitops: repositoryUrl(repositories.gitops),
    environments: config.environments.map(({ name }) => name),
    ephemeral: config.environments.filter(({ ephemeral }) => ephemeral).map(({ name }) => name),
    unlinked,
  };
}
