import { DataGithubRepository } from '@cdktf/provider-github/lib/data-github-repository/index.js';
import { evaluate, type Expression } from '../terraform/expressions.js';
import { condition, frozenValue } from '../terraform/guards.js';
import { dataAddress, declare, logicalId } from '../terraform/logical-ids.js';
import type { IRepository } from './repository.js';

/**
 * Records a repository's id, and fails the plan when its name comes to mean another repository.
 * The provider finds repositories by name, and would take that one for ours.
 */
export function recordRepositoryId(repository: IRepository, id = lookUpId(repository)): void {
  frozenValue(
    repository,
    'id',
    { id: evaluate(id) },
    {
      'lifecycle.postcondition': [
        condition(
          `self.input.id == ${id}`,
          `${repository.fullName} is no longer the repository that this installation was made with. Give that one its name back, or accept this one with -replace=terraform_data.${logicalId(repository)}_id.`,
        ),
      ],
    },
  );
}

function lookUpId(repository: IRepository): Expression {
  const { provider, fullName } = repository;
  const found = declare(new DataGithubRepository(repository, 'brought', { provider, fullName }));
  return `${dataAddress(found)}.repo_id`;
}
