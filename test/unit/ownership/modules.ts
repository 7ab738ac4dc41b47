/**
 * A copy of the rules in `templates/modules`, with one method for each module.
 * `test/e2e/world-parity.test.ts` compares what it plans with what Terraform plans.
 */
import * as layout from '../../../constructs/layout.js';
import { markTrailer } from '../../../constructs/marks.js';
import { readFolder, renderFile } from '../../../constructs/templates.js';
import type { RunInputs } from '../../../constructs/terraform/run-inputs.js';
import * as addresses from '../../../constructs/terraform/state-addresses.js';
import { remembered } from '../../../lib/base/collections.js';
import type { Attributes, State } from '../../../lib/services/terraform/state.js';
import { type GitHubModel, OWNER } from './github.js';
import type { Item } from './ledger.js';
import type { Provider } from './providers.js';

export interface Resource {
  readonly address: string;
  readonly attributes: Attributes;
  /** The attributes that are known only once the earlier blocks are applied. */
  readonly late?: () => Attributes;
  readonly ignoresChanges?: boolean;
}

/** A `terraform_data`. Its value may be known only once the earlier blocks are applied. */
export interface OwnershipRecord {
  readonly address: string;
  readonly record: () => unknown;
}

export type Block = Resource | OwnershipRecord;

/** What one plan can read. */
export interface PlanInputs {
  readonly state: State;
  readonly inputs: RunInputs;
  /** The addresses given with `-replace`. */
  readonly replaced: readonly string[];
  readonly providers: Record<string, Provider>;
  readonly github: GitHubModel;
}

interface Seeding {
  readonly repository: string;
  readonly branch: string;
  readonly enabled: boolean;
  readonly open: boolean;
}

export interface EnvironmentInputs {
  readonly name: string;
  readonly reviewers?: readonly string[];
  readonly githubEnvironments?: boolean;
  readonly gitopsBaseCommit?: string;
  readonly copyFrom?: readonly string[];
  readonly aheadOf?: readonly string[];
  readonly previous?: string;
  /** Adds the link to this environment, which must exist before it is declared. */
  readonly linkTo?: (target: LinkEnd) => void;
}

export interface LinkEnd {
  readonly name: string;
  readonly isOurs: boolean;
  readonly githubEnvironments?: boolean;
  readonly ownsGithubEnvironment?: boolean;
}

type Files = Record<string, () => string>;

const { SEED_BRANCH, MAIN_BRANCH } = layout;
const COMMIT = /[0-9a-f]{40}/;
const TRACKING = '.github/tracking/Promoted_Commit_Id';
const PIN_FILE = 'base-repo.yaml';
const folders = new Map<string, string[]>();
const texts = new Map<string, string>();

export class Modules {
  /** In an order that satisfies their dependencies. */
  readonly blocks: Block[] = [];

  constructor(
    private readonly plan: PlanInputs,
    private readonly repositories: Record<addresses.Role, string>,
  ) {}

  /** A record that keeps its first value. */
  frozen(address: string, first: Attributes): Attributes {
    const { state, replaced } = this.plan;
    const kept = (!replaced.includes(address) && state.record(address)) || first;
    this.blocks.push({ address, record: () => kept });
    return kept;
  }

  repository(role: addresses.Role, isCreated: boolean): void {
    const repository = this.repositories[role];
    this.frozen(addresses.repositoryRecord(role, 'address'), {
      repository: `${OWNER}/${repository}`,
    });
    const module = role === 'gitops' ? role : 'control_plane';
    const address = `module.${module}.github_branch_default.main["main"]`;
    if (isCreated) this.blocks.push({ address, attributes: { repository } });
  }

