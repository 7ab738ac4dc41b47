/** What to do with one starter file. */
import { diff3Merge } from 'node-diff3';
import { parseRepositoryFile } from '../../base/yaml.js';
import { isYaml } from '../../scheduler/model/read/snapshot.js';
import type { StarterFile } from './releases.js';

const BYTE_ORDER_MARK = '\uFEFF';

export interface FileState {
  /** Undefined if the branch has no such file. */
  readonly text?: string;
  /** The id of the version that an earlier upgrade proposed, if that was merged. */
  readonly recorded?: string;
  /** The file's earlier texts, newest first. A deletion is undefined. */
  readonly history: () => AsyncIterable<string | undefined>;
}

export type Reason = 'conflict' | 'deleted' | 'foreign' | 'newer';

export type Decision =
  | { readonly action: 'keep' | 'missing' }
  | { readonly action: 'add' | 'replace' | 'merge'; readonly text: string }
  | { readonly action: 'leave'; readonly reason: Reason };

/** `missing` is a file that the branch never had. */
export async function decide(file: StarterFile, state: FileState): Promise<Decision> {
  const { versions, current } = file;
  const { text, recorded } = state;
  const leave = (reason: Reason): Decision => ({ action: 'leave', reason });
  if (text === undefined) {
    const hasHistory = !(await state.history()[Symbol.asyncIterator]().next()).done;
    return recorded !== undefined || hasHistory ? leave('deleted') : { action: 'missing' };
  }
  const fromRecord = versions.findIndex(({ id }) => id === recorded);
  if (recorded !== undefined && fromRecord < 0) return leave('newer');
  if (recorded === current.id) return { action: 'keep' };
  const base = versions[Math.max(fromRecord, await lastReleased(file, state))];
  if (!base) return leave('foreign');
  if (base === current) return { action: 'keep' };

  const bare = withoutMark(text);
  const theirs = bare.replaceAll('\r\n', '\n');
  const isEdited = theirs !== base.text;
  const merged = isEdited ? merge(file.path, theirs, base.text, current.text) : current.text;
  if (merged === undefined) return leave('conflict');
  if (merged === theirs) return { action: 'keep' };
  const withEndings = bare === theirs ? merged : merged.replaceAll('\n', '\r\n');
  const mark = bare === text ? '' : BYTE_ORDER_MARK;
  return { action: isEdited ? 'merge' : 'replace', text: mark + withEndings };
}

/** Some Windows editors add a byte-order mark when they save, which does not count as an edit. */
function withoutMark(text: string): string {
  return text.startsWith(BYTE_ORDER_MARK) ? text.slice(1) : text;
}

/** The index of the released version that the file most recently equalled, or -1. */
async function lastReleased(
  { versions }: StarterFile,
  { text, history }: FileState,
): Promise<number> {
  const indexOf = (one = ''): number =>
    versions.findLastIndex(({ matches }) => matches(withoutMark(one)));
  if (indexOf(text) >= 0) return indexOf(text);
  for await (const earlier of history()) if (indexOf(earlier) >= 0) return indexOf(earlier);
  return -1;
}

/** Only YAML is merged. Prose that both sides have edited is left to a person. */
function merge(path: string, theirs: string, base: string, current: string): string | undefined {
  if (!isYaml(path)) return undefined;
  const regions = diff3Merge(theirs.split('\n'), base.split('\n'), current.split('\n'));
  if (regions.some(({ conflict }) => conflict)) return undefined;
  const merged = regions.flatMap(({ ok = [] }) => ok).join('\n');
  const parses = parseRepositoryFile(merged, path).every(({ errors }) => errors.length === 0);
  return parses ? merged : undefined;
}
