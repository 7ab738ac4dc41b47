import type { GithubProvider } from '@cdktf/provider-github/lib/provider/index.js';
import { Construct } from 'constructs';
import { ownerProblem, repositoryNameProblem } from '../names.js';
import { validate } from '../validate.js';

export interface RepositoryAttributes {
  /** The user or organization that owns the repository. */
  readonly owner: string;
  /** The repository's name, without its owner. */
  readonly name: string;
  /**
   * A GitHub provider whose `owner` is this repository's.
   * @default - the stack's default GitHub provider
   */
  readonly provider?: GithubProvider;
}

/** A GitHub repository, created or brought. */
export interface IRepository extends Construct, RepositoryAttributes {
  /** `owner/name`. */
  readonly fullName: string;
  /** The address in the one form that the scheduler accepts. */
  readonly url: string;
  /** The addresses, for `depends_on`, after which the repository can be used. */
  readonly readyAfter: readonly string[];
}

/** A repository by its address alone. It owns nothing. */
export class RepositoryReference extends Construct implements IRepository {
  readonly owner: string;
  readonly name: string;
  readonly provider?: GithubProvider;
  readonly fullName: string;
  readonly url: string;
  readonly readyAfter: readonly string[] = [];

  constructor(scope: Construct, id: string, attributes: RepositoryAttributes) {
    super(scope, id);
    validate(this, attributes.owner, ownerProblem);
    validate(this, attributes.name, repositoryNameProblem);
    this.owner = attributes.owner;
    this.name = attributes.name;
    this.provider = attributes.provider;
    this.fullName = `${this.owner}/${this.name}`;
    this.url = `https://github.com/${this.fullName}`;
  }
}
