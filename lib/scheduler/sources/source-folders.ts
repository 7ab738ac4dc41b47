/** The folders that `--source` puts in place of repositories. */
import { nearest } from '../../base/nearest.js';
import { type Finding, warning } from '../model/finding.js';
import { repositoryKey, repositoryName } from '../model/read/addresses.js';
import { type LocalRepository, openFolder, repositoryIn } from './local-repository.js';

export class SourceFolders {
  /** `folders` is keyed by repository address. `env` holds the environment variables for git. */
  static async open(
    folders: ReadonlyMap<string, string> = new Map(),
    env: NodeJS.ProcessEnv = {},
  ): Promise<SourceFolders> {
    const opened = [...folders].map(
      async ([url, folder]) =>
        [
          repositoryKey(url),
          repositoryIn(await openFolder(folder, env), repositoryName(url)),
        ] as const,
    );
    return new SourceFolders(new Map(await Promise.all(opened)));
  }

  readonly #asked = new Set<string>();

  private constructor(private readonly byKey: ReadonlyMap<string, LocalRepository>) {}

  get isEmpty(): boolean {
    return this.byKey.size === 0;
  }

  /** `key` is a `repositoryKey`. */
  get(key: string): LocalRepository | undefined {
    this.#asked.add(key);
    return this.byKey.get(key);
  }

  /** With a mistyped name, the repository is read from elsewhere, and the folder's edits go unseen. */
  get unused(): Finding[] {
    return [...this.byKey.keys()]
      .filter((key) => !this.#asked.has(key))
      .map((key) => {
        const other = nearest(key, this.#asked);
        return warning(
          'source-unused',
          {},
          `--source names ${key}, and nothing that was read refers to that repository.`,
          other ? `If the name is mistyped, the nearest is ${other}.` : 'Check its name.',
        );
      });
  }
}
