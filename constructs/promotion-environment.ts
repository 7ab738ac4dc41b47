import { Construct } from 'constructs';
import { addGateOptions } from './gate-options.js';
import { afterVariable, inventoryOf } from './github/inventory.js';
import type { IRepository } from './github/repository.js';
import { FIRST_ENVIRONMENT } from './layout.js';
import { environmentNameProblem } from './names.js';
import type { GateOptions } from './promotion-layout.js';
import { evaluate } from './terraform/expressions.js';
import type { GuardedProps } from './terraform/guards.js';
import { logicalId } from './terraform/logical-ids.js';
import { ModuleCall } from './terraform/module-call.js';
import { environmentMoves, firstLinkMoves, linkMoves } from './terraform/moves.js';
import { validate } from './validate.js';

const MAX_REVIEWERS = 6;

/** An environment of a control plane, created or brought. */
export interface IPromotionEnvironment extends Construct {
  /** The name of the environment, its two branches and its namespace. */
  readonly name: string;
  /** The addresses, for `depends_on`, after which the environment is declared. */
  readonly readyAfter: readonly string[];
}

export interface PromotionEnvironmentProps extends GuardedProps, GateOptions {
  /** Lowercase letters and digits. The scheduler cannot use a hyphen. */
  readonly name: string;
  /** The control plane that gets the environment's branch and declaration. */
  readonly controlPlane: IRepository;
  /** The GitOps repository that gets the branch for the scheduler's pull requests. */
  readonly gitops: IRepository;
  /**
   * The environment that promotes into this one. A new environment starts from a commit of `main`
   * that has passed it.
   * @default - none
   */
  readonly after?: IPromotionEnvironment;
  /**
   * The environment whose control-plane branch is copied. If that environment is itself new in the
   * same run, both are copied from the same source, so that neither waits for the other.
   * @default - `after`, else the starter files on the branch `kalypso/seed`
   */
  readonly from?: IPromotionEnvironment;
  /**
   * The names of the later environments. One that is added in front of them is a copy of the first
   * that the control plane declares already, rather than of `from`.
   * @default - none
   */
  readonly aheadOf?: readonly string[];
  /**
   * Whether a push to the control plane's `main` is promoted here.
   * @default - true when there is neither `after` nor `from`
   */
  readonly first?: boolean;
  /**
   * The commit that the GitOps branch starts from.
   * @default - the head of the GitOps repository's `kalypso/seed`
   */
  readonly gitopsBaseCommit?: string;
  /**
   * Whether the control plane can have GitHub environments. Private repositories on the Free plan
   * cannot, and keep the chain in repository variables.
   * @default - true when there are `reviewers`
   */
  readonly githubEnvironments?: boolean;
  /**
   * Logins and `org/team` names, one of whom must approve each promotion into this environment.
   * @default - as the team sets them on GitHub
   */
  readonly reviewers?: readonly string[];
}

class EnvironmentReference extends Construct implements IPromotionEnvironment {
  readonly name: string;
  readonly readyAfter: readonly string[] = [];

  constructor(scope: Construct, id: string, name: string) {
    super(scope, id);
    validate(this, name, environmentNameProblem);
    this.name = name;
  }
}

/**
 * One environment: a branch in each repository, its place in the chain, and last its declaration.
 * One that the control plane declares already is left as it is.
 */
export class PromotionEnvironment extends EnvironmentReference {
  /** An existing environment. The reference owns nothing. */
  static fromName(scope: Construct, id: string, name: string): IPromotionEnvironment {
    return new EnvironmentReference(scope, id, name);
  }

  override readonly readyAfter: readonly string[];
  readonly #call: ModuleCall;

  constructor(scope: Construct, id: string, props: PromotionEnvironmentProps) {
    super(scope, id, props.name);
    const { controlPlane, gitops, name, reviewers, after, aheadOf, allowDestroy = false } = props;
    const { from = after, first = !after && !from } = props;
    const githubEnvironments = props.githubEnvironments ?? Boolean(reviewers?.length);
    validate(this, reviewers, ({ length }) =>
      length > MAX_REVIEWERS
        ? `There are ${length} reviewers, and GitHub allows ${MAX_REVIEWERS}. Name a team.`
        : undefined,
    );
    if (reviewers?.length && !githubEnvironments) {
      throw new Error(`${this.node.path}: reviewers need githubEnvironments, which is false.`);
    }

    this.#call = new ModuleCall(this, 'module', {
      module: reviewers ? 'reviewed-environment' : 'environment',
      name: logicalId(this),
      providers: {
        'github.control_plane': controlPlane.provider,
        'github.gitops': gitops.provider,
      },
      inputs: {
        name,
        control_plane: inventoryOf(controlPlane),
        gitops: inventoryOf(gitops),
        github_environments: githubEnvironments || undefined,
        reviewers,
        gitops_base_commit: props.gitopsBaseCommit,
        copy_from:
          from instanceof PromotionEnvironment
            ? evaluate(from.#call.output('copy_from'))
            : from && [from.name],
        previous: after?.name,
        ahead_of: aheadOf?.length ? aheadOf : undefined,
      },
      allowDestroy,
      moves: environmentMoves(logicalId(this)),
    });
    this.readyAfter = [this.#call.output('declared')];
    addGateOptions(this, gitops, props);
    if (after) this.#linkFrom(after, controlPlane);
    else if (first) this.#linkFromMain(controlPlane);
  }

  /** Promotes into an existing environment, which has no `after` to say so. Call it at most once. */
  promoteTo(next: IPromotionEnvironment): void {
    this.#setNext({
      name: next.name,
      is_ours: false,
      github_environments: this.#call.inputs.github_environments ?? false,
      after: afterVariable(next.readyAfter),
    });
  }

  #setNext(next: unknown): void {
    if (this.#call.inputs.next)
      throw new Error(`${this.node.path}: an environment can promote into only one other.`);
    this.#call.inputs.next = next;
  }

  /** A link belongs to what it leads from, so it keeps its address when its target changes. */
  #linkFrom(previous: IPromotionEnvironment, controlPlane: IRepository): void {
    const next = evaluate(this.#call.output('link_target'));
    if (previous instanceof PromotionEnvironment) previous.#setNext(next);
    const holder =
      previous instanceof PromotionEnvironment
        ? previous.#call
        : new ModuleCall(previous, 'next', {
            module: 'brought-environment',
            name: logicalId(previous),
            providers: { github: controlPlane.provider },
            inputs: {
              name: previous.name,
              control_plane: inventoryOf(controlPlane),
              next,
              after: afterVariable(previous.readyAfter),
            },
            moves: linkMoves(logicalId(previous)),
          });
    this.#call.inputs.linked_by = evaluate(holder.output('link'));
  }

  #linkFromMain(controlPlane: IRepository): void {
    const id = 'first_environment';
    const target = this.#call.output('link_target');
    const link = new ModuleCall(controlPlane, id, {
      module: 'variable',
      providers: { github: controlPlane.provider },
      inputs: {
        repository: inventoryOf(controlPlane),
        values: evaluate(`${target}.is_ours ? { ${FIRST_ENVIRONMENT} = ${target}.name } : {}`),
      },
      moves: firstLinkMoves(`${logicalId(controlPlane)}_${id}`),
    });
    this.#call.inputs.linked_by = evaluate(link.output('done'));
  }
}
