/** What a removal leaves in the repositories, although it is in no state of this command. */
import { fullName } from '../../../constructs/github/repository-address.js';
import { declarationPath, MAIN_BRANCH } from '../../../constructs/layout.js';
import { environmentNameProblem } from '../../../constructs/names.js';
import { ROLES } from '../../../constructs/terraform/state-addresses.js';
import { at, headOf } from '../../services/github/client.js';
import { unlessAbsent } from '../../services/http.js';
import { messageOf } from '../../base/errors.js';
import type { LiveResources } from '../resources/live-resources.js';
import type { RepositoryLocation } from '../resources/managed-resource.js';
import type { Kept } from './kept.js';

/** A listing that fails stops no removal, and is reported in place of what it would have shown. */
async function inRepositories(
  live: LiveResources,
  things: string,
  list: (repository: RepositoryLocation) => Promise<Kept[]>,
): Promise<Kept[]> {
  const lists = ROLES.map(async (role) => {
    const repository = live.repository(role);
    try {
      return (await live.lookAtRepository(repository)).is === 'ours' ? await list(repository) : [];
    } catch (error) {
      live.installation.io.signal.throwIfAborted();
      const why = `they cannot be listed: ${messageOf(error)}`;
      return [{ what: `any ${things} in ${fullName(repository)}`, why, location: { repository } }];
    }
  });
  return (await Promise.all(lists)).flat();
}

/** The open pull requests into the branch `base`, or into any. Deleting that branch closes them. */
export function pullRequestsLeft(live: LiveResources, base?: string): Promise<Kept[]> {
  const { github } = live.services;
  return inRepositories(live, 'open pull requests', async (repository) => {
    const query = { ...at(repository), ...(base && { base }), per_page: 100 };
    return (await github.paginate(github.pulls.list, { ...query, state: 'open' })).map((pull) => ({
      what: `pull request ${pull.html_url}`,
      why: 'it stays open',
      location: { repository, branch: pull.base.ref },
    }));
  });
}

/** The branches of the environments that `main` declares and this state does not have. */
export async function otherEnvironmentsLeft(live: LiveResources): Promise<Kept[]> {
  const { github } = live.services;
  const declared = async (): Promise<string[]> => {
    const folder = { path: declarationPath('').replace(/\/[^/]*$/, ''), ref: MAIN_BRANCH };
    const reply = await unlessAbsent(
      github.repos.getContent({ ...at(live.repository('controlPlane')), ...folder }),
    );
    const files = Array.isArray(reply?.data) ? reply.data : [];
    return files
      .map(({ name }) => name.replace(/\.ya?ml$/, ''))
      .filter((name) => !environmentNameProblem(name))
      .filter((name) => live.config.environments.every((one) => one.name !== name));
  };
  let reading: Promise<string[]> | undefined;
  return inRepositories(live, 'branches of ephemeral environments', async (repository) => {
    const left: Kept[] = [];
    for (const branch of await (reading ??= declared())) {
      if (!(await headOf(github, repository, branch))) continue;
      left.push({
        what: `branch ${branch} in ${fullName(repository)}`,
        why: 'its environment is ephemeral, or is not in the configuration file',
        location: { repository, branch },
      });
    }
    return left;
  });
}
