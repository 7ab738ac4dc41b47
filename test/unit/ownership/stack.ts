import { isDeepStrictEqual } from 'node:util';
import { parseAddress } from '../../../constructs/terraform/state-addresses.js';
import type { Installation } from '../../../lib/bootstrap/stack/installation.js';
import type { PlanRequest, Stack } from '../../../lib/bootstrap/stack/stack.js';
import { statusOf } from '../../../lib/services/http.js';
import type { NamespacedResource } from '../../../lib/bootstrap/resources/managed-resource.js';
import { TerraformFailure } from '../../../lib/services/terraform/diagnostics.js';
import type { TerraformEvent } from '../../../lib/services/terraform/events.js';
import type { ResourceChange } from '../../../lib/services/terraform/shown-plan.js';
import { type Attributes, State } from '../../../lib/services/terraform/state.js';
import type { SavedPlan } from '../../../lib/services/terraform/workspace.js';
import { Blocks } from './blocks.js';
import { uninstall } from './helm.js';
import type { Cluster } from './kubernetes.js';
import { type Provider, providers } from './providers.js';
import { recordOf, stateFile } from './state-file.js';
import { fail, found, type Wire } from './wire.js';
import type { World } from './world.js';

type Planned = ResourceChange & { readonly record?: () => Attributes };
type Instances = Map<string, Attributes>;

/** Plays Terraform: it refreshes, plans, and applies one resource at a time until one fails. */
export class MemoryStack implements Stack {
  backend = { backend: 'local' };
  readonly #providers: Record<string, Provider>;
  readonly #cluster = (): Cluster | undefined => this.world.cluster(this.home.config.cluster);

  constructor(
    private readonly home: Installation,
    private readonly world: World,
    private readonly wire: Wire,
    private readonly beforeApply?: () => void,
  ) {
    this.#providers = providers(world.github, world.azure, this.#cluster);
  }

  state = async (): Promise<State> => this.wire.read('state', () => this.world.state);
  idleState = this.state;
  stateOf = async (): Promise<State> => new State();
  moveTo = (): never => fail(501, 'The model has one backend.');
  unlock = (): never => fail(501, 'The model has no lock.');

  async pushState({ file }: State): Promise<void> {
    this.wire.write('push state', () => {
      const serial = this.world.state.file.serial ?? 0;
      if ((file.serial ?? 0) < serial) throw new Error('cannot import state with a lower serial');
      this.world.state = new State({ ...file, serial: serial + 1 });
    });
  }

  async uninstall({ name, location: { cluster, namespace } }: NamespacedResource): Promise<void> {
    const host = found(this.world.cluster(found(cluster)));
    this.wire.write(`uninstall ${name}`, () => uninstall(host, { name, namespace }));
  }

  async plan({ state, isPreview, inputs, only }: PlanRequest): Promise<SavedPlan> {
    const isTarget = ({ address }: { address: string }): boolean => only?.includes(address) ?? true;
    const blocks = this.wire.read(
      'plan',
      () => new Blocks(this.home.config, state, inputs, this.#providers, this.#cluster).all,
    );
    const instances: Instances = new Map();
    for (const { address, type } of state.addresses) {
      const attributes = state.attributes(address);
      const provider = isTarget({ address }) ? this.#providers[type] : undefined;
      const item = provider?.find(attributes);
      if (item || !provider)
        instances.set(address, { ...attributes, ...(item && provider?.read?.(item)) });
    }
    const changes: Planned[] = [...instances]
      .filter(([address]) => isTarget({ address }) && !blocks.some((b) => b.address === address))
      .map(([address, before]) => ({ address, action: 'delete', before }));
    for (const block of blocks.filter(isTarget)) {
      const { address } = block;
      const before = instances.get(address);
      if ('record' in block) {
        const { record } = block;
        if (!before) changes.push({ address, action: 'create', record });
        else if (!isDeepStrictEqual(before, recordOf(record())))
          changes.push({ address, action: 'replace', record });
        continue;
      }
      const after = block.attributes;
      if (before && before.value !== after.value)
        changes.push({ address, action: 'update', before, after });
      if (before) continue;
      const id = inputs.imports.find((one) => one.address === address)?.id;
      changes.push(id ? this.#import(address, after, id) : { address, action: 'create', after });
    }
    return {
      changes,
      isEmpty: changes.length === 0,
      discard: () => undefined,
      apply: async (onEvent) => {
        if (isPreview) throw new Error('A preview was applied.');
        await this.#apply(changes, instances, onEvent);
      },
    };
  }

  #providerOf(address: string): Provider {
    return found(this.#providers[parseAddress(address)?.type ?? '']);
  }

  #import(address: string, wanted: Attributes, id: string): Planned {
    const provider = this.#providerOf(address);
    const source = 'source_branch' in wanted && { source_branch: id.split(':')[2] };
    const item = found(provider.find(wanted));
    const before: Attributes = { ...wanted, ...provider.read?.(item), ...source };
    if (before.value !== wanted.value) return { address, action: 'update', before, after: wanted };
    return { address, action: 'import', before, after: before };
  }

  async #apply(
    changes: readonly Planned[],
    instances: Instances,
    onEvent: (event: TerraformEvent) => void,
  ): Promise<void> {
    const { world, wire } = this;
    const save = (): void => {
      world.state = new State(stateFile(instances, (world.state.file.serial ?? 0) + 1));
    };
    this.beforeApply?.();
    try {
      for (const change of changes) {
        const { address, action } = change;
        const hook = { resource: { addr: address }, action };
        wire.read('apply', () => onEvent({ type: 'apply_start', '@message': '', hook }));
        try {
          this.#make(change, instances);
        } catch (error) {
          if (statusOf(error) === undefined) throw error;
          const summary = `${action}: ${statusOf(error)} ${(error as Error).message}`;
          const diagnostic = { severity: 'error', summary, address } as const;
          onEvent({ type: 'diagnostic', '@message': '', diagnostic });
          throw new TerraformFailure([diagnostic], this.installation.io.commands);
        }
        onEvent({ type: 'apply_complete', '@message': '', hook });
        // The runner makes namespaces in a new cluster while Terraform goes on.
        if (address.startsWith('azurerm_kubernetes')) await new Promise(setImmediate);
      }
    } finally {
      // A remote backend gets the state only now and then, and a local file after each resource.
      if (!wire.isDead || !world.options.losesStateOnKill) save();
    }
  }

  #make({ address, action, before, after, record }: Planned, instances: Instances): void {
    const { wire, world } = this;
    const label = `${action} ${address}`;
    if (record) return void instances.set(address, recordOf(record()));
    if (parseAddress(address)?.type === 'terraform_data') return void instances.delete(address);
    const provider = this.#providerOf(address);
    if (action === 'delete') {
      wire.write(label, () =>
        provider.delete ? provider.delete(before) : world.ledger.remove(provider.find(before)),
      );
      return void instances.delete(address);
    }
    if (action === 'update')
      wire.write(label, () =>
        world.ledger.update(found(provider.find(after)), { value: after?.value }),
      );
    if (action !== 'create') return void instances.set(address, { ...before, ...after });
    if (provider.begin) wire.write(`begin ${address}`, () => provider.begin?.(after));
    const learned = wire.write(label, () => provider.create(after));
    const made = { ...after, ...learned, ...provider.read?.(found(provider.find(after))) };
    instances.set(address, made);
    // A failed postcondition leaves the resource in state.
    if (made.sha !== made.source_sha) fail(422, 'already exists: someone pushed it');
  }
}
