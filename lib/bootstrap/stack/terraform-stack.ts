import { copyFileSync, existsSync, statSync } from 'node:fs';
import path from 'node:path';
import type { KalypsoStackProps, StateOptions } from '../../../constructs/index.js';
import type { RunInputs } from '../../../constructs/terraform/run-inputs.js';
import { reachInstalled } from '../../services/kubernetes/reach-cluster.js';
import { kubeconfigPaths } from '../../config/kubeconfig.js';
import { localStackProps } from '../../config/stack-props.js';
import { withAccess } from '../../config/state-location.js';
import { prepareWorkingFiles } from '../../config/working-files.js';
import { KalypsoError } from '../../base/errors.js';
import { step } from '../../base/io.js';
import type { NamespacedResource } from '../resources/managed-resource.js';
import { type GitHubToken, knownTokens } from '../../services/credentials/tokens.js';
import { helmEnvironment } from '../../services/terraform/environment.js';
import { GitHubWatch } from '../../services/terraform/github-watch.js';
import type { Terraform } from '../../services/terraform/process.js';
import { State } from '../../services/terraform/state.js';
import {
  readLocalState,
  type SavedPlan,
  type StackJson,
  Workspace,
} from '../../services/terraform/workspace.js';
import type { Installation } from './installation.js';
import type { PlanRequest, Stack } from './stack.js';

/** The stack, synthesized into its working folder and run by Terraform or OpenTofu. */
export class TerraformStack implements Stack {
  backend: StateOptions;

  constructor(
    private readonly installation: Installation,
    private readonly terraform: Terraform | undefined,
  ) {
    this.backend = installation.target.state(installation.loaded);
  }

  async state(): Promise<State> {
    const file = this.#localFile;
    const state = file ? readLocalState(file) : await (await this.#initialized()).pullState();
    for (const token of Object.values<GitHubToken | undefined>(knownTokens({}, state)))
      this.installation.io.secrets.conceal(token?.value);
    return state;
  }

  async idleState(): Promise<State> {
    const file = this.#localFile;
    const lock = file && path.join(path.dirname(file), `.${path.basename(file)}.lock.info`);
    if (!lock || existsSync(lock)) await (await this.#initialized()).awaitLock();
    if (file) this.#restoreIfEmptied(file);
    return this.state();
  }

  async pushState(state: State): Promise<void> {
    await (await this.#initialized()).pushState(state);
  }

  async moveTo(backend: StateOptions): Promise<void> {
    const workspace = await this.#initialized();
    this.backend = backend;
    await workspace.migrateTo(this.#unchecked());
  }

  async unlock(id: string): Promise<void> {
    await (await this.#initialized()).run(['force-unlock', '-force', '-no-color', '--', id]);
  }

  async plan({ state, isPreview, inputs, only }: PlanRequest): Promise<SavedPlan> {
    const { io, services } = this.installation;
    const guarded = this.#synthesize();
    const watch = new GitHubWatch(io, services.github);
    io.onClose(() => watch.stop());
    await this.#initialized(guarded);
    const workspace = this.#workspace(watch);
    // The runner judges each deletion itself, and can say more than `prevent_destroy` does.
    const stack = this.#synthesize(
      { allowDestroy: true, ...(isPreview && { state: { backend: 'local' } }) },
      inputs,
    );
    const hasForeign = !isPreview && state.foreign.length > 0;
    // Without targets, Terraform would delete the resources that others keep in this state.
    const targets =
      only ??
      (hasForeign ? [...blocksOf(stack), ...state.addresses.map(({ block }) => block)] : []);
    const flags = [
      ...[...new Set(targets)].map((block) => `-target=${block}`),
      ...(only ? [] : state.staleRecords.map((address) => `-replace=${address}`)),
    ];
    return step(io, 'plan', 'Plan', async () => {
      if (isPreview)
        return workspace.scratch(stack, state.without(state.foreign), (scratch) =>
          scratch.plan(flags),
        );
      try {
        // Others' resources may need providers that ours do not, so `init` runs again for them.
        await workspace.load(stack, ...(hasForeign ? ['-upgrade=false'] : []));
        return await workspace.plan(flags);
      } finally {
        // Whoever runs Terraform in that folder must find the guards in place.
        workspace.write(guarded);
      }
    });
  }

  async uninstall({ name, location: { cluster, namespace } }: NamespacedResource): Promise<void> {
    const { services, invocation } = this.installation;
    const access = (await reachInstalled(services, cluster))?.access;
    if (!access) return;
    const { kubeContext, ...aks } = access;
    const stack = this.#unchecked({
      cluster: kubeContext
        ? { kubeContext, kubeconfigPaths: kubeconfigPaths(invocation.env) }
        : { ...aks, auth: aks.auth === 'entra' ? 'entra' : 'local', create: false },
    });
    const home = await this.#initialized(stack);
    const providers = helmProviderOf(stack);
    const [{ alias }] = stack.provider?.helm as [{ alias: string }];
    const resource = { helm_release: { this: { provider: `helm.${alias}`, name, chart: name } } };
    // `destroy -target` in the real state would take the release's dependents too.
    await home.scratch({ ...providers, resource }, new State(), async (scratch) => {
      await scratch.run([
        'import',
        '-input=false',
        '-no-color',
        'helm_release.this',
        `${namespace}/${name}`,
      ]);
      scratch.write(providers);
      await scratch.run(
        ['apply', '-json', '-input=false', '-auto-approve', '-refresh=false'],
        () => undefined,
      );
    });
  }

  /** Terraform empties a local state before each write, so a kill can leave only its backup. */
  #restoreIfEmptied(file: string): void {
    const { journal, io } = this.installation;
    const backup = `${file}.backup`;
    const wasKilled = journal.record !== undefined && journal.record.stateRevision === undefined;
    if (!wasKilled || !existsSync(backup) || statSync(file, { throwIfNoEntry: false })?.size !== 0)
      return;
    copyFileSync(backup, file);
    io.tell({
      type: 'info',
      message: `A killed run left ${file} empty. It is restored from its backup.`,
      essential: true,
    });
  }

  get #localFile(): string | undefined {
    return this.backend.backend === 'local' ? String(this.backend.config?.path) : undefined;
  }

