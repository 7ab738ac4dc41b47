import type { GitHub } from './client.js';
import type { Config } from '../../config/load.js';
import { repositoryOf } from '../../config/stack-props.js';
import type { Role } from '../../../constructs/terraform/state-addresses.js';
import type { RepositoryAddress } from '../../../constructs/github/repository-address.js';

/** The repositories that the settings name. GitHub is asked only for an owner that they leave out. */
export async function repositoriesOf(config: Config, github: GitHub): Promise<Repositories> {
  const locate = async (role: Role): Promise<Repositories[Role]> => {
    const { owner, name } = repositoryOf(config, role);
    return { owner: owner ?? (await github.users.getAuthenticated()).data.login, name };
  };
  return { controlPlane: await locate('controlPlane'), gitops: await locate('gitops') };
}

export type Repositories = Readonly<Record<Role, RepositoryAddress>>;
