import ignore, { type Ignore } from 'ignore';

/** Neighbouring patterns that all exclude, or all include again. */
interface Run {
  readonly excludes: boolean;
  readonly patterns: Ignore;
}

/**
 * Ignore files as Flux reads them: the last pattern that matches a file or one of its folders
 * decides. Unlike git, that lets "!" bring a file back out of an excluded folder.
 */
export class IgnoreRules {
  readonly #runsByFolder = new Map<string, Run[]>();

  get isEmpty(): boolean {
    return this.#runsByFolder.size === 0;
  }

  /** `folder` is empty for the root, and otherwise ends in a slash. */
  add(folder: string, text: string): void {
    const runs: Run[] = [];
    for (const line of text.split(/\r?\n/)) {
      if (line.startsWith('#') || !line.trim()) continue;
      const excludes = !line.startsWith('!');
      if (runs[0]?.excludes !== excludes) {
        runs.unshift({
          excludes,
          patterns: ignore({ ignorecase: false, allowRelativePaths: true }),
        });
      }
      runs[0]?.patterns.add(excludes ? line : line.slice(1));
    }
    if (runs.length > 0) this.#runsByFolder.set(folder, runs);
  }

  /** The path of a folder ends in a slash. */
  excludes(path: string): boolean {
    for (let end = path.length - 1; end >= 0; end--) {
      if (end > 0 && path[end - 1] !== '/') continue;
      const runs = this.#runsByFolder.get(path.slice(0, end));
      const decisive = runs?.find((run) => run.patterns.ignores(path.slice(end)));
      if (decisive) return decisive.excludes;
    }
    return false;
  }
}
