import { Repository } from '@cdktf/provider-github/lib/repository/index.js';
import type { Construct } from 'constructs';
import { DEFAULTS } from '../defaults.js';
import { markedHomepage } from '../marks.js';
import { evaluate, literal } from '../terraform/expressions.js';
import { condition, type GuardedProps, preventDestroy } from '../terraform/guards.js';
import { declare, logicalId, resourceAddress } from '../terraform/logical-ids.js';
import { ModuleCall } from '../terraform/module-call.js';
import type { Move } from '../terraform/moves.js';
import { runInputs, runnerVariable } from '../terraform/run-inputs.js';
import { CONTENTS } from './inventory.js';
import { recordRepositoryId } from './repository-id.js';
import { type RepositoryAttributes, RepositoryReference } from './repository.js';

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

/** What sets one of the two repositories apart. */
interface Contents {
  /** Its default description. */
  readonly purpose: string;
  readonly module: 'control-plane' | 'gitops';
  readonly inputs: Readonly<Record<string, string>>;
  readonly moves: (id: string) => Move[];
}

/** What the two repositories share: creation, its guards, and a module that writes their contents. */
export abstract class ManagedRepository extends RepositoryReference {
  /** The underlying resource, as an escape hatch. It has no instance when `create` is false. */
  readonly resource: Repository;
  override readonly readyAfter: readonly string[];

  protected constructor(scope: Construct, id: string, props: RepositoryProps, contents: Contents) {
    super(scope, id, props);
    const { create = true, seed = create, allowDestroy = false } = props;
    const name = logicalId(this);
    const description = literal(props.description ?? contents.purpose);
    const mark = runInputs(this)?.mark;
    const providers = { github: this.provider };

    this.resource = new Repository(this, 'resource', {
      provider: this.provider,
      name: this.name,
      description,
      visibility: props.visibility ?? DEFAULTS.visibility,
      homepageUrl: mark && markedHomepage(mark),
      autoInit: true,
      // The scheduler reports rendering failures as issues.
      hasIssues: true,
      count: create ? undefined : 0,
    });
    const address = resourceAddress(declare(this.resource, {}, name));
    recordRepositoryId(this, create ? `${address}.repo_id` : undefined);
    const checked = new ModuleCall(this, 'repository', {
      module: 'repository',
      name,
      providers,
      inputs: {
        full_name: this.fullName,
        description,
        create,
        after: create ? evaluate(`${address}.id`) : undefined,
        runner: runnerVariable(this),
      },
    });
    this.resource.addOverride('lifecycle', {
      ...preventDestroy(props),
      ignore_changes: [...TEAM_SETTINGS, ...(props.description ? [] : ['description'])],
      ...(create && this.#creationConditions(checked)),
    });

    const seeded = new ModuleCall(this, CONTENTS, {
      module: contents.module,
      providers,
      inputs: { repository: evaluate(checked.output('repository')), seed, ...contents.inputs },
      allowDestroy,
      moves: contents.moves(name),
    });
    this.readyAfter = [seeded.output('repository')];
  }

  /** Given an owner that is no organization, the provider creates in the token's own account. */
  #creationConditions(checked: ModuleCall): Record<string, unknown> {
    return {
      precondition: [
        condition(
          checked.output('owner_is_valid'),
          `${this.owner} is neither an organization nor the token's own account. Check its spelling.`,
        ),
      ],
      postcondition: [
        condition(
          `lower(self.full_name) == lower(${checked.output('full_name')})`,
          `The repository is not ${this.fullName}. Check the GitHub provider's owner, and unset GITHUB_OWNER and GITHUB_ORGANIZATION, which override it.`,
        ),
      ],
    };
  }
}
