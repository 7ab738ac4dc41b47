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

/** A classic token has scopes, and a fine-grained one has permissions. */
export interface Token {
  readonly scopes?: readonly string[];
  readonly permissions?: Readonly<Record<string, 'read' | 'write'>>;
  /** The only repositories that it sees. */
  readonly repositories?: readonly string[];
}

export interface Status {
  readonly context: string;
  readonly state: string;
  readonly description?: string;
  readonly creator?: { readonly login: string };
}

/** The repositories of one account. */
export class GitHubModel {
  readonly tokens = new Map<string, Token>();
  /** Ids by login. Every user can read every repository. */
  readonly users: Record<string, number> = { [OWNER]: 1, lead: 2, boss: 3 };
  plan = 'pro';

  constructor(readonly ledger: Ledger) {}

  addToken(token: Token): string {
    const secret = (token.scopes ? 'ghp_' : 'github_pat_') + sha1(`token ${this.tokens.size}`);
    this.tokens.set(secret, token);
    return secret;
  }

  /** A renamed repository answers to its old name until that name is used again. */
  repository(name: string): Item | undefined {
    const all = childrenOf(this.ledger.root, 'repository');
    return (
      all.find((one) => one.name === name) ?? all.findLast((one) => one.data.formerName === name)
    );
  }

  createRepository(name: string, homepage: string | null = null, visibility = 'private'): Item {
    const { ledger } = this;
    if (child(ledger.root, 'repository', name)) fail(422, 'name already exists on this account');
    const repository = ledger.add(ledger.root, 'repository', name, {
      homepage,
      visibility,
      commits: {},
      statuses: {},
    });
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

  /** Adds a commit status, unless it repeats the last one of its context. */
  setStatus(repository: Item, sha: string, status: Status): void {
    const all: Status[] = (repository.data.statuses[sha] ??= []);
    const last = all.findLast(({ context }) => context === status.context);
    const given = { ...status, updated_at: new Date(Date.now()).toISOString() };
    if (last?.state !== status.state || last.creator !== status.creator) all.push(given);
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