  controlPlane(enabled: boolean, ciPackage?: string): void {
    const repository = this.repositories.controlPlane;
    const at = (name: string) => `control_plane_contents.module.${name}`;
    const seeding = this.#seeding(repository, MAIN_BRANCH, enabled);
    const seed = this.#seededBranch(at('seed_branch'), seeding, SEED_BRANCH, MAIN_BRANCH);
    const sample = this.#seededBranch(at('sample_branch'), seeding, 'kalypso/sample', MAIN_BRANCH);
    const head = () => ({ commit: this.#commit(repository, MAIN_BRANCH)?.sha ?? MAIN_BRANCH });
    this.#seededFiles(at('main'), seeding, this.#folder('control-plane/main'));
    this.#seededFiles(at('sample'), sample.seeding, this.#folder('control-plane/sample'));
    this.#seededFiles(at('seed'), seed.seeding, this.#folder('control-plane/seed', head));
    if (enabled) this.#marker(at('marker'), repository, MAIN_BRANCH);

    const open = ciPackage !== undefined && !this.#hasVariable(repository, 'KALYPSO_PACKAGE');
    const preview = { ...seeding, enabled: true, open };
    this.#seededFiles(at('preview'), preview, this.#folder('control-plane/preview'));
    if (ciPackage) this.variable(at('package'), repository, 'KALYPSO_PACKAGE', ciPackage);
  }

  gitops(enabled: boolean, token: string | undefined): void {
    const repository = this.repositories.gitops;
    const at = (name: string) => `gitops_contents.module.${name}`;
    const seeding = this.#seeding(repository, MAIN_BRANCH, enabled);
    const seed = this.#seededBranch(at('seed_branch'), seeding, SEED_BRANCH, MAIN_BRANCH);
    this.#seededFiles(at('main'), seeding, this.#folder('gitops/main'));
    this.#seededFiles(at('seed'), seed.seeding, this.#folder('gitops/seed'));
    if (enabled) this.#marker(at('marker'), repository, MAIN_BRANCH);

    const label = { repository, name: 'promoted', ...layout.PROMOTED_LABEL_STYLE };
    this.#own('gitops_contents.github_issue_label.promoted', label.name, { attributes: label });
    const key = layout.PROMOTION_SECRET;
    const attributes = { repository, secret_name: key, plaintext_value: token };
    if (!this.#own('gitops_contents.github_actions_secret.token', key, { attributes })) return;
    const address = `module.gitops_contents.terraform_data.token_stored["${key}"]`;
    this.blocks.push({ address, record: () => '' });
  }

  /** Returns the module's outputs. */
  environment(given: EnvironmentInputs): LinkEnd & { copyFrom: string[] } {
    const { name, reviewers, githubEnvironments, copyFrom = [SEED_BRANCH], aheadOf = [] } = given;
    const { controlPlane: repository, gitops } = this.repositories;
    const at = (module: string) => `environment_${name}.module.${module}`;
    const values = () => ({ environment: name });

    if (this.#isNew(name, 'gitops', this.#commit(gitops, name) !== undefined)) {
      const seeding = this.#seeding(gitops, name, true);
      const from = { commit: given.gitopsBaseCommit };
      const branch = this.#seededBranch(at('gitops_branch'), seeding, name, SEED_BRANCH, from);
      const files = this.#folder('gitops/environment', values);
      this.#seededFiles(at('gitops_files'), branch.seeding, files);
      this.#marker(at('gitops_marker'), gitops, name);
    }

    const isDeclared = (one: string) =>
      this.#text(repository, MAIN_BRANCH, layout.declarationPath(one)) !== undefined;
    const isOurs = this.#isNew(name, 'controlPlane', isDeclared(name));
    const seeding = this.#seeding(repository, name, isOurs);
    const declaredLater = aheadOf.filter(isDeclared);
    const [source = SEED_BRANCH] = [
      ...declaredLater,
      ...copyFrom.filter((one) => this.#commit(repository, one)),
      ...copyFrom.toReversed(),
    ];
    const start =
      seeding.open && given.previous && source !== SEED_BRANCH
        ? this.#startingPoint(name, source, given.previous)
        : undefined;
    const branch = this.#seededBranch(at('control_plane_branch'), seeding, name, source, start);
    this.#seededFiles(
      at('control_plane_files'),
      branch.seeding,
      this.#folder('control-plane/environment', values),
      branch.edited ? { [branch.edited]: start?.text ?? '' } : {},
    );

    const users = reviewers?.map((login) => this.plan.github.users[login]);
    const settings = {
      attributes: { repository, environment: name, reviewers: users?.length ? [{ users }] : [] },
      ignoresChanges: !reviewers,
    };
    const block = `environment_${name}.github_repository_environment.settings`;
    const mayCreate = seeding.open || Boolean(reviewers?.length);
    const ownsGithubEnvironment =
      isOurs && githubEnvironments && Boolean(this.#own(block, name, settings, { mayCreate }));
    const end = { name, isOurs, githubEnvironments, ownsGithubEnvironment };
    given.linkTo?.(end);

    const declaration = () => this.#render('control-plane/declaration.yaml', values());
    this.#seededFiles(at('declaration'), seeding, { [layout.declarationPath(name)]: declaration });
    if (isOurs) this.#marker(at('control_plane_marker'), repository, name);
    return { ...end, copyFrom: [name, ...declaredLater, ...copyFrom] };
  }

  link(from: LinkEnd, to: LinkEnd): void {
    if (!from.isOurs && !to.isOurs) return;
    const { controlPlane: repository } = this.repositories;
    const module = `environment_${from.name}.module.next`;
    const name = layout.NEXT_ENVIRONMENT;
    const holder = { repository, environment: from.name };
    const hasHolder =
      from.ownsGithubEnvironment || this.#find('github_repository_environment', holder);
    if (!to.githubEnvironments || !hasHolder)
      return this.variable(
        `${module}.module.fallback`,
        repository,
        `${name}_${from.name}`,
        to.name,
      );
    const attributes = { ...holder, variable_name: name, value: to.name };
    this.#own(`${module}.github_actions_environment_variable.this`, name, { attributes });
  }

  variable(module: string, repository: string, name: string, value: string): void {
    const attributes = { repository, variable_name: name.toUpperCase(), value };
    this.#own(`${module}.github_actions_variable.this`, name.toUpperCase(), { attributes });
  }

  /** The module `ownership`, and the resource that it guards. Returns the record if that says "ours". */
  #own(
    block: string,
    key: string,
    resource: Omit<Resource, 'address'> | ((record: Attributes) => Omit<Resource, 'address'>),
    { mayCreate = true, isClaimed = false, decided = {} } = {},
  ): Attributes | undefined {
    const address = addresses.instanceAddress(`module.${block}`, key);
    const type = addresses.splitAddress(address)?.type ?? '';
    const resourceFor = typeof resource === 'function' ? resource : () => resource;
    const exists = this.#find(type, resourceFor({}).attributes) !== undefined;
    if (!mayCreate && !exists) return undefined;
    const isImported =
      type !== 'github_repository_file' &&
      this.plan.inputs.imports.some((one) => one.address === address);
    const first = { ...decided, ours: !exists || isClaimed || isImported };
    const record = this.frozen(addresses.recordAddress(address), first);
    if (!record.ours) return undefined;
    this.blocks.push({ address, ...resourceFor(record) });
    return record;
  }

  #isNew(name: string, role: addresses.Role, exists: boolean): boolean {
    const address = addresses.environmentRecord(name, role);
    const ours = !exists || this.plan.inputs.begunEnvironments.includes(address);
    return this.frozen(address, { ours }).ours === true;
  }

  #seeding(repository: string, subject: string, enabled: boolean): Seeding {
    const open = enabled && !this.#hasVariable(repository, layout.seedingMarker(subject));
    return { repository, branch: MAIN_BRANCH, enabled, open };
  }

  #marker(module: string, repository: string, subject: string): void {
    this.variable(module, repository, layout.seedingMarker(subject), layout.SEEDING_MARKER_VALUE);
  }