  #workspace(watch?: GitHubWatch): Workspace {
    const { terraform, installation } = this;
    const { target, io } = installation;
    if (!terraform) throw new KalypsoError(installation.missingPrerequisites);
    prepareWorkingFiles(target.files);
    const tokens = Object.entries(installation.tokens).map(
      ([purpose, token]) => [`TF_VAR_${purpose}_token`, token] as const,
    );
    const env = {
      ...terraform.env,
      ...helmEnvironment(target.files.stack),
      ...Object.fromEntries(tokens),
    };
    return new Workspace({ ...terraform, io, env, watch }, target.files.stack);
  }

  #synthesize(overrides: Partial<KalypsoStackProps> = {}, inputs?: RunInputs): StackJson {
    const { loaded, config, invocation, target, cluster } = this.installation;
    // The kubernetes backend keeps every stack's state in the control plane's cluster.
    const state = withAccess(this.backend, config.cluster, invocation.env);
    const props = {
      ...localStackProps(loaded, invocation.env, false, cluster),
      state,
      ...overrides,
    };
    return target.synthesize(config, props, inputs);
  }

  /** The stack for use before the preflight, which has yet to settle whether it has GitHub environments. */
  #unchecked(overrides: Partial<KalypsoStackProps> = {}): StackJson {
    return this.#synthesize({ githubEnvironments: undefined, ...overrides });
  }

  /** The workspace, with its providers and backend ready. */
  async #initialized(stack = this.#unchecked()): Promise<Workspace> {
    const workspace = this.#workspace();
    if (!workspace.isInitializedFor(stack))
      await step(this.installation.io, 'init', 'Providers and backend', () =>
        workspace.load(stack),
      );
    return workspace;
  }
}

function blocksOf({ resource = {}, module = {}, moved = [] }: StackJson): string[] {
  return [
    ...Object.entries({ ...resource, module }).flatMap(([type, blocks]) =>
      Object.keys(blocks).map((name) => `${type}.${name}`),
    ),
    ...moved.map(({ from }) => from),
  ];
}

/** Only the Helm provider of a stack, with the AKS data source that it signs in with. */
function helmProviderOf({ terraform, provider, data }: StackJson): StackJson {
  const only = (block: object | undefined, pattern: RegExp): Record<string, unknown> =>
    Object.fromEntries(Object.entries(block ?? {}).filter(([name]) => pattern.test(name)));
  const cluster = only(data, /^azurerm_/);
  return {
    terraform: { required_providers: only(terraform.required_providers, /helm|azurerm/) },
    provider: only(provider, /helm|azurerm/),
    data: Object.keys(cluster).length > 0 ? cluster : undefined,
  };
}
