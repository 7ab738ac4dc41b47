import { isRepositoryAddress } from '../../constructs/github/repository-address.js';
import { KalypsoError } from '../base/errors.js';
import type { Prompts } from '../base/io.js';
import { amend, type Config, type LoadedConfig, type SettingPath, type Settings } from './load.js';
import { valueAt } from './resolve.js';

/** What the services can tell the wizard. If one cannot be reached, no choices are listed and any answer passes. */
export interface Advisor {
  contexts(): string[];
  organizations(): Promise<string[] | undefined>;
  /** Why the setting that was just answered will not work, if that is known. */
  objectionTo(path: SettingPath, config: Config): Promise<string | undefined>;
}

/** Asks for every choice that is not yet given. */
export async function runWizard(
  start: LoadedConfig,
  prompts: Prompts,
  advisor: Advisor,
): Promise<LoadedConfig> {
  const wizard = new Wizard(start, prompts, advisor);
  await wizard.cluster();
  await wizard.repositories();
  await wizard.state();
  return wizard.loaded;
}

/** Names that are only a default when the thing is new, and must be typed when it is brought. */
const NO_DEFAULT = Symbol('no default');

/** No organization can have these names. */
const OWN_ACCOUNT = '(own)';
const ANOTHER = '(another)';

const BACKEND_QUESTIONS = {
  azurerm: {
    resource_group_name: "The storage account's resource group",
    storage_account_name: 'Storage account',
    container_name: 'Container',
  },
  s3: { bucket: 'Bucket', region: 'Region' },
  gcs: { bucket: 'Bucket' },
};

class Wizard {
  constructor(
    public loaded: LoadedConfig,
    private readonly prompts: Prompts,
    private readonly advisor: Advisor,
  ) {}

  async cluster(): Promise<void> {
    if (this.#has('cluster.kubeContext')) return;
    const decided = this.#has('cluster.create') || this.#has('cluster.name');
    const kind = decided
      ? this.loaded.config.cluster.create
        ? 'new'
        : 'aks'
      : await this.prompts.choose('Which cluster runs the scheduler?', [
          { value: 'new', label: 'A new AKS cluster' },
          { value: 'aks', label: 'An AKS cluster that I have' },
          { value: 'context', label: 'Any cluster in my kubeconfig', hint: 'needs no Azure' },
        ]);
    if (kind === 'context') return this.#context();
    if (!decided) this.#set({ 'cluster.create': kind === 'new' });
    const fallback = kind === 'new' ? undefined : NO_DEFAULT;
    // Azure knows a cluster only by both names, so both are asked again if it objects.
    await this.#untilSound('cluster.name', async () => {
      await this.#type('cluster.name', 'Cluster name', fallback);
      await this.#type('cluster.resourceGroup', 'Resource group', fallback);
    });
    if (kind === 'aks') return;
    await this.#ask('cluster.location', 'Azure region');
    if (!this.#has('cluster.autoscale')) await this.#ask('cluster.nodeCount', 'Number of nodes');
    await this.#ask('cluster.nodeSize', 'Node size');
  }

  async repositories(): Promise<void> {
    const named = this.#has('repositories.controlPlane') && this.#has('repositories.gitops');
    if (!this.#has('repositories.create') && !named) {
      const kind = await this.prompts.choose('Which GitHub repositories?', [
        { value: 'new', label: 'New private ones', hint: 'paste a URL later to bring just one' },
        { value: 'brought', label: 'Ones that I have' },
      ]);
      this.#set({ 'repositories.create': kind === 'new' });
    }
    const { create } = this.loaded.config.repositories;
    const [suffix, fallback] = create ? ['', undefined] : [' (URL or owner/name)', NO_DEFAULT];
    await this.#ask('repositories.controlPlane', `Control-plane repository${suffix}`, fallback);
    await this.#ask('repositories.gitops', `GitOps repository${suffix}`, fallback);

    const { controlPlane, gitops } = this.loaded.config.repositories;
    if (![controlPlane, gitops].every(isRepositoryAddress) && !this.#has('github.user')) {
      await this.#owner();
    }
    // A brought control plane says by itself which environments it has.
    if (create && !isRepositoryAddress(controlPlane)) {
      const names = this.loaded.config.environments.map(({ name }) => name).join(', ');
      await this.#ask('environments', 'Environments, in promotion order', names);
    }
  }

