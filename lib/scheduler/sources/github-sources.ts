import {
  fullName,
  type RepositoryAddress,
  sameRepository,
} from '../../../constructs/github/repository-address.js';
import { at, type GitHub, headOf } from '../../services/github/client.js';
import { isForbidden, statusOf, unlessAbsent } from '../../services/http.js';
import { addressIn, isFullCommitId } from '../model/read/addresses.js';
import { remembered } from '../../base/collections.js';
import { shortId } from '../../base/words.js';
import { readTarball } from './read-tarball.js';
import { error, type Finding, warning } from '../model/finding.js';
import { Branch } from '../model/read/branch.js';
import { ReadBudget } from '../model/read/budget.js';
import type { Reference } from '../model/read/schemas.js';
import type { ModelOptions, Pointer, Sources } from '../model/read/sources.js';

/** What GitHub answers about the refs of a repository that has no commits. */
const EMPTY_REPOSITORY = 409;

/** Reads sources from GitHub, and caches every answer. */
export class GitHubSources implements Sources {
  readonly #visible = new Map<string, Promise<boolean>>();
  readonly #heads = new Map<string, Promise<string | undefined>>();
  readonly #branches = new Map<string, Promise<Branch | undefined>>();
  readonly #budget = new ReadBudget();

  constructor(
    private readonly github: GitHub,
    private readonly own: RepositoryAddress | undefined,
    readonly options: ModelOptions = {},
  ) {}

  isOwn({ repo }: Reference): boolean {
    const address = addressIn(repo);
    return address !== undefined && this.#isOwn(address);
  }

  async open(pointer: Pointer): Promise<Branch | Finding[]> {
    const { repo, branch, commit } = pointer.reference;
    const address = addressIn(repo);
    // A malformed address or commit has been reported with its object.
    if (!address || (commit && !isFullCommitId(commit))) return [];
    // A team's organization can refuse this token, and still admit the scheduler's.
    const found = await this.read(address, branch, commit).catch((cause: unknown) => {
      if (this.#isOwn(address) || !isForbidden(cause)) throw cause;
      return [unreadable(address, pointer)];
    });
    if (found) return found;
    if (!(await this.isVisible(address))) return [unreadable(address, pointer)];
    if (!commit) return [branchMissing('branch-missing', address, pointer)];
    const message = `${fullName(address)} has no commit ${commit}.`;
    const fix = `Write the id of a commit of ${branch}.`;
    return [error('commit-missing', pointer.placeOf('commit'), message, fix)];
  }

  async headOf({ repo, branch }: Reference): Promise<string | undefined> {
    const address = addressIn(repo);
    return address && this.#head(address, branch);
  }

  async checkDestination(pointer: Pointer): Promise<Finding[]> {
    const address = addressIn(pointer.reference.repo);
    if (!address || (await this.#head(address, pointer.reference.branch))) return [];
    if (!(await this.isVisible(address))) return [unreadable(address, pointer)];
    return [branchMissing('gitops-branch-missing', address, pointer)];
  }

  async read(
    address: RepositoryAddress,
    branch: string,
    commit?: string | null,
  ): Promise<Branch | undefined> {
    const head = await this.#head(address, branch);
    const wanted = commit || head;
    if (!wanted) return undefined;
    const prefix = this.#isOwn(address) ? '' : `${fullName(address)}/`;
    const label = prefix + branch + (wanted === head ? '' : `@${shortId(wanted)}`);
    return remembered(this.#branches, `${label} ${wanted}`, async () => {
      const snapshot = await readTarball(this.github, address, wanted, label, this.#budget);
      return snapshot && new Branch(snapshot, this.#budget);
    });
  }

  /** Finds the heads of all the control plane's branches in one request, for a command that reads many. */
  async readOwnHeads(): Promise<void> {
    const { own } = this;
    if (!own) return;
    const listing = this.github.git.listMatchingRefs({ ...at(own), ref: 'heads' });
    for (const { ref, object } of (await unlessEmpty(unlessAbsent(listing)))?.data ?? []) {
      const key = `${keyOf(own)} ${ref.replace('refs/heads/', '')}`;
      if (!this.#heads.has(key)) this.#heads.set(key, Promise.resolve(object.sha));
    }
  }

  isVisible(address: RepositoryAddress): Promise<boolean> {
    return remembered(this.#visible, keyOf(address), async () =>
      Boolean(await unlessAbsent(this.github.repos.get(at(address)))),
    );
  }

  #isOwn(address: RepositoryAddress): boolean {
    return this.own !== undefined && sameRepository(address, this.own);
  }

  #head(address: RepositoryAddress, branch: string): Promise<string | undefined> {
    return remembered(this.#heads, `${keyOf(address)} ${branch}`, () =>
      unlessEmpty(headOf(this.github, address, branch)),
    );
  }
}

function unlessEmpty<T>(reading: Promise<T>): Promise<T | undefined> {
  return reading.catch((cause: unknown) => {
    if (statusOf(cause) === EMPTY_REPOSITORY) return undefined;
    throw cause;
  });
}

function keyOf(address: RepositoryAddress): string {
  return fullName(address).toLowerCase();
}

function branchMissing(rule: string, address: RepositoryAddress, pointer: Pointer): Finding {
  const message = `${fullName(address)} has no branch "${pointer.reference.branch}".`;
  return error(rule, pointer.placeOf('branch'), message, 'Create the branch, or correct its name.');
}

/** GitHub hides a private repository as if it were missing, and the scheduler has its own token. */
function unreadable(address: RepositoryAddress, pointer: Pointer): Finding {
  return warning(
    'repository-unreadable',
    pointer.placeOf('repo'),
    `${fullName(address)} does not exist, or this token cannot see it.`,
    "Correct the address, or make sure that the scheduler's token reaches it.",
  );
}
