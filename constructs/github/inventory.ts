import { DataGithubActionsVariables } from '@cdktf/provider-github/lib/data-github-actions-variables/index.js';
import { DataGithubRepositoryBranches } from '@cdktf/provider-github/lib/data-github-repository-branches/index.js';
import { DataGithubTree } from '@cdktf/provider-github/lib/data-github-tree/index.js';
import type { TerraformDataSource } from 'cdktf';
import { Construct } from 'constructs';
import { DECLARATIONS_FOLDER, MAIN_BRANCH } from '../layout.js';
import { evaluate, type Expression, local } from '../terraform/expressions.js';
import { dataAddress, declare } from '../terraform/logical-ids.js';
import type { IRepository } from './repository.js';

const ID = 'inventory';

/**
 * What a repository of ours holds, listed once while planning, to spare a probe for each resource.
 * A listing can skip an entry when another is deleted between two pages, so it proves only that
 * something exists, and `Probe` still asks about the rest.
 *
 * GitHub environments are not listed, because the provider crashes (5.45) or never ends (6.13) when
 * they have a second page.
 */
export class Inventory extends Construct {
  /** A brought repository has none, because the token may be unable to list its variables. */
  static of(repository: IRepository): Inventory | undefined {
    return repository.node.tryFindChild(ID) as Inventory | undefined;
  }

  readonly #repository: IRepository;
  readonly #exists: Expression;
  #branches?: Expression;
  #variables?: Expression;
  #declarations?: Expression;

  /** Each listing is declared when it is first used, and is empty until the repository `exists`. */
  constructor(repository: IRepository, exists: Expression) {
    super(repository, ID);
    this.#repository = repository;
    this.#exists = exists;
  }

  /** The names of its branches. */
  get branches(): Expression {
    if (this.#branches) return this.#branches;
    const { provider, name: repository } = this.#repository;
    const source = new DataGithubRepositoryBranches(this, 'branches', { provider, repository });
    const listing = readWhile(this.#exists, source);
    return (this.#branches = this.#list('branch_names', `${listing}[*].branches[*].name`));
  }

  /** The names of its Actions variables, in upper case. */
  get variables(): Expression {
    if (this.#variables) return this.#variables;
    const { provider, fullName } = this.#repository;
    const source = new DataGithubActionsVariables(this, 'variables', { provider, fullName });
    const listing = readWhile(this.#exists, source);
    return (this.#variables = this.#list('variable_names', `${listing}[*].variables[*].name`));
  }

  /** The paths of the files on `main` that declare environments. */
  get declarations(): Expression {
    if (this.#declarations) return this.#declarations;
    const { provider, name: repository } = this.#repository;
    // One folder at a time, because a recursive listing would put every path of the branch into state.
    const entries = (id: string, treeSha: string, when: Expression): Expression => {
      const tree = new DataGithubTree(this, id, { provider, repository, treeSha });
      return `flatten(${readWhile(when, tree)}[*].entries)`;
    };
    const root = entries('root', MAIN_BRANCH, `contains(${this.branches}, "${MAIN_BRANCH}")`);
    const isFolder = `entry.path == "${DECLARATIONS_FOLDER}" && entry.type == "tree"`;
    const sha = local(
      this,
      'folder_sha',
      evaluate(`one([for entry in ${root} : entry.sha if ${isFolder}])`),
    );
    const files = entries('folder', evaluate(sha), `${sha} != null`);
    const paths = `formatlist("${DECLARATIONS_FOLDER}/%s", ${files}[*].path)`;
    return (this.#declarations = local(this, 'declarations', evaluate(paths)));
  }

  #list(id: string, nested: Expression): Expression {
    return local(this, id, evaluate(`flatten(${nested})`));
  }
}

function readWhile(condition: Expression, source: TerraformDataSource): Expression {
  return dataAddress(declare(source, { count: evaluate(`${condition} ? 1 : 0`) }));
}
