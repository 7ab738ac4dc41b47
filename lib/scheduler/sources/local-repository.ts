import { statSync } from 'node:fs';
import { messageOf, refuse } from '../../base/errors.js';
import { remembered } from '../../base/collections.js';
import { shortId } from '../../base/words.js';
import type { Finding } from '../model/finding.js';
import { isFullCommitId } from '../model/read/addresses.js';
import { Branch } from '../model/read/branch.js';
import { ReadBudget } from '../model/read/budget.js';
import { Clone } from './clone.js';
import { readFolder } from './read-folder.js';
import { type Snapshot, textOf } from '../model/read/snapshot.js';
import { notChecked } from '../model/read/sync.js';

const NO_INPUT = /^\.github\/|\.md$|(^|\/)\.DS_Store$/;

/** A repository on this machine: a clone, a folder of branches, or the files of one branch. */
export interface LocalRepository {
  /** `missing` if it is known not to exist, and undefined if this copy cannot tell. */
  read(branch: string, commit?: string | null): Promise<Branch | 'missing' | undefined>;
  headOf(branch: string): Promise<string | undefined>;
}

export interface Folder {
  /** Its files as they are on disk. */
  readonly snapshot: Snapshot;
  readonly clone?: Clone;
  readonly findings: Finding[];
  readonly budget: ReadBudget;
}

export async function openFolder(folder: string, env: NodeJS.ProcessEnv): Promise<Folder> {
  if (!statSync(folder, { throwIfNoEntry: false })?.isDirectory()) {
    const remedy = 'Give the folder of a checked-out branch, or the URL of a repository.';
    refuse('USAGE', `${folder} is not a folder.`, remedy);
  }
  const budget = new ReadBudget();
  try {
    const clone = await Clone.open(folder, env, budget);
    if (!clone) return { snapshot: await readFolder(folder, budget), findings: [], budget };
    const empty = { files: new Map(), truncated: false };
    return {
      snapshot: clone.isBare ? empty : await clone.readWorkingTree(),
      clone,
      findings: [],
      budget,
    };
  } catch (cause) {
    const reason = `git cannot read the branches of ${folder}: ${messageOf(cause)}`;
    const findings = [notChecked({}, reason, 'Make "git status" work there.')];
    return { snapshot: await readFolder(folder, budget), findings, budget };
  }
}

/** The files below `folder`, as a branch of that name. */
export function subfolderOf({ files, truncated }: Snapshot, folder: string): Snapshot {
  const inside = [...files].filter(([file]) => file.startsWith(`${folder}/`));
  const entries = inside.map(([file, entry]) => [file.slice(folder.length + 1), entry] as const);
  return { branch: folder, files: new Map(entries), truncated };
}

/** A repository without history, in which every commit of a branch has the same files. */
export function withoutHistory(find: (branch: string) => Branch | undefined): LocalRepository {
  const branches = new Map<string, Branch | undefined>();
  return {
    read: (branch) => Promise.resolve(remembered(branches, branch, () => find(branch))),
    headOf: () => Promise.resolve(undefined),
  };
}

/** Reads branches from a clone's refs, except that its working tree stands for `checkedOut`. */
export class ClonedRepository implements LocalRepository {
  checkedOut?: string;
  readonly #branches = new Map<string, Promise<Branch | undefined>>();

  constructor(
    private readonly clone: Clone,
    private readonly workingTree: Snapshot,
    /** What findings put before the name of a branch. Empty for the control plane itself. */
    private readonly prefix = '',
  ) {
    this.checkedOut = clone.current;
  }

  headOf(branch: string): Promise<string | undefined> {
    return this.clone.headOf(branch);
  }

  async read(branch: string, commit?: string | null): Promise<Branch | 'missing' | undefined> {
    if (commit && !isFullCommitId(commit)) return undefined;
    // An edit is there to be previewed, so it is read as if it had been promoted.
    const isCheckedOut = branch === this.checkedOut && !(await this.#isOnlyBehind(branch));
    if (isCheckedOut && (!commit || (await this.#isEdited(branch)))) {
      const snapshot = { ...this.workingTree, branch: this.prefix + branch, isWorkingTree: true };
      return remembered(this.#branches, branch, () =>
        Promise.resolve(new Branch(snapshot, this.clone.budget)),
      );
    }
    const head = await this.headOf(branch);
    const wanted = commit || head;
    if (wanted) return this.#at(branch, wanted, head);
    const mayExist = this.clone.isPartial || (this.prefix === '' && this.clone.isLoneBranch);
    return mayExist ? undefined : 'missing';
  }

  #at(branch: string, commit: string, head?: string): Promise<Branch | undefined> {
    const label = this.prefix + branch + (commit === head ? '' : `@${shortId(commit)}`);
    return remembered(this.#branches, `${label} ${commit}`, async () => {
      const snapshot = await this.clone.readCommit(commit);
      return snapshot && new Branch({ ...snapshot, branch: label }, this.clone.budget);
    });
  }

  /** After `git fetch`, an untouched checkout differs from origin, and holds no edit. */
  async #isOnlyBehind(branch: string): Promise<boolean> {
    const [local, head] = [this.clone.localHeadOf(branch), await this.headOf(branch)];
    if (!local || local === head || branch !== this.clone.current) return false;
    const committed = await this.#at(branch, local, head);
    return committed !== undefined && haveSameInput(committed.snapshot, this.workingTree);
  }

  async #isEdited(branch: string): Promise<boolean> {
    const head = this.clone.publishedHeadOf(branch);
    const published = head && (await this.#at(branch, head, head));
    return !published || !haveSameInput(published.snapshot, this.workingTree);
  }
}

/** The repository that `--source` names. A plain folder stands for a branch that it has no subfolder for. */
export function repositoryIn({ snapshot, clone, budget }: Folder, name: string): LocalRepository {
  // A pipeline's checkout is on no branch.
  if (clone && (clone.current || clone.isBare))
    return new ClonedRepository(clone, snapshot, `${name}/`);
  return withoutHistory((branch) => {
    const subfolder = subfolderOf(snapshot, branch);
    const { files, truncated } = subfolder.files.size > 0 ? subfolder : snapshot;
    return new Branch({ files, truncated, branch: `${name}/${branch}` }, budget);
  });
}

/** Leaves out what Flux does not read, and line endings, which git may change in a checkout. */
function haveSameInput(one: Snapshot, other: Snapshot): boolean {
  const textsOf = ({ files }: Snapshot): Map<string, string> =>
    new Map(
      [...files]
        .filter(([file]) => !NO_INPUT.test(file))
        .map(([file, entry]) => [file, textOf(entry)?.replaceAll('\r\n', '\n') ?? '']),
    );
  const [left, right] = [textsOf(one), textsOf(other)];
  return left.size === right.size && [...left].every(([file, text]) => right.get(file) === text);
}
