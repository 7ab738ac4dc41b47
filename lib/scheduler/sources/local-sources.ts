import { messageOf } from '../../base/errors.js';
import { error, type Finding, warning } from '../model/finding.js';
import { repositoryKey, repositoryName } from '../model/read/addresses.js';
import type { Branch } from '../model/read/branch.js';
import type { LocalRepository } from './local-repository.js';
import type { Reference } from '../model/read/schemas.js';
import type { ModelOptions, Pointer, Sources } from '../model/read/sources.js';

/** Reads from folders first, and from `remote` what they do not have. */
export class LocalSources implements Sources {
  constructor(
    /** Finds a folder by `repositoryKey`. */
    private readonly folderOf: (key: string) => LocalRepository | undefined,
    private readonly ownKeys: ReadonlySet<string>,
    readonly options: ModelOptions,
    private readonly remote?: () => Promise<Sources>,
  ) {}

  get offline(): Sources {
    return new LocalSources(this.folderOf, this.ownKeys, this.options);
  }

  isOwn({ repo }: Reference): boolean {
    return this.ownKeys.has(repositoryKey(repo));
  }

  async open(pointer: Pointer): Promise<Branch | Finding[]> {
    const { branch, commit } = pointer.reference;
    const found = await this.#local(pointer.reference)?.read(branch, commit);
    if (found === 'missing') return [missing('branch-missing', pointer)];
    return found ?? this.#ask(pointer, (remote) => remote.open(pointer));
  }

  async headOf(reference: Reference): Promise<string | undefined> {
    const local = this.#local(reference);
    if (local) return local.headOf(reference.branch);
    return (await this.remote?.())?.headOf(reference).catch(() => undefined);
  }

  async checkDestination(pointer: Pointer): Promise<Finding[]> {
    const found = await this.#local(pointer.reference)?.read(pointer.reference.branch);
    if (found === 'missing') return [missing('gitops-branch-missing', pointer)];
    return found ? [] : this.#ask(pointer, (remote) => remote.checkDestination(pointer));
  }

  #local({ repo }: Reference): LocalRepository | undefined {
    return this.folderOf(repositoryKey(repo));
  }

  /** A folder can still be previewed without a network, so a failure only makes a source unknown. */
  async #ask<T>(pointer: Pointer, ask: (remote: Sources) => Promise<T>): Promise<T | Finding[]> {
    try {
      return this.remote ? await ask(await this.remote()) : [];
    } catch (cause) {
      this.options.signal?.throwIfAborted();
      const name = repositoryName(pointer.reference.repo);
      const message = `${name} cannot be read: ${messageOf(cause)}`;
      const fix = `Fix that error, or clone the repository and add --source ${name}=<folder>.`;
      return [warning('repository-unreadable', pointer.placeOf('repo'), message, fix)];
    }
  }
}

function missing(rule: string, { reference, placeOf }: Pointer): Finding {
  const message = `The clone of ${repositoryName(reference.repo)} has no branch "${reference.branch}".`;
  return error(
    rule,
    placeOf('branch'),
    message,
    'Create or fetch the branch, or correct its name.',
  );
}
