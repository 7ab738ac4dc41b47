import type { RepositoryAddress } from '../../../constructs/github/repository-address.js';
import { at } from '../../services/github/client.js';
import { unlessHidden } from '../../services/http.js';
import type { Draft } from '../proposals/draft.js';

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
