import { Construct } from 'constructs';
import { chainLink } from './github/chain-link.js';
import type { Owned } from './github/ownership-record.js';
import { githubEnvironment } from './github/environment.js';
import { Inventory } from './github/inventory.js';
import { EACH_KEY, Probe } from './github/probe.js';
import type { IRepository } from './github/repository.js';
import { Seeding } from './github/seeding.js';
import { repositoryVariable } from './github/variable.js';
import { declarationPath, FIRST_ENVIRONMENT, MAIN_BRANCH, SEED_BRANCH } from './layout.js';
import { environmentNameProblem } from './names.js';
import { renderFile, renderFolder, type TemplateValues } from './templates.js';
import { resourceAddress } from './terraform/logical-ids.js';
import { all, evaluate, type Expression, expressionOf } from './terraform/expressions.js';
import { literal, local } from './terraform/expressions.js';
import { type GuardedProps, frozenValue } from './terraform/guards.js';
import { validate } from './validate.js';
import { runInputs } from './terraform/run-inputs.js';
import { environmentRecord } from './terraform/state-addresses.js';

const MAX_REVIEWERS = 6;

/** An environment of a control plane, created or brought. */
export interface IPromotionEnvironment extends Construct {
  /** The name of the environment, its two branches and its namespace. */
  readonly name: string;
  /** The addresses of the resources after which the environment is declared. */
  readonly readyAfter: readonly string[];
}

export interface PromotionEnvironmentProps extends GuardedProps {
  /** Lowercase letters and digits. The scheduler cannot use a hyphen. */
  readonly name: string;
  /** The control plane that gets the environment's branch and declaration. */
  readonly controlPlane: IRepository;
  /** The GitOps repository that gets the branch for the scheduler's pull requests. */
  readonly gitops: IRepository;
  /**
   * The environment that promotes into this one.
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
  readonly #props: PromotionEnvironmentProps;
  readonly #name: Expression;
  readonly #values: TemplateValues;
  readonly #githubEnvironments: boolean;
  /** Whether the control plane's side of it is ours, rather than there before us. */
  readonly #ours: Expression;
  readonly #settings: Owned;
  /** Whether the control plane declared it when the plan was made. */
  readonly #isDeclared: Expression;
  /** The branch that its control-plane branch is cut from. */
  readonly #source: Expression;

  constructor(scope: Construct, id: string, props: PromotionEnvironmentProps) {
    super(scope, id, props.name);
    const { controlPlane, gitops, name, reviewers } = props;
    this.#props = props;
    this.#name = expressionOf(this, 'name', name);
    this.#values = {
      controlPlane: controlPlane.fullName,
      gitops: gitops.fullName,
      environment: name,
    };
    this.#githubEnvironments = props.githubEnvironments ?? Boolean(reviewers?.length);
    validate(this, reviewers, ({ length }) =>
      length > MAX_REVIEWERS
        ? `There are ${length} reviewers, and GitHub allows ${MAX_REVIEWERS}. Name a team.`
        : undefined,
    );
    if (reviewers?.length && !this.#githubEnvironments) {
      throw new Error(`${this.node.path}: reviewers need githubEnvironments, which is false.`);
    }

