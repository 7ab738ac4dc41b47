/** A small `KalypsoStack` at the real addresses, with its probes and ownership records. */
import * as layout from '../../../constructs/layout.js';
import * as marks from '../../../constructs/marks.js';
import { renderFile } from '../../../constructs/templates.js';
import type { RunInputs } from '../../../constructs/terraform/run-inputs.js';
import * as addresses from '../../../constructs/terraform/state-addresses.js';
import type { Config } from '../../../lib/config/load.js';
import { repositoryOf } from '../../../lib/config/stack-props.js';
import type { Attributes, State } from '../../../lib/services/terraform/state.js';
import { OWNER } from './github.js';
import type { Cluster } from './kubernetes.js';
import type { Item } from './ledger.js';
import type { Provider } from './providers.js';

const { ADDRESS } = addresses;
const PREFIX = { controlPlane: 'control_plane', gitops: 'gitops' };

/** A record's value may be known only once the blocks before it are applied. */
export type Block =
  | { readonly address: string; readonly attributes: Attributes }
  | { readonly address: string; readonly record: () => Attributes };

export class Blocks {
  /** In an order that satisfies the stack's dependencies. */
  readonly all: Block[] = [];

  constructor(
    private readonly config: Config,
    private readonly state: State,
    private readonly inputs: RunInputs,
    private readonly providers: Record<string, Provider>,
    cluster: () => Cluster | undefined,
  ) {
    this.#frozen(ADDRESS.mark, { mark: inputs.mark });
    this.#cluster(cluster);
    for (const role of addresses.ROLES) this.#repository(role);
    let previous: { name: string; isOurs: boolean } | undefined;
    for (const { name, brought } of config.environments)
      previous = { name, isOurs: !brought && this.#environment(name, previous) };
    this.#release('flux', layout.FLUX_RELEASE, layout.FLUX_NAMESPACE);
    this.#release('scheduler', layout.SCHEDULER_RELEASE, config.scheduler.namespace);
  }

  #find(typeOrBlock: string, attributes: Attributes): Item | undefined {
    const type = addresses.splitAddress(typeOrBlock)?.type ?? typeOrBlock;
    return this.providers[type]?.find(attributes);
  }

