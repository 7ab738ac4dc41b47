import { posix } from 'node:path';
import { remembered } from '../../../base/collections.js';
import { type Snapshot, SOURCE_IGNORE } from './snapshot.js';
import { error, type Finding, type Place } from '../finding.js';
import { Artifact } from './artifact.js';
import { ReadBudget } from './budget.js';
import { type ChartInput, readChart } from './chart.js';
import { buildSync, notChecked, type Sync, unknownSync } from './sync.js';

export const DECLARATIONS_FOLDER = '.environments';

export function isDeclaration(file = ''): boolean {
  return file.startsWith(`${DECLARATIONS_FOLDER}/`);
}

/** One branch or commit. Each of its paths is parsed once, however many environments read it. */
export class Branch {
  readonly #artifact: Artifact;
  readonly #syncs = new Map<string, Sync>();
  #declarations?: Sync;

  constructor(
    readonly snapshot: Snapshot,
    private readonly budget = new ReadBudget(),
  ) {
    // A truncated snapshot is never read, and its ignore files may be what is too large.
    this.#artifact = new Artifact(
      snapshot.truncated ? { ...snapshot, files: new Map() } : snapshot,
    );
  }

  /** What the chart applies. It overrides `.sourceignore` for this folder. */
  declarations(): Sync {
    if (this.snapshot.truncated) return this.#tooLarge();
    this.#declarations ??= buildSync(
      new Artifact(this.snapshot, (file) => !isDeclaration(file)),
      DECLARATIONS_FOLDER,
      this.budget,
    );
    return this.#declarations;
  }

  /** What Flux applies from `path`, which is written at `namedAt`. */
  sync(path = '.', namedAt: Place = {}, keepsNamespaces = false): Sync {
    if (this.snapshot.truncated) return this.#tooLarge();
    const folder = folderAt(path);
    if (!this.#artifact.folders.has(folder)) {
      const where = this.snapshot.branch ?? 'this branch';
      const message = `The path ${path} of ${where} ${this.#artifact.whyAbsent(folder)}.`;
      const fix = 'Correct the path, or put the manifests where Flux sees them.';
      return unknownSync(error('path-missing', namedAt, message, fix));
    }
    return remembered(this.#syncs, `${String(keepsNamespaces)} ${folder}`, () => {
      const sync = buildSync(this.#artifact, folder, this.budget, keepsNamespaces);
      return { ...sync, findings: sync.findings.map(blameSourceIgnore) };
    });
  }

  /** The chart at `path` with these values files, or else what keeps it from being rendered. */
  chart(path = '.', values: readonly string[] = []): ChartInput | Sync {
    if (this.snapshot.truncated) return this.#tooLarge();
    const chart = readChart(this.#artifact, folderAt(path), values, this.budget);
    return 'rule' in chart ? unknownSync(chart) : chart;
  }

  #tooLarge(): Sync {
    const place = { branch: this.snapshot.branch };
    const fix = 'Move what is not a manifest to another repository.';
    return unknownSync(notChecked(place, 'the branch is too large to read', fix));
  }
}

function folderAt(path: string): string {
  return posix.resolve('/', path).slice(1) || '.';
}

/** Workflows are not at fault for being no Kubernetes objects. */
function blameSourceIgnore(finding: Finding): Finding {
  if (finding.rule !== 'not-kubernetes' || !finding.file?.startsWith('.github/')) return finding;
  return error(
    'sourceignore-github',
    { branch: finding.branch, file: SOURCE_IGNORE },
    `Flux tries to apply .github/ and fails: any pattern in a ${SOURCE_IGNORE} turns its ` +
      'default exclusions off.',
    `Add the line .github/ to ${SOURCE_IGNORE}.`,
  );
}
