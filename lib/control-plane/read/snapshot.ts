import { posix } from 'node:path';

const MIB = 2 ** 20;
export const LIMITS = {
  fileBytes: 8 * MIB,
  keptBytes: 64 * MIB,
  archiveBytes: 512 * MIB,
  files: 100_000,
} as const;

export const SOURCE_IGNORE = '.sourceignore';
export const KUSTOMIZATION_FILES = ['kustomization.yaml', 'kustomization.yml', 'Kustomization'];

export type Entry =
  | { readonly type: 'text'; readonly text: string }
  | { readonly type: 'symlink' | 'too-large' | 'other' };

/** The files of one branch or commit, by path from its root. */
export interface Snapshot {
  /** How findings name it. A folder checked alone has no name. */
  readonly branch?: string;
  readonly files: ReadonlyMap<string, Entry>;
  /** Reading stopped at a limit, so nothing can be concluded from `files`. */
  readonly truncated: boolean;
}

export function isYaml(file: string): boolean {
  return /\.ya?ml$/.test(file);
}

/** Keeps the text that Flux would read, and only the names of other files. */
export class SnapshotBuilder {
  readonly files = new Map<string, Entry>();
  #keptBytes = 0;
  #seenBytes = 0;

  get truncated(): boolean {
    return (
      this.#keptBytes > LIMITS.keptBytes ||
      this.#seenBytes > LIMITS.archiveBytes ||
      this.files.size > LIMITS.files
    );
  }

  addSymlink(file: string): void {
    this.files.set(file, { type: 'symlink' });
  }

  async addFile(file: string, bytes: number, read: () => Buffer | Promise<Buffer>): Promise<void> {
    const name = posix.basename(file);
    this.#seenBytes += bytes;
    if (!isYaml(name) && name !== SOURCE_IGNORE && !KUSTOMIZATION_FILES.includes(name)) {
      this.files.set(file, { type: 'other' });
    } else if (bytes > LIMITS.fileBytes) {
      this.files.set(file, { type: 'too-large' });
    } else {
      this.#keptBytes += bytes;
      this.files.set(file, { type: 'text', text: decode(await read()) });
    }
  }

  build(branch?: string): Snapshot {
    return { branch, files: this.files, truncated: this.truncated };
  }
}

/** Windows PowerShell writes UTF-16, which YAML allows. */
function decode(content: Buffer): string {
  return content.toString(content[0] === 0xff && content[1] === 0xfe ? 'utf16le' : 'utf8');
}
