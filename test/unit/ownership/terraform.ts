/** Terraform's command line, as far as the runner uses it. Local state is in real files. */
import * as fs from 'node:fs';
import path from 'node:path';
import type { RunInputs } from '../../../constructs/terraform/run-inputs.js';
import type { Io } from '../../../lib/base/io.js';
import { statusOf } from '../../../lib/services/http.js';
import { TerraformFailure } from '../../../lib/services/terraform/diagnostics.js';
import type { TerraformEvent } from '../../../lib/services/terraform/events.js';
import { State, type StateFile } from '../../../lib/services/terraform/state.js';
import { uninstall } from './helm.js';
import { Plan } from './plan.js';
import { providers } from './providers.js';
import { blocksOf, type StackCall } from './stacks.js';
import { stateFile } from './state-file.js';
import { found, type Wire } from './wire.js';
import type { World } from './world.js';

/** What stands in `main.tf.json`. A stack that only uninstalls a release has just its provider. */
interface Configuration {
  readonly call?: StackCall;
  readonly inputs?: RunInputs;
  readonly provider: { readonly helm: readonly [{ readonly cluster: any }] };
}

export interface TerraformCall {
  readonly io: Io;
  readonly folder: string;
  readonly args: readonly string[];
  readonly env: NodeJS.ProcessEnv;
  readonly onEvent?: (event: TerraformEvent) => void;
  readonly input?: string;
}

/** In place of the synthesized stack, which takes CDKTF too long to make for every plan. */
export function configurationOf(call: StackCall, inputs?: RunInputs): object {
  return {
    terraform: { required_providers: {}, backend: call.props.state },
    provider: { helm: [{ alias: 'scheduler', cluster: call.props.cluster }] },
    call,
    inputs,
  };
}

/** Serves one run of a command. */
export class MemoryTerraform {
  readonly #plans = new Map<string, Plan>();
  readonly #importedReleases = new Map<string, string>();
  /** One for each apply that is under way. */
  readonly #savers = new Set<() => void>();

  constructor(
    private readonly world: World,
    private readonly wire: Wire,
    private readonly beforeApply?: () => void,
  ) {}

  /** Stores what the applies have done so far. Terraform does that after each resource. */
  saveStates(): void {
    for (const save of this.#savers) save();
  }

  async run(call: TerraformCall): Promise<string> {
    const { folder, args } = call;
    const { wire } = this;
    const command = args[0] === 'state' ? `state ${args[1]}` : args[0];
    const last = args.at(-1) ?? '';
    const saved = () => found(this.#plans.get(last));
    wire.read(`terraform ${command}`, () => undefined);
    switch (command) {
      case 'init':
        fs.mkdirSync(path.join(folder, '.terraform/providers'), { recursive: true });
        return '';
      case 'state pull':
        return JSON.stringify(this.#backend(folder).read());
      case 'state push':
        wire.write('push state', () => this.#push(folder, JSON.parse(call.input ?? '')));
        return '';
      // The runner uses this to wait for a lock, and the world has none.
      case 'state rm':
        return '';
      case 'plan':
        this.#plan(call);
        return '';
      case 'show': {
        const changes = saved().changes.map(({ address, ...change }) => ({ address, change }));
        return JSON.stringify({ resource_changes: changes });
      }
      case 'import':
        this.#importedReleases.set(folder, last);
        return '';
      case 'apply':
        if (this.#importedReleases.has(folder)) this.#uninstall(folder);
        else await this.#apply(saved(), call);
        return '';
      default:
        throw new Error(`The model of Terraform has no command ${command}.`);
    }
  }

  #plan({ folder, args, env, onEvent }: TerraformCall): void {
    const { world } = this;
    const { call, inputs } = configurationIn(folder);
    const flag = (name: string): string[] =>
      args.filter((one) => one.startsWith(`${name}=`)).map((one) => one.slice(name.length + 1));
    const cluster = () => world.cluster(found(call).props.cluster);
    const shared = {
      state: new State(this.#backend(folder).read()),
      providers: providers(world.github, world.azure, cluster),
    };
    const blocks = blocksOf(found(call), {
      ...{ ...shared, cluster, env, github: world.github },
      inputs: found(inputs),
      replaced: flag('-replace'),
    });
    const { imports } = found(inputs);
    const plan = new Plan(shared.providers, {
      ...shared,
      blocks,
      imports,
      targets: flag('-target'),
    });
    this.#plans.set(found(flag('-out')[0]), plan);
    for (const { address: addr, action } of plan.changes)
      onEvent?.({ type: 'planned_change', '@message': '', change: { resource: { addr }, action } });
  }

  async #apply(plan: Plan, { io, folder, onEvent }: TerraformCall): Promise<void> {
    const { wire } = this;
    const backend = this.#backend(folder);
    const save = (): void =>
      backend.write(stateFile(plan.instances, (backend.read().serial ?? 0) + 1));
    this.beforeApply?.();
    this.#savers.add(save);
    try {
      for (const change of plan.changes) {
        const { address, action } = change;
        const hook = { resource: { addr: address }, action };
        wire.read('apply', () => onEvent?.({ type: 'apply_start', '@message': '', hook }));
        try {
          plan.make(change, wire);
        } catch (error) {
          if (statusOf(error) === undefined) throw error;
          const summary = `${action}: ${statusOf(error)} ${(error as Error).message}`;
          const diagnostic = { severity: 'error', summary, address } as const;
          onEvent?.({ type: 'diagnostic', '@message': '', diagnostic });
          throw new TerraformFailure([diagnostic], io.commands);
        }
        onEvent?.({ type: 'apply_complete', '@message': '', hook });
        // The runner makes namespaces in a new cluster while Terraform goes on.
        if (address.startsWith('azurerm_kubernetes')) await new Promise(setImmediate);
      }
    } finally {
      this.#savers.delete(save);
      if (!wire.isDead) save();
    }
  }

  #uninstall(folder: string): void {
    const [namespace = '', name = ''] = found(this.#importedReleases.get(folder)).split('/');
    const cluster = found(this.world.cluster(configurationIn(folder).provider.helm[0].cluster));
    this.wire.write(`uninstall ${name}`, () => uninstall(cluster, { name, namespace }));
  }

  #push(folder: string, file: StateFile): void {
    const backend = this.#backend(folder);
    if ((file.serial ?? 0) <= (backend.read().serial ?? 0))
      throw new Error('cannot import state with a lower serial');
    backend.write(file);
  }

  #backend(folder: string): { read(): StateFile; write(file: StateFile): void } {
    const { backend = 'local', config = {} } = configurationIn(folder).call?.props.state ?? {};
    if (backend !== 'local') {
      const [states, key] = [this.world.remoteStates, JSON.stringify(config)];
      return {
        read: () => JSON.parse(states.get(key) ?? '{}'),
        write: (file) => void states.set(key, JSON.stringify(file)),
      };
    }
    const local = path.resolve(folder, String(config.path ?? 'terraform.tfstate'));
    return {
      read: () => JSON.parse((fs.existsSync(local) && fs.readFileSync(local, 'utf8')) || '{}'),
      write: (file) => fs.writeFileSync(local, JSON.stringify(file)),
    };
  }
}

function configurationIn(folder: string): Configuration {
  return JSON.parse(fs.readFileSync(path.join(folder, 'main.tf.json'), 'utf8'));
}
