/** A target's own manifests, which members apply and the scheduler never reads. */
import { isForbidden } from '../../services/http.js';
import { addressIn } from '../../scheduler/model/read/addresses.js';
import type { Labels } from '../../scheduler/model/read/schemas.js';
import { referenceOf } from '../../scheduler/model/read/target-manifests.js';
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

/** The head of the manifests' branch. Undefined if that is not on github.com, missing or hidden. */
export async function headOfManifests(
  draft: Draft,
  manifests: Labels,
): Promise<string | undefined> {
  const folder = folderOfManifests(manifests);
  try {
    return folder && (await draft.head(folder));
  } catch (error) {
    if (isForbidden(error)) return undefined;
    throw error;
  }
}

/** A target's platform-config.yaml. Empty if there is none, and undefined if it is unpredictable. */
export function configurationOf(
  { files }: Schedule,
  { clusterType, target }: Assignment,
): string | undefined {
  const path = `${clusterType.name}/${target.name}/platform-config.yaml`;
  return files && !files.has(path) ? '' : files?.get(path);
}
