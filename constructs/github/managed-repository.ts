import { BranchDefault } from '@cdktf/provider-github/lib/branch-default/index.js';
import { DataGithubRepository } from '@cdktf/provider-github/lib/data-github-repository/index.js';
import { DataGithubUser } from '@cdktf/provider-github/lib/data-github-user/index.js';
import { Repository } from '@cdktf/provider-github/lib/repository/index.js';
import type { Construct } from 'constructs';
import { DEFAULTS } from '../defaults.js';
import { MAIN_BRANCH } from '../layout.js';
import { renderFolder, type TemplateValues } from '../templates.js';
import {
  dataAddress,
  declare,
  logicalId,
  resourceAddress,
  SELF,
} from '../terraform/logical-ids.js';
import { evaluate, type Expression, expressionOf, literal } from '../terraform/expressions.js';
import { condition, type GuardedProps, frozenValue, preventDestroy } from '../terraform/guards.js';
import { Inventory } from './inventory.js';
import type { Owned } from './ownership-record.js';
import { EACH_KEY, Probe } from './probe.js';
import { type RepositoryAttributes, RepositoryReference } from './repository.js';
import { type SeededBranch, Seeding } from './seeding.js';
import { markedHomepage } from '../marks.js';
import { runInputs } from '../terraform/run-inputs.js';
import { recordRepositoryId } from './repository-id.js';

/** Settings that we have no prop for. They stay as the team sets them on GitHub. */
const TEAM_SETTINGS = [
  ...['allow_auto_merge', 'allow_merge_commit', 'allow_rebase_merge', 'allow_squash_merge'],
  ...['allow_update_branch', 'delete_branch_on_merge', 'web_commit_signoff_required'],
  ...['merge_commit_message', 'merge_commit_title'],
  ...['squash_merge_commit_message', 'squash_merge_commit_title'],
  ...['has_discussions', 'has_downloads', 'has_projects', 'has_wiki', 'pages'],
  ...['archived', 'auto_init', 'homepage_url', 'is_template', 'topics'],
  ...['security_and_analysis', 'vulnerability_alerts'],
];

export interface RepositoryProps extends RepositoryAttributes, GuardedProps {
  /**
   * Whether to create the repository. With `false` it is brought, and a plan that would thereby
   * delete one created earlier fails.
   * @default true
   */
  readonly create?: boolean;
  /**
   * Whether to write the starter branches and files. A brought repository needs a commit on `main`.
   * @default - as `create`
   */
  readonly seed?: boolean;
  /**
   * Who can see a created repository.
   * @default 'private'
   */
  readonly visibility?: 'private' | 'public' | 'internal';
  /**
   * The description of a created repository.
   * @default - one line on its purpose, which the team may change
   */
  readonly description?: string;
}

/** What the two repositories share: creation, its guards, and seeding from `templates/`. */
export abstract class ManagedRepository extends RepositoryReference {
  /** The underlying resource, as an escape hatch. It has no instance when `create` is false. */
  readonly resource: Repository;
  override readonly readyAfter: readonly string[];
  protected readonly seeding: Seeding;
  /** The addresses of the resources after which the repository exists, with `main` as default. */
  protected readonly existsAfter: readonly string[];
  readonly #initialReadmes: Expression;

