/** The layout of a GitOps branch, and what the scheduler's commit does to the files that are there. */
import { PROMOTION_FOLDER, RENDERED, REQUESTED } from '../../../../constructs/promotion-layout.js';
import type { Pair } from './assignments.js';

export const TRACKING_FILE = '.github/tracking/Promoted_Commit_Id';
export const RECONCILER_FILE = 'reconciler.yaml';
export const CONFIG_FILE = 'platform-config.yaml';
export const README = 'README.md';
/** The scheduler writes a sentence of its own, so this file is never compared. */
export const README_TEXT = 'One folder for each target that is assigned to this cluster type.\n';
const GENERATED = /^(reconciler\.yaml|namespace\.yaml|platform-config\.(yaml|sh))$/;

/** The files that the scheduler writes, by path. One whose content cannot be previewed has none. */
export type Files = ReadonlyMap<string, string | undefined>;

export interface Layout {
  readonly clusterTypes: ReadonlySet<string>;
  /** Each as `<cluster type>/<target>`. */
  readonly folders: ReadonlySet<string>;
  /** Left out where the Templates could not be rendered. */
  readonly files?: Files;
}

/**
 * - `written`: the scheduler writes it.
 * - `kept`: outside the scheduler's folders, or a promotion's request or stamp, which no cluster applies.
 * - `stale`: in a live target's folder, where the scheduler neither writes nor deletes it.
 */
export type Fate = 'written' | 'kept' | 'stale' | 'deleted';

export function folderOf({ clusterType, target }: Pair): string {
  return `${clusterType.name}/${target.name}`;
}

export function isGenerated(path: string): boolean {
  return GENERATED.test(path.split('/').slice(2).join('/'));
}

export function fateOf(path: string, { clusterTypes, folders, files }: Layout): Fate {
  if (files?.has(path)) return 'written';
  const [clusterType = '', target] = path.split('/');
  if (target === undefined || clusterType.startsWith('.')) return 'kept';
  if (clusterType === PROMOTION_FOLDER && [README, REQUESTED, RENDERED].includes(target))
    return 'kept';
  if (!clusterTypes.has(clusterType)) return 'deleted';
  if (target === README) return 'kept';
  if (!folders.has(`${clusterType}/${target}`)) return 'deleted';
  return !files && isGenerated(path) ? 'written' : 'stale';
}
