import { isUtf8 } from 'node:buffer';
import { posix } from 'node:path';
import { ReadBudget } from './budget.js';

const MIB = 2 ** 20;
export const LIMITS = {
  fileBytes: 8 * MIB,
  keptBytes: 64 * MIB,
  archiveBytes: 512 * MIB,
  files: 100_000,
  otherFileBytes: MIB,
  otherBytes: 32 * MIB,
  /** All ignore files together, each line of which becomes a regular expression. */
  ignoreBytes: MIB / 4,
} as const;

export const SOURCE_IGNORE = '.sourceignore';
export const KUSTOMIZATION_FILES = ['kustomization.yaml', 'kustomization.yml', 'Kustomization'];

export type Entry =
  | { readonly type: 'text'; readonly text: string }
  /** Not YAML. A small one is kept, since a kustomization or a diff may need it. */
  | { readonly type: 'other'; readonly content?: Buffer }
  | { readonly type: 'symlink' | 'too-large' };

/** The files of one branch or commit, by path from its root. */
export interface Snapshot {
  /** How findings name it. A folder checked alone has no name. */
  readonly branch?: string;
  /** Whether it is a clone's working tree, which may hold what no commit has. */
  readonly isWorkingTree?: boolean;
  readonly files: ReadonlyMap<string, Entry>;
  /** Reading stopped at a limit, so nothing can be concluded from `files`. */
  readonly truncated: boolean;
}

export function isYaml(file: string): boolean {
  return /\.ya?ml$/.test(file);
}

/** The text of a file, if it was kept. */
export function textOf(entry: Entry | undefined): string | undefined {
  if (entry?.type === 'text') return entry.text;
  return entry?.type === 'other' && entry.content ? decode(entry.content) : undefined;
}

/** Keeps the text that Flux would read, and only the names of large files of other types. */
export class SnapshotBuilder {
  readonly files = new Map<string, Entry>();
  #keptBytes = 0;
  #otherBytes = 0;
  #seenBytes = 0;
  #ignoreBytes = 0;

  constructor(private readonly budget = new ReadBudget()) {}

  get truncated(): boolean {
    return (
      this.#keptBytes > LIMITS.keptBytes ||
      this.#seenBytes > LIMITS.archiveBytes ||
      this.#ignoreBytes > LIMITS.ignoreBytes ||
      this.files.size > LIMITS.files ||
      this.#keptBytes + this.#otherBytes > this.budget.room
    );
  }

  countIgnoreFile(bytes: number): void {
    this.#ignoreBytes += bytes;
  }

  addSymlink(file: string): void {
    this.files.set(file, { type: 'symlink' });
  }

  async addFile(file: string, bytes: number, read: () => Buffer | Promise<Buffer>): Promise<void> {
    const keep = this.reserve(file, bytes);
    if (keep) keep(await read());
  }

  /** Notes a file. If its content is wanted, returns the function that takes it. */
  reserve(file: string, bytes: number): ((content: Buffer) => void) | undefined {
    // A crafted commit can hold such a path, which no checkout would write.
    if (file.split('/').includes('..')) return undefined;
    const name = posix.basename(file);
    this.#seenBytes += bytes;
    if (name === SOURCE_IGNORE) this.countIgnoreFile(bytes);
    if (isYaml(name) || name === SOURCE_IGNORE || KUSTOMIZATION_FILES.includes(name)) {
      this.files.set(file, { type: 'too-large' });
      if (bytes > LIMITS.fileBytes) return undefined;
      this.#keptBytes += bytes;
      return (content) => this.files.set(file, { type: 'text', text: decode(content) });
    }
    this.files.set(file, { type: 'other' });
    const most = Math.min(LIMITS.otherBytes, this.budget.spareRoom);
    if (bytes > LIMITS.otherFileBytes || this.#otherBytes > most) return undefined;
    this.#otherBytes += bytes;
    return (content) => this.files.set(file, { type: 'other', content });
  }

  build(branch?: string): Snapshot {
    const { files, truncated } = this;
    if (truncated) {
      // Nothing reads its manifests then, so only their names are kept.
      for (const file of files.keys())
        if (!file.startsWith('.github/')) files.set(file, { type: 'too-large' });
    } else this.budget.spend(this.#keptBytes + this.#otherBytes);
    return { branch, files, truncated };
  }
}

/** Windows PowerShell writes UTF-16, which YAML allows. */
function decode(content: Buffer): string {
  if (content[0] === 0xff && content[1] === 0xfe) return content.toString('utf16le');
  // Flux refuses a byte that is not UTF-8, so it becomes a character that YAML forbids.
  return isUtf8(content) ? content.toString() : content.toString().replaceAll('\uFFFD', '\uFFFF');
}
