/** Terraform's core: it refreshes, plans, and applies one resource at a time until one fails. */
import { isDeepStrictEqual } from 'node:util';
import { parseAddress } from '../../../constructs/terraform/state-addresses.js';
import type { Attributes, State } from '../../../lib/services/terraform/state.js';
import type { Block, Resource } from './modules.js';
import type { Provider } from './providers.js';
import { recordOf } from './state-file.js';
import { fail, found, type Wire } from './wire.js';

export interface Change {
  readonly address: string;
  readonly action: 'create' | 'update' | 'replace' | 'delete' | 'import';
  readonly before?: Attributes;
  readonly after?: Attributes;
  readonly replace_paths?: string[][];
  readonly late?: Resource['late'];
  readonly record?: () => unknown;
}

interface Request {
  readonly state: State;
  readonly blocks: readonly Block[];
  readonly imports: readonly { readonly address: string; readonly id?: string }[];
  /** The blocks given with `-target`. */
  readonly targets: readonly string[];
}

export class Plan {
  readonly changes: Change[];
  /** The refreshed state, which each step of the apply changes. */
  readonly instances = new Map<string, Attributes>();

  constructor(
    private readonly providers: Record<string, Provider>,
    { state, blocks, imports, targets }: Request,
  ) {
    const isTarget = (address: string): boolean =>
      targets.length === 0 ||
      targets.some((one) => address === one || address.startsWith(`${one}[`));
    for (const { address, type } of state.addresses) {
      const attributes = state.attributes(address);
      const provider = isTarget(address) ? providers[type] : undefined;
      const item = provider?.find(attributes);
      if (item || !provider)
        this.instances.set(address, { ...attributes, ...(item && provider?.read?.(item)) });
    }
    const wanted = new Set(blocks.map(({ address }) => address));
    const deletions = [...this.instances]
      .filter(([address]) => !wanted.has(address))
      .map(([address, before]): Change => ({ address, action: 'delete', before }));
    const others = blocks.flatMap((block) => {
      const id = imports.find(({ address }) => address === block.address)?.id;
      return this.#changeOf(block, id) ?? [];
    });
    this.changes = [...deletions, ...others].filter(({ address }) => isTarget(address));
  }

  /** Makes one change, and notes its result in `instances`. */
  make({ address, action, before, after, late, record }: Change, wire: Wire): void {
    const { instances } = this;
    if (record) return void instances.set(address, recordOf(record()));
    if (parseAddress(address)?.type === 'terraform_data') return void instances.delete(address);
    const provider = this.#providerOf(address);
    if (action === 'delete' || action === 'replace') {
      wire.write(`delete ${address}`, () => provider.delete(before));
      instances.delete(address);
    }
    if (action === 'update') wire.write(`update ${address}`, () => provider.update?.(after));
    if (action === 'update' || action === 'import') instances.set(address, { ...after });
    if (action !== 'create' && action !== 'replace') return;

    const given = { ...after, ...late?.() };
    if (provider.begin) wire.write(`begin ${address}`, () => provider.begin?.(given));
    const learned = wire.write(`create ${address}`, () => provider.create(given));
    const made = { ...after, ...learned, ...provider.read?.(found(provider.find(given))) };
    instances.set(address, made);
    // A failed postcondition leaves the resource in state.
    if (made.sha !== made.source_sha)
      fail(422, `The branch ${made.branch} already exists: someone pushed it during this run.`);
  }

  #changeOf(block: Block, importId?: string): Change | undefined {
    const { address } = block;
    const tracked = this.instances.get(address);
    if ('record' in block) {
      if (isDeepStrictEqual(tracked, recordOf(block.record()))) return undefined;
      return { address, action: tracked ? 'replace' : 'create', record: block.record };
    }
    const { attributes, late, ignoresChanges } = block;
    const before = tracked ?? (importId ? this.#imported(block, importId) : undefined);
    if (!before) return { address, action: 'create', after: attributes, late };

    const { updatedBy = [], replacedBy = [] } = this.#providerOf(address);
    const differs = (key: string): boolean =>
      !ignoresChanges && JSON.stringify(before[key]) !== JSON.stringify(attributes[key]);
    const replace_paths = replacedBy.filter(differs).map((key) => [key]);
    if (replace_paths.length > 0)
      return { address, action: 'replace', before, after: attributes, replace_paths };
    const updates = updatedBy.filter(differs).map((key) => [key, attributes[key]]);
    const after = { ...before, ...Object.fromEntries(updates) };
    if (updates.length > 0) return { address, action: 'update', before, after };
    return tracked ? undefined : { address, action: 'import', before, after };
  }

  #imported({ address, attributes }: Resource, id: string): Attributes {
    const provider = this.#providerOf(address);
    const source = 'source_branch' in attributes && { source_branch: id.split(':')[2] };
    return { ...attributes, ...provider.read?.(found(provider.find(attributes))), ...source };
  }

  #providerOf(address: string): Provider {
    return found(this.providers[parseAddress(address)?.type ?? '']);
  }
}
