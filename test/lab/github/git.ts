import { execFile } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

export interface TreeEntry {
  mode: string;
  type: string;
  sha: string;
  size?: number;
  path: string;
}

export interface Person {
  name: string;
  email: string;
}

export interface Commit {
  sha: string;
  tree: string;
  parents: string[];
  author: Person & { date: string };
  message: string;
}

/** File contents by path. `null` deletes. */
export type Changes = Record<string, string | Buffer | null>;

const COMMIT_FORMAT = '--format=%H%n%T%n%P%n%an%n%ae%n%aI%n%B';
const ENVIRONMENT = { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: '1', TZ: 'UTC' };

/** One bare repository. Whatever is named by a sha cannot change, so it is read once. */
export class Git {
  private readonly objects = new Map<string, Buffer>();
  private queue: Promise<unknown> = Promise.resolve();

  constructor(public dir: string) {}

  run(args: string[], input?: string | Buffer, env: NodeJS.ProcessEnv = {}): Promise<Buffer> {
    return new Promise((resolve, reject) => {
      const child = execFile(
        'git',
        args,
        {
          env: { ...ENVIRONMENT, GIT_DIR: this.dir, ...env },
          encoding: 'buffer',
          maxBuffer: 2 ** 30,
        },
        (error, stdout) => (error ? reject(error) : resolve(stdout)),
      );
      // git may exit without reading its input, and its exit code tells the rest.
      child.stdin!.on('error', () => undefined).end(input);
    });
  }

  async text(...args: Parameters<Git['run']>): Promise<string> {
    return (await this.run(...args)).toString().trim();
  }

  /** Runs `work` alone, so that a check and the write that depends on it cannot be separated. */
  exclusively<Result>(work: () => Result | Promise<Result>): Promise<Result> {
    const result = this.queue.then(work);
    this.queue = result.catch(() => undefined);
    return result;
  }

  /** Shas by full ref name. Nearly every request needs them, so they are read without starting git. */
  async refs(): Promise<Map<string, string>> {
    const loose = (name: string): [string, string][] =>
      (unlessGone(() => readdirSync(join(this.dir, name), { withFileTypes: true })) ?? []).flatMap(
        (entry) => {
          const ref = `${name}/${entry.name}`;
          if (entry.isDirectory()) return loose(ref);
          const sha = ref.endsWith('.lock') ? undefined : this.read(ref);
          return sha ? [[ref, sha.trim()]] : [];
        },
      );
    // In this order, because git packs a ref before it deletes the file.
    const newer = loose('refs');
    const packed = [...(this.read('packed-refs') ?? '').matchAll(/^([0-9a-f]{40}) (.*)$/gm)];
    const all = new Map([...packed.map(([, sha, ref]) => [ref!, sha!] as const), ...newer]);
    return new Map([...all].sort(([one], [other]) => (one < other ? -1 : 1)));
  }

  async head(branch: string): Promise<string | undefined> {
    return (await this.refs()).get(`refs/heads/${branch}`);
  }

  /** The sha of a branch, tag or (abbreviated) sha, peeled to `type`. */
  async resolve(name: string, type: 'commit' | 'tree' | 'blob' = 'commit') {
    if (/[\s^~:]|@\{/.test(name)) return undefined;
    const refs = await this.refs();
    const fixed = /^[0-9a-f]{40}$/.test(name)
      ? name
      : (refs.get(`refs/${name}`) ??
        refs.get(`refs/tags/${name}`) ??
        refs.get(`refs/heads/${name}`));
    const args = [
      'rev-parse',
      '--verify',
      '--quiet',
      '--end-of-options',
      `${fixed ?? name}^{${type}}`,
    ];
    const output = await (fixed ? this.remembered(args) : this.run(args)).catch(() => undefined);
    return output?.toString().trim();
  }

  isAncestor(ancestor: string, of: string): Promise<boolean> {
    return this.remembered(['merge-base', '--is-ancestor', ancestor, of]).then(
      () => true,
      () => false,
    );
  }

  blob(sha: string): Promise<Buffer> {
    return this.remembered(['cat-file', 'blob', sha]);
  }

  /** Every file and folder under a commit or tree. */
  async tree(sha: string): Promise<TreeEntry[]> {
    const listing = await this.remembered(['ls-tree', '-r', '-t', '-l', '-z', sha]);
    return records(listing).map((record) => {
      const [, mode, type, sha, size, path] = /^(\d+) (\w+) (\w+) +(\S+)\t(.*)$/s.exec(record)!;
      return { mode, type, sha, path, ...(size !== '-' && { size: Number(size) }) } as TreeEntry;
    });
  }

  /** `git log`, newest first. Name commits by sha only. */
  async log(...args: string[]): Promise<Commit[]> {
    return records(await this.remembered(['log', '-z', COMMIT_FORMAT, ...args])).map((record) => {
      const [sha, tree, parents, name, email, date, ...message] = record.split('\n');
      return {
        sha,
        tree,
        parents: parents ? parents.split(' ') : [],
        author: { name, email, date },
        message: message.join('\n').trimEnd(),
      } as Commit;
    });
  }

  async commit(sha: string): Promise<Commit> {
    return (await this.log('-1', sha))[0]!;
  }

  commitTree(commit: {
    tree: string;
    parents: string[];
    author: Person & { date?: string };
    message: string;
  }): Promise<string> {
    const { name, email, date } = commit.author;
    const identity = Object.fromEntries(
      ['AUTHOR', 'COMMITTER'].flatMap((role) => [
        [`GIT_${role}_NAME`, name],
        [`GIT_${role}_EMAIL`, email],
        [`GIT_${role}_DATE`, date],
      ]),
    );
    const parents = commit.parents.flatMap((parent) => ['-p', parent]);
    return this.text(['commit-tree', ...parents, '--', commit.tree], commit.message, identity);
  }

  /** Writes the blobs, trees, commit and ref with one process. */
  async commitFiles(commit: {
    branch: string;
    parent?: string;
    author: Person;
    message: string;
    changes: Changes;
  }): Promise<string> {
    const data = (content: string | Buffer) => [
      `data ${Buffer.byteLength(content)}\n`,
      content,
      '\n',
    ];
    const quoted = (path: string) => `"${path.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"`;
    const stream = [
      `commit refs/heads/${commit.branch}\nmark :1\n`,
      `committer ${commit.author.name} <${commit.author.email}> now\n`,
      ...data(commit.message),
      commit.parent ? `from ${commit.parent}\n` : '',
      ...Object.entries(commit.changes).flatMap(([path, content]) =>
        content === null
          ? [`D ${quoted(path)}\n`]
          : [`M 100644 inline ${quoted(path)}\n`, ...data(content)],
      ),
      '\nget-mark :1\n',
    ];
    const input = Buffer.concat(stream.map((part) => Buffer.from(part)));
    return this.text(['fast-import', '--quiet', '--date-format=now'], input);
  }

  private read(file: string): string | undefined {
    return unlessGone(() => readFileSync(join(this.dir, file), 'utf8'));
  }

  private async remembered(args: string[]): Promise<Buffer> {
    const key = args.join('\0');
    if (!this.objects.has(key)) this.objects.set(key, await this.run(args));
    return this.objects.get(key)!;
  }
}

const records = (output: Buffer) => output.toString().split('\0').filter(Boolean);

/** Another git process may delete a ref, or put a folder in its place, at any moment. */
function unlessGone<Result>(read: () => Result): Result | undefined {
  try {
    return read();
  } catch (error: any) {
    if (['ENOENT', 'ENOTDIR', 'EISDIR'].includes(error.code)) return undefined;
    throw error;
  }
}
