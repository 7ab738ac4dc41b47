/** The manifests that a member applies for a target. */
import { PLATFORM_LABEL } from '../../../../constructs/member-layout.js';
import type { Place } from '../finding.js';
import type { Target } from '../schedule/targets.js';
import type { Branch } from './branch.js';
import { rendered } from './chart.js';
import { built } from './kustomize.js';
import type { Labels, Reference } from './schemas.js';
import type { ModelOptions, Sources } from './sources.js';
import { type Sync, unknownSync } from './sync.js';

/** What decides how a target's folder is built. */
export interface Buildable {
  readonly manifests: Labels;
  readonly labels?: Labels;
}

export const TARGETS_AT_ONCE = 4;
/** Helm's limit on the name of a release. */
const MAX_RELEASE_NAME = 53;

/** Where the seeded templates fetch a target's manifests. Without `commit`, it follows the branch. */
export function referenceOf({ repo, branch, path, commit }: Labels): Reference | undefined {
  if (!repo) return undefined;
  return { repo, branch: branch || 'main', path: path || '.', ...(commit && { commit }) };
}

export function isChart({ manifests }: Buildable): boolean {
  return manifests.type === 'helm';
}

export function isDecrypted({ manifests }: Buildable): boolean {
  return manifests.decryption === 'sops';
}

export function isPlatformService({ labels }: Buildable): boolean {
  return labels?.[PLATFORM_LABEL] === 'true';
}

/** The objects that the seeded template has Flux make of a target, whose namespace is `namespace`. */
export async function buildTarget(
  branch: Branch,
  target: Buildable,
  { kustomize, helm }: ModelOptions,
  { namespace = 'default', namedAt }: { namespace?: string; namedAt?: Place } = {},
): Promise<Sync> {
  const { path, values = '' } = target.manifests;
  if (!isChart(target)) {
    const keepsNamespaces = isPlatformService(target);
    const sync = branch.sync(path, namedAt, keepsNamespaces);
    return built(sync, keepsNamespaces ? undefined : namespace, kustomize);
  }
  const files = values.split(',').filter(Boolean);
  const chart = branch.chart(
    path,
    files.map((file) => file.trim()),
  );
  if (!('files' in chart)) return chart;
  const workload = target.labels?.workload ?? 'release';
  const name = workload.slice(0, MAX_RELEASE_NAME).replace(/[-.]+$/, '');
  return rendered(chart, { name, namespace }, helm);
}

/** Reads them at the target's commit, if it has one. Undefined if it names no repository. */
export async function followTarget(
  sources: Sources,
  target: Target,
  options = sources.options,
): Promise<Sync | undefined> {
  const reference = referenceOf(target.manifests);
  if (!reference) return undefined;
  const placeOf: Target['placeOf'] = (...path) => target.placeOf('manifests', ...path);
  const branch = await sources.open({ reference, placeOf });
  if (Array.isArray(branch)) return unknownSync(...branch);
  return buildTarget(branch, target, options, { namedAt: placeOf('path') });
}
