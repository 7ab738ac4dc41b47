/** Keeps the contents of private repositories from those who may not read them. */
import {
  fullName,
  type RepositoryAddress,
  sameRepository,
} from '../../../constructs/github/repository-address.js';
import { at } from '../../services/github/client.js';
import { unlessHidden } from '../../services/http.js';
import type { Draft } from '../proposals/draft.js';
import { folderOfManifests } from '../proposals/manifests.js';
import { unusable } from './find.js';
import type { WorkloadPlan } from './request.js';

export function otherRepositories({ added, folder }: WorkloadPlan): RepositoryAddress[] {
  const named = added.flatMap(({ manifests }) => folderOfManifests(manifests)?.repository ?? []);
  const others = named.filter((one) => !sameRepository(one, folder.repository));
  return [...new Map(others.map((one) => [fullName(one).toLowerCase(), one])).values()];
}

/**
 * A target may name a repository other than the team's. Members use one token for all teams, so one
 * team could deploy another's manifests and Secrets. This refuses the installation's own
 * repositories, and returns a caution about private ones that a person must accept.
 */
export async function cautionOfOtherRepositories(
  draft: Draft,
  plan: WorkloadPlan,
): Promise<string | undefined> {
  const gitops = plan.model.environments.flatMap((one) => one.gitops?.repository ?? []);
  const team = fullName(plan.folder.repository);
  const notPublic = [];
  for (const repository of otherRepositories(plan)) {
    // GitHub and Flux both follow a repository's former name.
    const found = (await unlessHidden(draft.github.repos.get(at(repository))))?.data;
    const now = found ? { owner: found.owner.login, name: found.name } : repository;
    if ([draft.controlPlane, ...gitops].some((one) => sameRepository(one, now))) {
      unusable(
        `A target of ${team} names ${fullName(now)}, which holds every team's configuration.`,
        "Keep the manifests in a repository of the team's.",
      );
    }
    if (found?.private !== false) notPublic.push(fullName(repository));
  }
  if (notPublic.length === 0) return undefined;
  return `The Workload of ${team} deploys from ${notPublic.join(', ')}, which is not public. Its team will get all that those manifests hold, so make sure that they are that team's.`;
}

/** Whether a pull request in the control plane that quotes these repositories would make them public. */
export async function wouldPublish(
  { github, controlPlane }: Draft,
  repositories: readonly RepositoryAddress[],
): Promise<boolean> {
  const isPublic = async (repository: RepositoryAddress): Promise<boolean> =>
    (await unlessHidden(github.repos.get(at(repository))))?.data.private === false;
  if (!(await isPublic(controlPlane))) return false;
  return (await Promise.all(repositories.map(isPublic))).includes(false);
}