  #name(role: addresses.Role): string {
    return repositoryOf(this.config, role).name;
  }

  /** Keeps its first value, unless the runner has it replaced as stale. */
  #frozen(address: string, value: Attributes): Attributes {
    const { state } = this;
    const kept = (!state.staleRecords.includes(address) && state.record(address)) || value;
    this.all.push({ address, record: () => kept });
    return kept;
  }

  /** As the module `ownership`. Returns whether the resource is in the configuration. */
  #own(block: string, key: string, attributes: Attributes, isOpen = true, isFree = false): boolean {
    const address = addresses.instanceAddress(block, key);
    const exists = this.#find(block, attributes) !== undefined;
    if (!isOpen && !exists) return false;
    const isImported = this.inputs.imports.some((one) => one.address === address);
    const first = { ours: isImported || !exists || isFree };
    if (!this.#frozen(addresses.recordAddress(address), first).ours) return false;
    this.all.push({ address, attributes });
    return true;
  }

  #variable(block: string, repository: string, name: string, value: string): void {
    const attributes = { repository, variable_name: name, value };
    this.#own(`module.${block}.github_actions_variable.this`, name, attributes);
  }

  #seeding(repository: string, subject: string) {
    const marker = layout.seedingMarker(subject).toUpperCase();
    const isOpen = !this.#find('github_actions_variable', { repository, variable_name: marker });
    return {
      isOpen,
      branch: (block: string, branch: string, from: string, commit?: string): boolean => {
        const source = this.#find('github_branch', { repository, branch })
          ? { source_branch: 'kalypso/refusing-to-adopt-a-branch-that-someone-else-made' }
          : { source_branch: from, source_sha: commit };
        const attributes = { repository, branch, ...source };
        return this.#own(`module.${block}.github_branch.this`, branch, attributes, isOpen);
      },
      /** `isInherited` says whether a text that is there already may be replaced. */
      file: (
        block: string,
        [branch, file, content]: [string, string, string],
        isInherited?: (text: string) => boolean,
      ): void => {
        const place = { repository, branch, file };
        const text = this.#find('github_repository_file', place)?.data.head.tree[file];
        const replaces = Boolean(isInherited && (!isOpen || !text || isInherited(text)));
        const message = `Seed ${file} [skip ci]\n\n${marks.markTrailer(this.inputs.mark)}`;
        const commit = { content, commit_message: message, overwrite_on_create: replaces };
        const attributes = { ...place, ...commit };
        this.#own(
          `module.${block}.github_repository_file.this`,
          file,
          attributes,
          isOpen,
          isOpen && replaces,
        );
      },
      finish: (block: string): void =>
        this.#variable(block, repository, marker, layout.SEEDING_MARKER_VALUE),
    };
  }

  #cluster(cluster: () => Cluster | undefined): void {
    const { name, resourceGroup, create, createResourceGroup, kubeContext } = this.config.cluster;
    const { mark } = this.inputs;
    const tags = { [layout.INSTALLATION_TAG]: this.config.name, [marks.MARK_TAG]: mark };
    if (create && createResourceGroup !== false)
      this.all.push({ address: ADDRESS.group, attributes: { name: resourceGroup, tags } });
    const attributes = { name, resource_group_name: resourceGroup, tags };
    if (create) this.all.push({ address: ADDRESS.cluster, attributes });
    const record = (): Attributes => ({
      ...(!kubeContext && { name: `${resourceGroup}/${name}` }),
      ...(!create && { uid: cluster()?.find('Namespace', 'kube-system')?.data.metadata.uid }),
    });
    this.all.push({ address: ADDRESS.clusterIdentity, record });
  }

  #repository(role: addresses.Role): void {
    const { name: repository, create, seed } = repositoryOf(this.config, role);
    const attributes = { name: repository, homepage_url: marks.markedHomepage(this.inputs.mark) };
    if (create) this.all.push({ address: ADDRESS[role], attributes });
    const address = addresses.repositoryRecord(role, 'id');
    const record = (): Attributes =>
      this.state.record(address) ?? { id: this.#find('github_repository', attributes)?.id };
    this.all.push({ address, record });
    const fullName = `${OWNER}/${repository}`;
    this.#frozen(addresses.repositoryRecord(role, 'address'), { repository: fullName });
    if (role === 'gitops') {
      const label = { repository, name: 'promoted', ...layout.PROMOTED_LABEL_STYLE };
      this.#own('module.gitops_contents.github_issue_label.promoted', label.name, label);
      const secret = { repository, secret_name: layout.PROMOTION_SECRET };
      this.#own('module.gitops_contents.github_actions_secret.token', secret.secret_name, secret);
    }
    if (!seed) return;
    const seeding = this.#seeding(repository, layout.MAIN_BRANCH);
    seeding.branch(
      `${PREFIX[role]}_contents.module.seed_branch`,
      layout.SEED_BRANCH,
      layout.MAIN_BRANCH,
    );
    const isInitial = (text: string): boolean => text === `# ${repository}`;
    seeding.file(
      `${PREFIX[role]}_contents.module.main`,
      ['main', 'README.md', 'Starter'],
      isInitial,
    );
    seeding.finish(`${PREFIX[role]}_contents.module.marker`);
  }

  #isNew(name: string, role: addresses.Role, exists: Item | undefined): boolean {
    const address = addresses.environmentRecord(name, role);
    const ours = this.inputs.begunEnvironments.includes(address) || !exists;
    return this.#frozen(address, { ours }).ours === true;
  }

  #environment(name: string, previous?: { name: string; isOurs: boolean }): boolean {
    const [repository, gitops] = [this.#name('controlPlane'), this.#name('gitops')];
    const block = `environment_${name}`;
    const there = this.#find('github_branch', { repository: gitops, branch: name });
    if (this.#isNew(name, 'gitops', there)) {
      const seeding = this.#seeding(gitops, name);
      const base = this.config.repositories.gitopsBaseCommit;
      if (seeding.branch(`${block}.module.gitops_branch`, name, layout.SEED_BRANCH, base))
        seeding.file(`${block}.module.gitops_files`, [
          name,
          '.github/workflows/check-promote.yaml',
          name,
        ]);
      seeding.finish(`${block}.module.gitops_marker`);
    }

    const file = layout.declarationPath(name);
    const declared = this.#find('github_repository_file', { repository, branch: 'main', file });
    const isOurs = this.#isNew(name, 'controlPlane', declared);
    const seeding = this.#seeding(repository, name);
    const values = { controlPlane: `${OWNER}/${repository}`, gitops: `${OWNER}/${gitops}` };
    const render = (path: string): string =>
      renderFile(`control-plane/${path}`, { ...values, environment: name });
    const own = `${block}.module.control_plane`;
    if (isOurs && this.config.github.environments) {
      const settings = { repository, environment: name };
      this.#own(
        `module.${block}.github_repository_environment.settings`,
        name,
        settings,
        seeding.isOpen,
      );
    }
    if (isOurs && seeding.branch(`${own}_branch`, name, this.#sourceOf(name))) {
      const text = render('environment/gitops-repo.yaml');
      const isInherited = (found: string): boolean => !found.includes(`branch: "${name}"`);
      seeding.file(`${own}_files`, [name, 'gitops-repo.yaml', text], isInherited);
    }
    if (isOurs || previous?.isOurs) this.#link(repository, previous?.name, name);
    if (!isOurs) return false;
    seeding.file(`${block}.module.declaration`, ['main', file, render('declaration.yaml')]);
    seeding.finish(`${own}_marker`);
    return true;
  }

  /** The nearest earlier environment that is brought or has its branch already, else the seed. */
  #sourceOf(name: string): string {
    const { environments } = this.config;
    const repository = this.#name('controlPlane');
    const earlier = environments.slice(
      0,
      environments.findIndex((one) => one.name === name),
    );
    const source = earlier.findLast(
      (one) => one.brought || this.#find('github_branch', { repository, branch: one.name }),
    );
    return source?.name ?? layout.SEED_BRANCH;
  }

  #link(repository: string, from: string | undefined, value: string): void {
    const { FIRST_ENVIRONMENT: first, NEXT_ENVIRONMENT: next } = layout;
    if (!from) return this.#variable('control_plane_first_environment', repository, first, value);
    const holder = { repository, environment: from };
    const settings = `module.environment_${from}.github_repository_environment.settings`;
    const hasHolder =
      this.#find(settings, holder) ?? this.all.some(({ address }) => address.startsWith(settings));
    if (!this.config.github.environments || !hasHolder) {
      const name = `${next}_${from.toUpperCase()}`;
      return this.#variable(
        `environment_${from}.module.next.module.fallback`,
        repository,
        name,
        value,
      );
    }
    const block = `module.environment_${from}.module.next.github_actions_environment_variable.this`;
    this.#own(block, next, { ...holder, variable_name: next, value });
  }

  #release(key: 'flux' | 'scheduler', name: string, namespace: string): void {
    const { install = true, createNamespace = install } = this.config[key];
    const { mark, inState } = this.inputs;
    const labels = { [marks.MARK_LABEL]: marks.namespaceMark(mark, namespace) };
    const metadata = [{ name: namespace, labels }];
    if (createNamespace)
      this.all.push({ address: ADDRESS[`${key}Namespace`], attributes: { metadata } });
    const address = ADDRESS[key];
    const first = { [marks.MARK_HELM_VALUE]: inState.includes(address) ? '' : mark };
    const values = {
      ...this.#frozen(addresses.recordAddress(address), first),
      controlPlaneURL: `https://github.com/${OWNER}/${this.#name('controlPlane')}`,
    };
    if (install) this.all.push({ address, attributes: { name, namespace, values } });
  }
}
