/** Everything that the in-memory services hold, with who made it. The runner never sees `by`. */
export type Actor = 'runner' | 'team' | 'controller';

export interface Item {
  readonly id: number;
  readonly kind: string;
  readonly parent?: Item;
  readonly children: Set<Item>;
  name: string;
  by: Actor;
  data: any;
  /** The words by which a plan names it, where they are not its name. */
  listedAs?: string;
}

/** One write by the runner or by Terraform. `lost` is what it deleted or overwrote, with its owner. */
export interface Write {
  readonly action: 'create' | 'update' | 'delete';
  readonly item: Item;
  readonly lost: readonly Item[];
}

export class Ledger {
  readonly root: Item = { id: 0, kind: '', name: '', by: 'team', data: {}, children: new Set() };
  writes: Write[] = [];
  actor: Actor = 'team';
  /** Counts every change, by whomever. */
  changeCount = 0;
  #lastId = 0;

  nextId(): number {
    return ++this.#lastId;
  }

  as<T>(actor: Actor, work: () => T): T {
    const earlier = this.actor;
    this.actor = actor;
    try {
      return work();
    } finally {
      this.actor = earlier;
    }
  }

  add(parent: Item, kind: string, name: string, data: object = {}, listedAs?: string): Item {
    const [id, by, children] = [this.nextId(), this.actor, new Set<Item>()];
    const item = { id, kind, name, parent, data, by, listedAs, children };
    parent.children.add(item);
    this.#note('create', item, []);
    return item;
  }

  update(item: Item, data: object): Item {
    this.#note('update', item, [{ ...item }]);
    item.data = { ...item.data, ...data };
    item.by = this.actor;
    return item;
  }

  put(parent: Item, kind: string, name: string, data: object): Item {
    const found = child(parent, kind, name);
    return found ? this.update(found, data) : this.add(parent, kind, name, data);
  }

  remove(item: Item | undefined): void {
    if (item?.parent?.children.delete(item)) this.#note('delete', item, [item, ...below(item)]);
  }

  #note(action: Write['action'], item: Item, lost: Item[]): void {
    this.changeCount++;
    if (this.actor === 'runner') this.writes.push({ action, item, lost });
  }
}

export function childrenOf(parent: Item | undefined, kind: string): Item[] {
  return [...(parent?.children ?? [])].filter((one) => one.kind === kind);
}

export function child(parent: Item | undefined, kind: string, name: string): Item | undefined {
  for (const one of parent?.children ?? []) if (one.kind === kind && one.name === name) return one;
  return undefined;
}

export function below(item: Item, all: Item[] = []): Item[] {
  for (const one of item.children) {
    all.push(one);
    below(one, all);
  }
  return all;
}

export function pathTo({ parent, kind, name }: Item): string {
  return `${parent?.parent ? `${pathTo(parent)} > ` : ''}${kind} ${name}`;
}

/** A distinct moment for each id, in whole seconds as the services give them. */
export function momentOf(id: number): string {
  return new Date(Date.UTC(2026, 0, 1, 0, 0, id)).toISOString().replace('.000', '');
}
