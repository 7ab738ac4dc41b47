import { createHash } from 'node:crypto';
import { child, childrenOf, type Item, type Ledger, momentOf } from './ledger.js';
import { fail, found } from './wire.js';

export const OWNER = 'acme';

export interface Commit {
  readonly sha: string;
  readonly parent?: Commit;
  readonly message: string;
  /** The one file that it changes. */
  readonly path: string;
  readonly tree: Readonly<Record<string, string>>;
}

export function sha1(text: string): string {
  return createHash('sha1').update(text).digest('hex');
}

export function historyOf(commit: Commit | undefined): Commit[] {
  return commit ? [commit, ...historyOf(commit.parent)] : [];
}

/** The repositories of one account. */
export class GitHubModel {
  constructor(readonly ledger: Ledger) {}

  /** A renamed repository answers to its old name until that name is used again. */
  repository(name: string): Item | undefined {
    const all = childrenOf(this.ledger.root, 'repository');
    return (
      all.find((one) => one.name === name) ?? all.findLast((one) => one.data.formerName === name)
    );
  }

  createRepository(name: string, homepage: string | null = null): Item {
    const { ledger } = this;
    if (child(ledger.root, 'repository', name)) fail(422, 'name already exists on this account');
    const repository = ledger.add(ledger.root, 'repository', name, { homepage, commits: {} });
    const head = this.newCommit(repository, undefined, 'README.md', `# ${name}`, 'Initial commit');
    ledger.add(repository, 'branch', 'main', { head });
    for (const label of ['bug', 'enhancement'])
      ledger.add(repository, 'label', label, { color: 'd73a4a', default: true });
    return repository;
  }

  /** The team keeps a repository that it renames. */
  rename(repository: Item, name: string): void {
    repository.data.formerName = repository.name;
    repository.name = name;
    repository.by = 'team';
  }

  resolve(repository: Item | undefined, ref: string): Commit | undefined {
    return child(repository, 'branch', ref)?.data.head ?? repository?.data.commits[ref];
  }

  createBranch(repository: Item, name: string, from: string): Item {
    if (child(repository, 'branch', name)) fail(422, 'Reference already exists');
    const head = this.resolve(repository, from) ?? fail(422, 'Object does not exist');
    return this.ledger.add(repository, 'branch', name, { head });
  }

  /** Writes one file, or without `text` deletes it. */
  push(repository: Item, on: string, path: string, text?: string, message = 'Edit'): Commit {
    const branch = found(child(repository, 'branch', on));
    const head = this.newCommit(repository, branch.data.head, path, text, message);
    branch.data.head = head;
    if (text === undefined) this.ledger.remove(child(branch, 'file', path));
    else this.ledger.put(branch, 'file', path, {});
    return head;
  }

  newCommit(
    repository: Item,
    parent: Commit | undefined,
    path: string,
    text: string | undefined,
    message: string,
  ): Commit {
    const tree = { ...parent?.tree, [path]: text ?? '' };
    if (text === undefined) delete tree[path];
    const commit = { sha: sha1(String(this.ledger.nextId())), parent, message, path, tree };
    repository.data.commits[commit.sha] = commit;
    return commit;
  }

  /** Creates a variable or a label, which GitHub refuses when the name is taken. */
  create(holder: Item, kind: string, name: string, data: object): Item {
    if (child(holder, kind, name)) fail(kind === 'label' ? 422 : 409, 'Already exists');
    return this.ledger.add(holder, kind, name, data);
  }

  /** Overwrites without asking, and keeps the moment of creation. */
  putSecret(holder: Item, name: string): string {
    return momentOf(this.ledger.put(holder, 'secret', name, {}).id);
  }
}