  #seededBranch(
    module: string,
    seeding: Seeding,
    branch: string,
    from: string,
    { commit, edited }: { commit?: string; edited?: string } = {},
  ): { seeding: Seeding; edited?: string } {
    const { repository, enabled, open } = seeding;
    const resource = (record: Attributes) => ({
      attributes: {
        repository,
        branch,
        ...(this.#commit(repository, branch)
          ? { source_branch: 'kalypso/refusing-to-adopt-a-branch-that-someone-else-made' }
          : { source_branch: from, source_sha: record.commit ?? commit }),
      },
    });
    const options = { mayCreate: open, decided: edited === undefined ? {} : { commit, edited } };
    const record = enabled
      ? this.#own(`${module}.github_branch.this`, branch, resource, options)
      : undefined;
    return {
      seeding: { ...seeding, branch, enabled: record !== undefined },
      edited: record?.edited as string | undefined,
    };
  }

  #seededFiles(
    module: string,
    { repository, branch, enabled, open }: Seeding,
    files: Files,
    edited: Record<string, string> = {},
  ): void {
    if (!enabled) return;
    const isInherited = (file: string): boolean => {
      const text = this.#text(repository, branch, file);
      if (file in edited) return text !== edited[file];
      if (file === 'README.md') return text === undefined || text === `# ${repository}`;
      return file === 'gitops-repo.yaml' && !text?.includes(`branch: "${branch}"`);
    };
    for (const file of Object.keys({ ...files, ...edited })) {
      const isClaimed = open && isInherited(file);
      const message = `Seed ${file} [skip ci]\n\n${markTrailer(this.plan.inputs.mark)}`;
      const place = { repository, branch, file };
      const resource = {
        attributes: { ...place, commit_message: message, overwrite_on_create: isClaimed },
        late: () => ({ content: edited[file] ?? files[file]?.() }),
      };
      const block = `${module}.github_repository_file.this`;
      this.#own(block, file, resource, { mayCreate: open, isClaimed });
    }
  }

  #startingPoint(name: string, copies: string, previous: string) {
    const { controlPlane, gitops } = this.repositories;
    const head = this.#commit(controlPlane, name) ?? this.#commit(controlPlane, copies);
    if (!head) return undefined;
    const seed = this.#text(controlPlane, SEED_BRANCH, PIN_FILE);
    const [pin] = [
      this.plan.inputs.passed?.[previous],
      this.#text(gitops, `kalypso/passed/${previous}`, TRACKING),
      seed ?? this.#text(gitops, previous, TRACKING),
    ].flatMap((text) => COMMIT.exec(text ?? '')?.[0] ?? []);
    const copied = head.tree[PIN_FILE] ?? '';
    const text = pin ? copied.replace(COMMIT, pin) : copied;
    return { commit: head.sha, edited: text === copied ? '' : PIN_FILE, text };
  }

  #folder(folder: string, values: () => object = Object): Files {
    const paths = remembered(folders, folder, () => Object.keys(readFolder(folder)));
    return Object.fromEntries(
      paths.map((path) => [path, () => this.#render(`${folder}/${path}`, values())]),
    );
  }

  #render(file: string, values: object): string {
    const { controlPlane, gitops } = this.repositories;
    const all = {
      controlPlane: `${OWNER}/${controlPlane}`,
      gitops: `${OWNER}/${gitops}`,
      ...values,
    };
    return remembered(texts, JSON.stringify([file, all]), () => renderFile(file, all));
  }

  #find(type: string, attributes: Attributes): Item | undefined {
    return this.plan.providers[type]?.find(attributes);
  }

  #hasVariable(repository: string, name: string): boolean {
    const variable = { repository, variable_name: name.toUpperCase() };
    return this.#find('github_actions_variable', variable) !== undefined;
  }

  #commit(repository: string, branch: string) {
    const { github } = this.plan;
    return github.resolve(github.repository(repository), branch);
  }

  #text(repository: string, branch: string, file: string): string | undefined {
    return this.#commit(repository, branch)?.tree[file];
  }
}