  protected constructor(scope: Construct, id: string, props: RepositoryProps, purpose: string) {
    super(scope, id, props);
    const create = props.create ?? true;
    const description = literal(props.description ?? purpose);
    const fullName = `lower(${expressionOf(this, 'full_name', this.fullName)})`;
    const probe = new Probe(this, 'repository', {
      repository: this,
      keys: [this.fullName],
      endpoint: `repos/${EACH_KEY}`,
    });
    if (create) new Inventory(this, probe.found);
    const mark = runInputs(this)?.mark;
    this.resource = declare(
      new Repository(this, 'resource', {
        provider: this.provider,
        name: this.name,
        description,
        visibility: props.visibility ?? DEFAULTS.visibility,
        homepageUrl: mark && markedHomepage(mark),
        autoInit: true,
        // The scheduler reports rendering failures as issues.
        hasIssues: true,
        count: create ? undefined : 0,
      }),
      {
        lifecycle: {
          ...preventDestroy(props),
          ignore_changes: [...TEAM_SETTINGS, ...(props.description ? [] : ['description'])],
          ...(create && this.#creationConditions(probe, fullName)),
        },
      },
      logicalId(this),
    );
    recordRepositoryId(this, create ? `${resourceAddress(this.resource)}.repo_id` : undefined);
    this.existsAfter = [
      this.#recordAddress(fullName, create ? undefined : probe),
      ...(create ? [this.#nameDefaultBranch()] : []),
    ];
    this.#initialReadmes = expressionOf(this, 'initial_readmes', [
      `# ${this.name}`,
      `# ${this.name}\n${description}`,
    ]);
    this.seeding = new Seeding(this, SELF, {
      ...props,
      repository: this,
      subject: MAIN_BRANCH,
      when: String(props.seed ?? create),
      after: this.existsAfter,
    });
    this.readyAfter = [this.seeding.finished];
  }

  /** Writes a folder of `templates/` to a branch, in place of the README that GitHub made. */
  protected seedFolder(
    id: string,
    branch: SeededBranch | string,
    template: { readonly folder: string; readonly values: TemplateValues },
    after: readonly string[] = [],
  ): Owned {
    return this.seeding.files(id, {
      branch,
      files: renderFolder(template.folder, template.values, literal),
      inherited: {
        path: 'README.md',
        isUntouched: (content) => `contains(${this.#initialReadmes}, trimspace(${content}))`,
      },
      after,
    });
  }

  /** Given an owner that is no organization, the provider creates in the token's own account. */
  #creationConditions(repository: Probe, fullName: Expression): Record<string, unknown> {
    const organization = new Probe(this, 'organization', {
      repository: this,
      keys: [this.owner],
      endpoint: `orgs/${EACH_KEY}`,
      when: `!(${repository.found})`,
    });
    const user = declare(
      new DataGithubUser(this, 'creator', { provider: this.provider, username: '' }),
      { count: evaluate(`${repository.found} || ${organization.found} ? 0 : 1`) },
    );
    const owner = `dirname(${fullName})`;
    return {
      precondition: [
        condition(
          `alltrue([for user in ${dataAddress(user)} : lower(user.login) == ${owner}])`,
          `${this.owner} is neither an organization nor the token's own account. Check its spelling.`,
        ),
      ],
      postcondition: [
        condition(
          `lower(self.full_name) == ${fullName}`,
          `The repository is not ${this.fullName}. Check the GitHub provider's owner, and unset GITHUB_OWNER and GITHUB_ORGANIZATION, which override it.`,
        ),
      ],
    };
  }

  /** Ownership records describe one repository. In another, they would overwrite or restore files. */
  #recordAddress(fullName: Expression, brought: Probe | undefined): string {
    return resourceAddress(
      frozenValue(
        this,
        'address',
        { repository: evaluate(fullName) },
        {
          depends_on: [resourceAddress(this.resource)],
          'lifecycle.precondition': brought && [
            condition(
              brought.found,
              `${this.fullName} does not exist, or the token cannot see it.`,
            ),
          ],
          'lifecycle.postcondition': [
            condition(
              `self.input.repository == ${fullName}`,
              `This installation uses \${self.input.repository} and cannot be pointed at ${this.fullName}. Restore the name, or start another installation.`,
            ),
          ],
        },
      ),
    );
  }

  /** An account may start its repositories with another branch than `main`. */
  #nameDefaultBranch(): string {
    const created = declare(
      new DataGithubRepository(this, 'created', { provider: this.provider, name: this.name }),
      { depends_on: [resourceAddress(this.resource)] },
    );
    const branch = new BranchDefault(this, 'default_branch', {
      provider: this.provider,
      repository: this.name,
      branch: MAIN_BRANCH,
    });
    return resourceAddress(
      declare(branch, {
        rename: evaluate(`${dataAddress(created)}.default_branch != "${MAIN_BRANCH}"`),
        lifecycle: { ignore_changes: 'all' },
      }),
    );
  }
}