    const gitopsBranch = this.#seedGitOps();
    const listed = Inventory.of(controlPlane)?.declarations;
    this.#isDeclared = new Probe(this, 'control_plane_before', {
      repository: controlPlane,
      keys: [declarationPath(name)],
      endpoint: `/contents/${EACH_KEY}?ref=${MAIN_BRANCH}`,
      listed,
    }).found;
    const { seeding, ours } = this.#seedingUnlessFound(
      'control_plane',
      controlPlane,
      this.#isDeclared,
    );
    this.#ours = ours;
    this.#settings = githubEnvironment(seeding, {
      repository: controlPlane,
      name,
      reviewers,
      when: all(ours, String(this.#githubEnvironments)),
    });
    const source = this.#firstDeclaredLater(seeding, this.#nearestEarlier());
    this.#source = local(this, 'source', evaluate(source));
    const branch = this.#seedControlPlane(seeding);
    const links = this.#link([branch, gitopsBranch, this.#settings.address]);
    // Last, because until its own files are written the branch describes the one it was cut from.
    seeding.files('declaration', {
      branch: MAIN_BRANCH,
      files: {
        [declarationPath(name)]: renderFile(
          'control-plane/declaration.yaml',
          this.#values,
          literal,
        ),
      },
      listed,
      after: [branch, gitopsBranch, this.#settings.address, ...links],
    });
    this.readyAfter = [seeding.finished];
  }

  /** Promotes into an existing environment, which has no `after` to say so. Call it at most once. */
  promoteTo(next: IPromotionEnvironment): void {
    chainLink(this, {
      repository: this.#props.controlPlane,
      from: this.name,
      to: next.name,
      when: this.#ours,
      githubEnvironments: this.#githubEnvironments,
      ownsEnvironment: this.#settings.ours,
      after: [...this.readyAfter, ...next.readyAfter],
    });
  }

  /** Seeding that happens only if `found` was false when this environment was first applied. */
  #seedingUnlessFound(
    id: string,
    repository: IRepository,
    found: Expression,
  ): { seeding: Seeding; ours: Expression } {
    const record = environmentRecord(this.name, id === 'gitops' ? id : 'controlPlane');
    const wasBegun = runInputs(this)?.begunEnvironments.includes(record);
    const isNew = frozenValue(
      this,
      `${id}_new`,
      { ours: evaluate(wasBegun ? 'true' : `!(${found})`) },
      { depends_on: repository.readyAfter },
    );
    const ours = local(this, `${id}_is_ours`, evaluate(`${resourceAddress(isNew)}.input.ours`));
    const seeding = new Seeding(this, id, {
      ...this.#props,
      repository,
      subject: this.name,
      when: ours,
      after: repository.readyAfter,
    });
    return { seeding, ours };
  }

  #seedGitOps(): string {
    const { gitops, gitopsBaseCommit } = this.#props;
    const found = this.#hasBranch('gitops_before', gitops, this.name);
    const { seeding } = this.#seedingUnlessFound('gitops', gitops, found);
    seeding.files('files', {
      branch: seeding.branch('branch', {
        name: this.name,
        fromBranch: SEED_BRANCH,
        fromCommit: gitopsBaseCommit,
      }),
      files: renderFolder('gitops/environment', this.#values, literal),
    });
    return seeding.finished;
  }

  #seedControlPlane(seeding: Seeding): string {
    return seeding.files('files', {
      branch: seeding.branch('branch', {
        name: this.name,
        fromBranch: evaluate(this.#source),
      }),
      files: renderFolder('control-plane/environment', this.#values, literal),
      inherited: {
        path: 'gitops-repo.yaml',
        isUntouched: (content) => `try(yamldecode(${content}).spec.branch, "") != ${this.#name}`,
      },
    }).address;
  }

  #hasBranch(id: string, repository: IRepository, name: string, when?: Expression): Expression {
    const lookup = {
      endpoint: `/git/ref/heads/${EACH_KEY}`,
      listed: Inventory.of(repository)?.branches,
    };
    return new Probe(this, id, { repository, keys: [name], when, ...lookup }).found;
  }

  /** The nearest earlier environment that is declared or has its branch, else the seed. */
  #nearestEarlier(): Expression {
    const { controlPlane, after, from = after } = this.#props;
    if (!(from instanceof PromotionEnvironment))
      return expressionOf(this, 'from', from?.name ?? SEED_BRANCH);
    const hasBranch = this.#hasBranch('from', controlPlane, from.name, `!(${from.#isDeclared})`);
    return `${from.#isDeclared} || ${hasBranch} ? ${from.#name} : ${from.#source}`;
  }

  #firstDeclaredLater(seeding: Seeding, otherwise: Expression): Expression {
    const { controlPlane: repository, aheadOf = [] } = this.#props;
    if (aheadOf.length === 0) return otherwise;
    const endpoint = `/contents/${declarationPath(EACH_KEY)}?ref=${MAIN_BRANCH}`;
    const { present } = new Probe(this, 'later', {
      repository,
      keys: aheadOf,
      endpoint,
      when: seeding.open,
    });
    const names = expressionOf(this, 'later_names', [...aheadOf]);
    return `concat([for name in ${names} : name if contains(${present}, name)], [${otherwise}])[0]`;
  }

  /** A link is a child of what it leads from, so it keeps its address when its target changes. */
  #link(built: readonly string[]): string[] {
    const { controlPlane: repository, after, from, first = !after && !from } = this.#props;
    if (after) {
      const previous = after instanceof PromotionEnvironment ? after : undefined;
      return chainLink(after, {
        repository,
        from: after.name,
        to: this.name,
        when: previous ? `(${this.#ours} || ${previous.#ours})` : this.#ours,
        githubEnvironments: this.#githubEnvironments,
        ownsEnvironment: previous ? previous.#settings.ours : 'false',
        // Wait only for the GitHub environment that holds the link. `readyAfter` would chain all environments.
        after: [...built, ...(previous ? [previous.#settings.address] : after.readyAfter)],
      });
    }
    if (!first) return [];
    const link = { name: FIRST_ENVIRONMENT, value: this.name, when: this.#ours, after: built };
    return [repositoryVariable(repository, 'first_environment', { repository, ...link }).address];
  }
}
