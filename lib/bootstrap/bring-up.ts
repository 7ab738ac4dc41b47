import { repositoryUrl } from '../../constructs/github/repository-address.js';
import { type Alongside, applyUp } from './apply/apply.js';
import { verify } from './verify.js';
import type { Installation } from './stack/installation.js';
import type { Repositories } from '../services/github/repositories.js';
import type { PlannedChange } from '../base/io.js';
import { recoverably } from './recover.js';

export interface Summary {
  readonly name: string;
  /** The addresses of the two repositories. */
  readonly controlPlane: string;
  readonly gitops: string;
  readonly environments: readonly string[];
  /** The environments that are outside the chain. */
  readonly ephemeral: readonly string[];
  /** The environments that nothing is promoted to, because a brought link is missing. */
  readonly unlinked: readonly string[];
  /** The manual's path, from the working folder. */
  readonly manual?: string;
}

export interface BroughtUp extends Summary {
  readonly changed: boolean;
  readonly changes: readonly PlannedChange[];
  /** The first pull request of a new scheduler or environment, if one opened in time. */
  readonly pullRequest?: string;
}

/**
 * Applies, verifies and writes the manual. With `alongside`, other stacks follow and may yet
 * be refused, so a run that has written nothing leaves the file and the manual to its caller.
 */
export function bringUp(installation: Installation, alongside?: Alongside): Promise<BroughtUp> {
  return recoverably(installation, async () => {
    const applied = await applyUp(installation, alongside);
    const { pullRequest, unlinked = [] } = await verify(installation, applied);
    const { preflight, changes } = applied;
    const { repositories } = preflight.facts;
    if (alongside && !installation.io.writes.any)
      return { ...describe(installation, repositories, unlinked), changes, pullRequest };
    installation.save();
    const summary = await summarizeWithManual(installation, repositories, unlinked);
    return { ...summary, changes, pullRequest };
  });
}

/** Writes the manual, and says where everything is. */
export async function summarizeWithManual(
  installation: Installation,
  repositories: Repositories,
  unlinked: readonly string[],
): Promise<Summary> {
  const { loaded, target, invocation } = installation;
  return {
    ...describe(installation, repositories, unlinked),
    manual: await target.writeManual?.(loaded, repositories, invocation, unlinked),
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
