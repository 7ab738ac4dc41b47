import { isDeepStrictEqual } from 'node:util';
import type { Move } from '../../../constructs/terraform/moves.js';
import {
  ADDRESS,
  currentAddress,
  environmentRecord,
  instanceAddress,
  MEMBER_ADDRESS,
  moveOf,
  parseAddress,
  splitAddress,
  type StateAddress,
} from '../../../constructs/terraform/state-addresses.js';

export type Attributes = Readonly<Record<string, unknown>>;

interface StateInstance {
  readonly index_key?: string | number;
  readonly status?: string;
  readonly attributes: Attributes;
}

interface StateResource {
  readonly module?: string;
  readonly mode: string;
  readonly type: string;
  readonly name: string;
  readonly instances: readonly StateInstance[];
}

export interface StateFile {
  readonly version?: number;
  readonly lineage?: string;
  readonly serial?: number;
  readonly resources?: readonly StateResource[];
}

/** One instance, as a resource of its own. */
type Entry = StateResource & { readonly instances: readonly [StateInstance] };

function blockOf({ module, mode, type, name }: StateResource): string {
  return [module, mode === 'data' && mode, type, name].filter(Boolean).join('.');
}

/** An entry as Terraform would store it after its move. */
function moved(address: string, entry: Entry): Entry {
  const parts = moveOf(blockOf(entry)) && splitAddress(address);
  if (!parts) return entry;
  const { module, name, key } = parts;
  return { ...entry, module, name, instances: [{ ...entry.instances[0], index_key: key }] };
}

/**
 * Terraform's state. It answers by current addresses, even if it still stores the first release's.
 * Edits return a copy. It holds secrets, so it is never printed.
 */
export class State {
  /** The instances at addresses that this program makes. */
  readonly addresses: readonly StateAddress[];
  readonly #entries = new Map<string, Entry>();

  constructor(readonly file: StateFile = {}) {
    for (const resource of file.resources ?? []) {
      for (const instance of resource.instances) {
        const address = currentAddress(instanceAddress(blockOf(resource), instance.index_key));
        this.#entries.set(address, { ...resource, instances: [instance] });
      }
    }
    this.addresses = [...this.#entries.keys()].flatMap((address) => parseAddress(address) ?? []);
  }

  /** Changes with every write to the state, whoever makes it. */
  get revision(): string {
    return `${this.file.lineage ?? ''}:${this.file.serial ?? 0}`;
  }

  get isEmpty(): boolean {
    return this.addresses.length === 0;
  }

  /** What Terraform has yet to move into modules. */
  get moves(): Move[] {
    const blocks = new Set([...this.#entries.values()].map(blockOf));
    return [...blocks].flatMap((block) => moveOf(block) ?? []);
  }

  /** The addresses of resources that someone else's configuration keeps in this state. */
  get foreign(): string[] {
    return [...this.#entries]
      .filter(([address, { mode }]) => mode === 'managed' && !parseAddress(address))
      .map(([address]) => address);
  }

  /** The resources whose creation failed halfway, which Terraform would delete and make again. */
  get tainted(): string[] {
    return this.addresses
      .map(({ address }) => address)
      .filter((address) => this.#entries.get(address)?.instances[0].status === 'tainted');
  }

  /** Records that say "absent" of a resource that was never made. Someone may have made it since. */
  get staleRecords(): string[] {
    return this.addresses
      .filter(({ recordOf }) => recordOf !== undefined && !this.has(recordOf))
      .map(({ address }) => address)
      .filter((address) => this.record(address)?.ours === true);
  }

  has(address: string): boolean {
    return this.#entries.has(address);
  }

  attributes(address: string): Attributes {
    return this.#entries.get(address)?.instances[0].attributes ?? {};
  }

  /** The value that an ownership record holds. */
  record(address: string): Attributes | undefined {
    const { input, triggers_replace: trigger } = this.attributes(address);
    return ((input ?? trigger) as { value?: Attributes } | undefined)?.value;
  }

  /** The random mark on what this installation creates. */
  get mark(): string | undefined {
    return this.record(ADDRESS.mark)?.mark as string | undefined;
  }

  /** Whether this installation declared the environment, as opposed to finding it there. */
  ownsEnvironment(name: string | undefined): boolean {
    return name !== undefined && this.record(environmentRecord(name))?.ours === true;
  }

  get schedulerToken(): string | undefined {
    const values = this.attributes(ADDRESS.scheduler).set_sensitive;
    return (values as { value: string }[] | undefined)?.[0]?.value;
  }

  get promotionToken(): string | undefined {
    return this.attributes(ADDRESS.secret).plaintext_value as string | undefined;
  }

  get memberToken(): string | undefined {
    return this.tokenIn(MEMBER_ADDRESS.secret);
  }

  /** The token in one of a member's Secrets. */
  tokenIn(address: string): string | undefined {
    return (this.attributes(address).data as { password?: string } | undefined)?.password;
  }

  isSameAs(other: State): boolean {
    return this.file.lineage === other.file.lineage && this.hasContentsOf(other);
  }

  hasContentsOf(other: State): boolean {
    const contents = (state: State): Map<string, Attributes> =>
      new Map([...state.#entries.keys()].map((address) => [address, state.attributes(address)]));
    return isDeepStrictEqual(contents(this), contents(other));
  }

  /** Also drops what data sources last read, since a cluster's credentials are among it. */
  without(addresses: readonly string[]): State {
    if (!addresses.some((address) => this.has(address))) return this;
    const dropped = new Set(addresses);
    return this.#with(
      [...this.#entries].filter(([address, { mode }]) => mode !== 'data' && !dropped.has(address)),
    );
  }

  /** This state with some instances as another state has them. */
  withFrom(other: State, addresses: readonly string[]): State {
    const taken = [...other.#entries].filter(([address]) => addresses.includes(address));
    return taken.length > 0 ? this.#with([...this.#entries, ...taken]) : this;
  }

  untainted(): State {
    const { tainted } = this;
    if (tainted.length === 0) return this;
    return this.#with(
      [...this.#entries].map(([address, entry]) => {
        const healed = { ...entry.instances[0], status: undefined };
        return [address, tainted.includes(address) ? { ...entry, instances: [healed] } : entry];
      }),
    );
  }

  #with(entries: readonly (readonly [string, Entry])[]): State {
    const blocks = new Map<string, StateResource>();
    // Terraform cannot move a block onto one that has instances, so layouts are never mixed.
    const hasMoved = entries.some(([address, { module }]) => module && parseAddress(address));
    for (const [address, stored] of new Map(entries)) {
      const entry = hasMoved ? moved(address, stored) : stored;
      const earlier = blocks.get(blockOf(entry))?.instances ?? [];
      blocks.set(blockOf(entry), { ...entry, instances: [...earlier, ...entry.instances] });
    }
    return new State({ ...this.file, resources: [...blocks.values()] });
  }
}
