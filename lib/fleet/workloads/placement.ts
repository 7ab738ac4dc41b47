/** Places a workload's targets in one environment. */
import { posix } from 'node:path';
import type { DeclaredEnvironment } from '../../scheduler/model/control-plane.js';
import { describePlace } from '../../scheduler/model/finding.js';
import { validOfKind } from '../../scheduler/model/read/manifest.js';
import { type ClusterType, policiesIn } from '../../scheduler/model/schedule/assignments.js';
import { MAX_LABEL_LENGTH } from '../../scheduler/model/schedule/targets.js';
import { refuse } from '../../base/errors.js';
import type { Prompts } from '../../base/io.js';
import type { Draft } from '../proposals/draft.js';
import {
  addObject,
  CLUSTER_TYPE_LABEL,
  editManifest,
  folderPath,
  freeName,
} from '../proposals/objects.js';
import { commitsOf } from './earlier.js';
import { unusable } from './find.js';
import type { EnvironmentFolders } from './folders.js';
import { policiesFor } from './policies.js';

const POLICIES_FOLDER = 'scheduling-policies';

export interface PlacementRequest {
  readonly workload: string;
  /** Empty if the user named none. */
  readonly clusterTypes: readonly string[];
  readonly prompts?: Prompts;
}

export async function draftPlacement(
  draft: Draft,
  environment: DeclaredEnvironment,
  folders: EnvironmentFolders,
  wish: PlacementRequest,
): Promise<void> {
  const { workload } = wish;
  const { objects, targets: all } = environment.outcome().schedule;
  const targets = all.filter((target) => target.workload === workload);
  if (targets.length === 0) return;
  const clusterTypes = await chooseClusterTypes(environment, wish);
  for (const clusterType of clusterTypes) {
    for (const target of targets) {
      const namespace = `${environment.name}-${clusterType.name}-${target.name}`;
      if (workload.includes('.')) {
        unusable(
          `The namespace ${namespace} has a dot, so no cluster would accept it.`,
          `Give the workload a name without one, as with --as ${workload.replaceAll('.', '-')}.`,
        );
      }
      if (namespace.length <= MAX_LABEL_LENGTH) continue;
      unusable(
        `The namespace ${namespace} is over ${MAX_LABEL_LENGTH} characters, which would block ${environment.name}.`,
        `Give the workload a name with --as that is ${namespace.length - MAX_LABEL_LENGTH} characters shorter, or choose another cluster type.`,
      );
    }
  }
  const taken = objects.filter(({ kind }) => kind === 'SchedulingPolicy').map(({ name }) => name);
  for (const { spec, clusterTypes: selected } of policiesFor(
    targets,
    clusterTypes,
    policiesIn(objects),
  )) {
    const name = freeName(workload, (one) => taken.includes(one));
    const comment = `Places ${workload} on ${selected.join(', ')}. No other policy may select the same pairs.`;
    taken.push(name);
    await addObject(draft, folders.own, POLICIES_FOLDER, {
      kind: 'SchedulingPolicy',
      name,
      spec,
      comment,
    });
    for (const clusterType of clusterTypes.filter((one) => selected.includes(one.name)))
      await labelClusterType(draft, clusterType, folders);
  }
}

/** Whether the policy file that `draftPlacement` writes has ever been merged. */
export async function hadPolicy(
  draft: Draft,
  { own }: EnvironmentFolders,
  workload: string,
): Promise<boolean> {
  const path = posix.join(folderPath(own.path), POLICIES_FOLDER, `${workload}.yaml`);
  return (await commitsOf(draft, own, path)).length > 0;
}

async function chooseClusterTypes(
  { name, outcome }: DeclaredEnvironment,
  { workload, clusterTypes: wanted, prompts }: PlacementRequest,
): Promise<ClusterType[]> {
  const { objects, targets, assignments } = outcome().schedule;
  const all = validOfKind(objects, 'ClusterType');
  if (wanted.length > 0) return all.filter((one) => wanted.includes(one.name));
  const placed = new Set(assignments.map(({ target }) => target));
  if (targets.every((one) => one.workload !== workload || placed.has(one))) return [];
  if (all.length <= 1) return all;
  const names = all.map((one) => one.name);
  if (!prompts) {
    const message = `${name} has several cluster types: ${names.join(', ')}.`;
    refuse('USAGE', message, `Name those that run ${workload} with --cluster-type.`);
  }
  const choices = names.map((value) => ({ value, label: value }));
  const chosen = await prompts.choose(`Which cluster type runs ${workload} in ${name}?`, choices);
  return all.filter((one) => one.name === chosen);
}

export async function labelClusterType(
  draft: Draft,
  clusterType: ClusterType,
  { own, base }: EnvironmentFolders,
): Promise<void> {
  const { name, title, labels, placeOf } = clusterType;
  if (labels[CLUSTER_TYPE_LABEL] === name) return;
  // A copied file can carry another type's name, and policies may rely on that by now.
  if (labels[CLUSTER_TYPE_LABEL] === undefined) {
    const path = ['metadata', 'labels', CLUSTER_TYPE_LABEL];
    const folder = [own, base].find(({ branch }) => branch === placeOf().branch);
    if (folder && (await editManifest(draft, folder, clusterType, path, { set: name }))) return;
  }
  refuse(
    'PROPOSAL_CONFLICT',
    `A policy selects by label, and ${title} (${describePlace(placeOf())}) cannot be given one for its name.`,
    `Give it the label "${CLUSTER_TYPE_LABEL}: ${name}" yourself, and run this again.`,
  );
}
