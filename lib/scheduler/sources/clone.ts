import { execFile } from 'node:child_process';
import { existsSync, lstatSync, readFileSync } from 'node:fs';
import path from 'node:path';
import type { ReadBudget } from '../model/read/budget.js';
import { type Snapshot, SnapshotBuilder } from '../model/read/snapshot.js';

const MAX_OUTPUT_BYTES = 2 ** 29;
const SYMLINK_MODE = '120000';
const BRANCH_REF = /^(.) (\w+) refs\/(heads|remotes\/origin)\/(.*)$/gm;

/** The root of the clone that holds `folder`, if it is not the folder itself. */
export function cloneAround(folder: string): string | undefined {
  const parent = path.dirname(folder);
  if (parent === folder) return undefined;
  return existsSync(path.join(parent, '.git')) ? parent : cloneAround(parent);
}

/** A git repository on this machine. Reading it changes nothing and fetches nothing. */
export class Clone {
  /** The branch that is checked out. */
  current?: string;
  origin?: string;
  /** Whether it was fetched in part, so that a branch that is not here may still exist. */
  isPartial = true;
  readonly #local = new Map<string, string>();
  readonly #remote = new Map<string, string>();

  private constructor(
    private readonly folder: string,
    private readonly env: NodeJS.ProcessEnv,
    readonly isBare: boolean,
    readonly budget: ReadBudget,
  ) {}

  /** Undefined if `folder` is not the root of a repository. Throws if git cannot read it. */
  static async open(
    folder: string,
    env: NodeJS.ProcessEnv,
    budget: ReadBudget,
  ): Promise<Clone | undefined> {
    const has = (name: string): boolean => existsSync(path.join(folder, name));
    if (!has('.git') && !(has('HEAD') && has('objects'))) return undefined;
    const clone = new Clone(folder, env, !has('.git'), budget);
    const [refs, config, shallow] = await Promise.all([
      clone.#text('for-each-ref', '--format=%(HEAD) %(objectname) %(refname)'),
      clone.#text('config', '--list'),
      clone.#text('rev-parse', '--is-shallow-repository'),
    ]);
    for (const [, mark, commit = '', kind, branch = ''] of refs.matchAll(BRANCH_REF)) {
      (kind === 'heads' ? clone.#local : clone.#remote).set(branch, commit);
      if (mark === '*' && !clone.isBare) clone.current = branch;
    }
    clone.origin = /^remote\.origin\.url=(.*)$/m.exec(config)?.[1];
    const fetchesAll = /^remote\.origin\.fetch=\+?refs\/(heads\/)?\*/m.test(config);
    const isOriginal = clone.isBare || clone.origin === undefined;
    const hasAll = isOriginal ? clone.#local.size > 0 : fetchesAll && clone.#remote.size > 0;
    clone.isPartial = !hasAll || shallow.trim() === 'true';
    return clone;
  }

  /** Whether it has one branch and no origin, like a copy that someone has just put under git. */
  get isLoneBranch(): boolean {
    return this.origin === undefined && this.#local.size === 1;
  }

  /** The local branch, unless `origin` has gone further, as it does with each promotion. */
  async headOf(branch: string): Promise<string | undefined> {
    const [local, remote] = [this.#local.get(branch), this.#remote.get(branch)];
    if (!local || !remote || local === remote) return local ?? remote;
    return (await this.#count(`${remote}..${local}`)) === 0 ? remote : local;
  }

  localHeadOf(branch: string): string | undefined {
    return this.#local.get(branch);
  }

  /** The commit that everyone else has for a branch. */
  publishedHeadOf(branch: string): string | undefined {
    return this.#remote.get(branch) ?? this.#local.get(branch);
  }

  /** The one of `branches` from which the checked-out commit was most likely cut. */
  async nearest(branches: readonly string[]): Promise<string | undefined> {
    const ranked: { branch: string; ahead: number; behind: number }[] = [];
    for (const branch of branches) {
      const head = await this.headOf(branch);
      if (!head) continue;
      const [ahead, behind] = [
        await this.#count(`${head}..HEAD`),
        await this.#count(`HEAD..${head}`),
      ];
      ranked.push({ branch, ahead, behind });
    }
    return ranked.sort((a, b) => a.ahead - b.ahead || a.behind - b.behind)[0]?.branch;
  }

  /** What a commit of everything would hold: tracked files, and new ones that git does not ignore. */
  async readWorkingTree(): Promise<Snapshot> {
    const listed = await this.#text('ls-files', '-z', '--cached', '--others', '--exclude-standard');
    const builder = new SnapshotBuilder(this.budget);
    for (const name of new Set(listed.split('\0'))) {
      const file = path.join(this.folder, name);
      const stats = existsSync(path.dirname(file) + path.sep)
        ? lstatSync(file, { throwIfNoEntry: false })
        : undefined;
      if (stats?.isSymbolicLink()) builder.addSymlink(name);
      if (stats?.isFile()) await builder.addFile(name, stats.size, () => readFileSync(file));
      if (builder.truncated) break;
    }
    return builder.build();
  }

  /** Undefined if the commit, or a file of it, has not been fetched. `commit` is a full id. */
  async readCommit(commit: string): Promise<Snapshot | undefined> {
    const listed = await this.#text('ls-tree', '-r', '-l', '-z', commit).catch(() => undefined);
    if (listed === undefined) return undefined;
    const builder = new SnapshotBuilder(this.budget);
    const wanted: { id: string; size: number; keep: (content: Buffer) => void }[] = [];
    for (const record of listed.split('\0')) {
      const [, mode, id = '', bytes, name = ''] =
        /^(\d+) blob (\w+) +(\S+)\t(.*)$/s.exec(record) ?? [];
      const size = Number(bytes);
      if (!mode) continue;
      if (Number.isNaN(size)) return undefined;
      if (mode === SYMLINK_MODE) builder.addSymlink(name);
      const keep = mode === SYMLINK_MODE ? undefined : builder.reserve(name, size);
      if (keep) wanted.push({ id, size, keep });
      if (builder.truncated) return builder.build();
    }
    // For each file, `--batch=` prints an empty header line, the content and a newline.
    const all = await this.#git(
      ['cat-file', '--batch='],
      wanted.map(({ id }) => `${id}\n`).join(''),
    );
    let start = 1;
    for (const { size, keep } of wanted) {
      keep(all.subarray(start, start + size));
      start += size + 2;
    }
    return builder.build();
  }

  async #count(range: string): Promise<number> {
    return Number(await this.#text('rev-list', '--count', range));
  }

  async #text(...args: string[]): Promise<string> {
    return (await this.#git(args)).toString();
  }

  #git(args: readonly string[], input = ''): Promise<Buffer> {
    // A git hook sets these variables to the repository that it runs in.
    const unset = { GIT_DIR: undefined, GIT_WORK_TREE: undefined, GIT_INDEX_FILE: undefined };
    const env = { ...this.env, ...unset, GIT_NO_LAZY_FETCH: '1' };
    const options = {
      cwd: this.folder,
      env,
      encoding: 'buffer',
      maxBuffer: MAX_OUTPUT_BYTES,
    } as const;
    return new Promise((resolve, reject) => {
      const child = execFile('git', args, options, (failure, stdout, stderr) => {
        if (failure) reject(new Error(stderr.toString().split('\n')[0] || failure.message));
        else resolve(stdout);
      });
      // git may exit without reading its input. Its exit code then reports the failure.
      child.stdin?.on('error', () => undefined).end(input);
    });
  }
}