  async state(): Promise<void> {
    if (this.#has('state.backend')) return;
    const backend = await this.prompts.choose("Where should Terraform's state live?", [
      { value: 'local', label: 'In this folder', hint: 'can be moved later' },
      { value: 'azurerm', label: 'In an Azure storage account', hint: 'for a team' },
      { value: 's3', label: 'In an S3 bucket' },
      { value: 'gcs', label: 'In a Google Cloud Storage bucket' },
    ]);
    if (backend === 'local') return;
    const config: Record<string, string> = {};
    for (const [key, message] of Object.entries(BACKEND_QUESTIONS[backend]))
      config[key] = await this.prompts.text({ message });
    this.#set({ 'state.backend': backend, 'state.config': config });
  }

  #context(): Promise<void> {
    const path = 'cluster.kubeContext';
    const choices = this.advisor.contexts().map((value) => ({ value, label: value }));
    if (choices.length === 0) return this.#ask(path, 'Context name', NO_DEFAULT);
    return this.#untilSound(path, async () =>
      this.#set({ [path]: await this.prompts.choose('Which context?', choices) }),
    );
  }

  async #owner(): Promise<void> {
    if (this.#has('github.org')) return;
    const organizations = await this.advisor.organizations();
    const owner = organizations?.length
      ? await this.prompts.choose('Who owns the repositories?', [
          { value: OWN_ACCOUNT, label: 'My own account' },
          ...organizations.map((value) => ({ value, label: value })),
          { value: ANOTHER, label: 'Another organization' },
        ])
      : ANOTHER;
    if (owner === ANOTHER)
      await this.#ask('github.org', 'GitHub organization (leave empty for your own account)', '');
    else if (owner !== OWN_ACCOUNT) this.#set({ 'github.org': owner });
  }

  #has(path: SettingPath): boolean {
    return path in this.loaded.given;
  }

  #set(settings: Settings): void {
    this.loaded = amend(this.loaded, settings);
  }

  #ask(path: SettingPath, message: string, fallback?: string | symbol): Promise<void> {
    return this.#untilSound(path, () => this.#type(path, message, fallback));
  }

  /** Repeats a question until the services have nothing against its answer, or the user insists. */
  async #untilSound(path: SettingPath, ask: () => Promise<void>): Promise<void> {
    const before = this.loaded;
    await ask();
    const objection =
      this.loaded !== before && (await this.advisor.objectionTo(path, this.loaded.config));
    if (!objection || (await this.prompts.confirm(`${objection} Keep this answer?`, false))) return;
    this.loaded = before;
    await this.#untilSound(path, ask);
  }

  async #type(path: SettingPath, message: string, fallback?: string | symbol): Promise<void> {
    if (this.#has(path)) return;
    const answer = await this.prompts.text({
      message,
      fallback:
        typeof fallback === 'symbol'
          ? undefined
          : (fallback ?? String(valueAt(this.loaded.config, path))),
      problem: (text) => this.#problem(path, text),
    });
    this.#set({ [path]: answer });
  }

  /** Judges an answer together with the earlier ones, so that none is refused afterwards. */
  #problem(path: SettingPath, text: string): string | undefined {
    try {
      amend(this.loaded, { [path]: text });
      return undefined;
    } catch (error) {
      if (!(error instanceof KalypsoError)) throw error;
      return error.problems[0]?.message.replace(/^[\w.[\]]+: /, '');
    }
  }
}
