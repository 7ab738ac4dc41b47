/** A target's own manifests, which members apply and the scheduler never reads. */
import { remembered } from '../../base/collections.js';
import { isForbidden } from '../../services/http.js';
import { addressIn } from '../../scheduler/model/read/addresses.js';
import type { Branch } from '../../scheduler/model/read/branch.js';
import type { Labels } from '../../scheduler/model/read/schemas.js';
import type { Sync } from '../../scheduler/model/read/sync.js';
import {
  type Buildable,
  buildTarget,
  isChart,
  isPlatformService,
  referenceOf,
} from '../../scheduler/model/read/target-manifests.js';
import type { Assignment } from '../../scheduler/model/schedule/assignments.js';
import type { Schedule } from '../../scheduler/model/schedule/schedule.js';
import type { Draft, Folder } from './draft.js';

/** The folder that a target's `manifests` name. Undefined if it is not on github.com. */
export function folderOfManifests(manifests: Labels): Folder | undefined {
  const reference = referenceOf(manifests);
  const repository = reference && addressIn(reference.repo);
  if (!repository) return undefined;
  const { branch, path, commit } = reference;
  return { repository, branch, path, ...(commit && { commit }) };
}

const builds = new WeakMap<Branch, Map<string, Promise<Sync>>>();

/** What a member would make of a target. Undefined if it is not on github.com, missing or hidden. */
export async function syncOfTarget(
  draft: Draft,
  target: Buildable,
  namespace?: string,
): Promise<Sync | undefined> {
  const folder = folderOfManifests(target.manifests);
  const branch = folder && (await unlessForbidden(draft.read(folder)));
  if (!branch) return undefined;
  // Several checks ask for the same target, and each build starts a process.
  const { path, values } = target.manifests;
  const release = isChart(target) && [values, target.labels?.workload, namespace];
  const known = builds.get(branch) ?? new Map<string, Promise<Sync>>();
  builds.set(branch, known);
  return remembered(known, JSON.stringify([path, release, isPlatformService(target)]), () =>
    buildTarget(branch, target, draft.remote.options, release ? { namespace } : {}),
  );
}

/** The head of the manifests' branch. Undefined if that is not on github.com, missing or hidden. */
export async function headOfManifests(
  draft: Draft,
  manifests: Labels,
): Promise<string | undefined> {
  const folder = folderOfManifests(manifests);
  return folder && unlessForbidden(draft.head(folder));
}

/** A team's organization can refuse this token. */
function unlessForbidden<T>(reading: Promise<T>): Promise<T | undefined> {
  return reading.catch((error: unknown) => {
    if (isForbidden(error)) return undefined;
    throw error;
  });
}

/** A target's platform-config.yaml. Empty if there is none, and undefined if it is unpredictable. */
export function configurationOf(
  { files }: Schedule,
  { clusterType, target }: Assignment,
): string | undefined {
  const path = `${clusterType.name}/${target.name}/platform-config.yaml`;
  return files && !files.has(path) ? '' : files?.get(path);
}
