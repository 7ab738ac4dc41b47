import { posix } from 'node:path';
import { remembered } from '../../../base/collections.js';
import { IgnoreRules } from './ignore-rules.js';
import { type Entry, type Snapshot, SOURCE_IGNORE } from './snapshot.js';

/** Those of Flux's default exclusions that can hide a YAML file. */
const DEFAULT_EXCLUSIONS = [
  '.github/',
  '.circleci/',
  '.travis.yml',
  '.gitlab-ci.yml',
  'appveyor.yml',
  '.drone.yml',
  'cloudbuild.yaml',
  'codeship-services.yml',
  'codeship-steps.yml',
  '.goreleaser.yml',
  '.sops.yaml',
  '.flux.yaml',
];

/** What is left of a snapshot when Flux has packed it. The root folder is ".". */
export class Artifact {
  readonly files = new Map<string, Entry>();
  /** The paths directly inside each folder. */
  readonly folders = new Map<string, Set<string>>([['.', new Set()]]);
  readonly #hidden = new Set<string>();

  constructor(
    readonly snapshot: Snapshot,
    excludes: (file: string) => boolean = sourceIgnore(snapshot),
  ) {
    for (const [file, entry] of snapshot.files) {
      const isHidden = excludes(file);
      if (!isHidden) this.files.set(file, entry);
      for (let path = file; path !== posix.dirname(path); path = posix.dirname(path)) {
        if (isHidden) this.#hidden.add(path);
        else remembered(this.folders, posix.dirname(path), () => new Set()).add(path);
      }
    }
  }

  /** Why a path is not here, as the end of a sentence. */
  whyAbsent(path: string): string {
    if (this.files.get(path)?.type === 'symlink')
      return 'is a symbolic link, which Flux leaves out';
    if (this.files.has(path)) return 'is not a folder';
    return this.#hidden.has(path) ? `is hidden from Flux by ${SOURCE_IGNORE}` : 'does not exist';
  }
}

function sourceIgnore({ files }: Snapshot): (file: string) => boolean {
  const rules = new IgnoreRules();
  for (const [file, entry] of files) {
    if (entry.type === 'text' && posix.basename(file) === SOURCE_IGNORE) {
      rules.add(file.slice(0, -SOURCE_IGNORE.length), entry.text);
    }
  }
  if (rules.isEmpty) rules.add('', DEFAULT_EXCLUSIONS.join('\n'));
  return (file) => rules.excludes(file);
}
