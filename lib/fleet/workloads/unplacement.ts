/** Changes one environment's policies so that they stop placing a workload on some cluster types. */
import { refuse } from '../../base/errors.js';
import type { DeclaredEnvironment } from '../../scheduler/model/control-plane.js';
import { describePlace } from '../../scheduler/model/finding.js';
import { type Manifest, validOfKind } from '../../scheduler/model/read/manifest.js';
import type { Spec } from '../../scheduler/model/read/schemas.js';
import type { Assignment } from '../../scheduler/model/schedule/assignments.js';
import { requirementsOf } from '../../scheduler/model/schedule/selectors.js';
import type { Draft, Folder } from '../proposals/draft.js';
import { CLUSTER_TYPE_LABEL, deleteManifest, editManifest } from '../proposals/objects.js';
import type { EnvironmentFolders } from './folders.js';
import { draftPlacement, labelClusterType } from './placement.js';

type Policy = Manifest<Spec<'SchedulingPolicy'>>;

/** The policies that can select no other workload. */
export function ownPolicies(objects: readonly Manifest[], workload: string): Policy[] {
  return validOfKind(objects, 'SchedulingPolicy').filter(({ spec }) =>
    requirementsOf(spec.deploymentTargetSelector.labelSelector).some(
      ({ key, operator, values }) =>
        key === 'workload' && operator === 'In' && values.join() === workload,
    ),
  );
}

/** `leaving` are the assignments of one workload that must go. */
export async function draftUnplacement(
  draft: Draft,
  { name, outcome }: DeclaredEnvironment,
  folders: EnvironmentFolders,
  leaving: readonly Assignment[],
): Promise<void> {
  const { objects, assignments } = outcome().schedule;
  const workload = leaving[0]?.target.workload ?? '';
  const staying = assignments.filter(
    (one) => one.target.workload === workload && !leaving.includes(one),
  );
  const toPlaceAgain: string[] = [];
  for (const policy of new Set(leaving.map((one) => one.policy))) {
    const typesOf = (some: readonly Assignment[]): Assignment['clusterType'][] => [
      ...new Set(some.filter((one) => one.policy === policy).map((one) => one.clusterType)),
    ];
    // A policy on main serves other environments too.
    if (policy.placeOf().branch !== folders.own.branch) refuseEdit(policy, workload);
    const own = ownPolicies(objects, workload).find(({ id }) => id === policy.id);
    let isEdited;
    if (!own) {
      isEdited = await exclude(draft, folders.own, policy, 'deploymentTargetSelector', 'workload', [
        workload,
      ]);
      toPlaceAgain.push(...typesOf(staying).map((one) => one.name));
    } else if (typesOf(staying).length === 0) {
      isEdited = await deleteManifest(draft, folders.own, own);
    } else {
      for (const clusterType of typesOf(leaving))
        await labelClusterType(draft, clusterType, folders);
      isEdited = await narrow(
        draft,
        folders.own,
        own,
        typesOf(leaving).map((one) => one.name),
      );
    }
    if (!isEdited) refuseEdit(policy, workload);
  }
  if (toPlaceAgain.length === 0) return;
  const edited = (await draft.model('promoted')).environments.find((one) => one.name === name);
  if (edited)
    await draftPlacement(draft, edited, folders, { workload, clusterTypes: toPlaceAgain });
}

export function refuseEdit({ title, placeOf }: Manifest, workload: string): never {
  return refuse(
    'PROPOSAL_CONFLICT',
    `${title} in ${describePlace(placeOf())} cannot be changed for ${workload} alone.`,
    'Edit it yourself. Members keep the data of a workload that a policy stops selecting.',
  );
}

/** Takes the names off the policy's list of cluster types, or excludes them if it has no such list. */
async function narrow(
  draft: Draft,
  folder: Folder,
  policy: Policy,
  names: readonly string[],
): Promise<boolean> {
  const expressions = policy.spec.clusterTypeSelector.labelSelector.matchExpressions ?? [];
  const index = expressions.findIndex(
    ({ key, operator }) => key === CLUSTER_TYPE_LABEL && operator === 'In',
  );
  const listed = expressions[index]?.values;
  if (!listed)
    return exclude(draft, folder, policy, 'clusterTypeSelector', CLUSTER_TYPE_LABEL, names);
  const path = [
    'spec',
    'clusterTypeSelector',
    'labelSelector',
    'matchExpressions',
    index,
    'values',
  ];
  // From the end, so that each removal leaves the other positions as they are.
  for (const [position, name] of [...listed.entries()].reverse()) {
    if (!names.includes(name)) continue;
    if (!(await editManifest(draft, folder, policy, [...path, position], 'remove'))) return false;
  }
  return true;
}

function exclude(
  draft: Draft,
  folder: Folder,
  policy: Manifest,
  selector: keyof Spec<'SchedulingPolicy'>,
  key: string,
  values: readonly string[],
): Promise<boolean> {
  const path = ['spec', selector, 'labelSelector', 'matchExpressions'];
  return editManifest(draft, folder, policy, path, { append: { key, operator: 'NotIn', values } });
}
