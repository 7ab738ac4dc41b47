/** Pairs targets with cluster types, as the scheduler's SchedulingPolicy controller does. */
import { describePlace, error, type Finding } from '../finding.js';
import { type Manifest, validOfKind } from '../read/manifest.js';
import type { Spec } from '../read/schemas.js';
import { LIMITS, overLimit } from './limits.js';
import { type Requirement, requirementsOf, selectorOver } from './selectors.js';
import { MAX_LABEL_LENGTH, type Target } from './targets.js';

const LABELS_OF_EVERY_TARGET = ['workload', 'workspace'];
export const COLLISION_FIX =
  'Narrow one of them, so that no target and cluster type are selected by both.';

export type ClusterType = Manifest<Spec<'ClusterType'>>;

export interface Policy {
  readonly manifest: Manifest;
  readonly forTargets: readonly Requirement[];
  readonly forClusterTypes: readonly Requirement[];
}

export interface Pair {
  readonly target: Target;
  readonly clusterType: ClusterType;
}

export interface Assignment extends Pair {
  /** The name does not include the policy's, which is why two policies can collide. */
  readonly name: string;
  readonly policy: Manifest;
}

export interface Assignments {
  /** A pair that two policies select is here twice. */
  readonly assignments: readonly Assignment[];
  /** The policies that fail. One is enough to block the environment. */
  readonly faults: ReadonlyMap<Manifest, Finding>;
  /** Both sides of each collision. */
  readonly colliding: ReadonlySet<Manifest>;
}

export function policiesIn(objects: readonly Manifest[]): Policy[] {
  return validOfKind(objects, 'SchedulingPolicy').map((manifest) => {
    const { labelSelector, workspace } = manifest.spec.deploymentTargetSelector;
    const forTargets = requirementsOf(labelSelector);
    if (workspace) forTargets.push({ key: 'workspace', operator: 'In', values: [workspace] });
    const forClusterTypes = requirementsOf(manifest.spec.clusterTypeSelector.labelSelector);
    return { manifest, forTargets, forClusterTypes };
  });
}

/** An older cd.yaml writes a policy that selects nothing, on purpose. */
export function canSelect({ forTargets }: Policy): boolean {
  return !forTargets.some(
    ({ key, operator }) => operator === 'DoesNotExist' && LABELS_OF_EVERY_TARGET.includes(key),
  );
}

export function describePair({ target, clusterType }: Pair): string {
  return `${target.name} on ${clusterType.name}`;
}

export function assign(objects: readonly Manifest[], targets: readonly Target[]): Assignments {
  const selectTargets = selectorOver(targets);
  const selectTypes = selectorOver(validOfKind(objects, 'ClusterType'));
  const assignments: Assignment[] = [];
  const byName = new Map<string, Assignment>();
  const faults = new Map<Manifest, Finding>();
  const colliding = new Set<Manifest>();

  for (const { manifest: policy, forTargets, forClusterTypes } of policiesIn(objects)) {
    const selected = selectTargets(forTargets);
    const clusterTypes = selected.length > 0 ? selectTypes(forClusterTypes) : [];
    if (assignments.length + selected.length * clusterTypes.length > LIMITS.assignments) {
      const what = `${policy.title} takes the environment past ${LIMITS.assignments} assignments`;
      faults.set(policy, overLimit(policy.placeOf(), what, 'Narrow its selectors.'));
      break;
    }
    for (const target of selected) {
      for (const clusterType of clusterTypes) {
        const name = `${target.workload}-${target.name}-${clusterType.name}`;
        const assignment = { name, policy, target, clusterType };
        const first = byName.get(name);
        assignments.push(assignment);
        if (first) colliding.add(first.policy).add(policy);
        else byName.set(name, assignment);
        if (faults.has(policy)) continue;
        if (first) faults.set(policy, collision(assignment, first));
        else if (!target.workload) faults.set(policy, lacksWorkload(target));
      }
    }
  }
  return { assignments, faults, colliding };
}

/** The names that the scheduler cannot write into an assignment's labels. */
export function namesTooLong({ target, clusterType, policy }: Assignment): Finding | undefined {
  const long = [target, clusterType, policy].find(({ name }) => name.length > MAX_LABEL_LENGTH);
  return (
    long &&
    error(
      'name-too-long',
      long === target ? target.placeOf('name') : long.placeOf('metadata', 'name'),
      `${long.name} is too long for a label, which blocks pull requests.`,
      `Shorten it by ${long.name.length - MAX_LABEL_LENGTH} characters.`,
    )
  );
}

function collision(second: Assignment, first: Assignment): Finding {
  const { policy } = second;
  const rival = `${first.policy.name} (${describePlace(first.policy.placeOf())})`;
  if (first.target === second.target && first.clusterType === second.clusterType) {
    const message = `${policy.title} and ${rival} both place ${describePair(second)}, which blocks pull requests.`;
    return error('policy-collision', policy.placeOf(), message, COLLISION_FIX);
  }
  return error(
    'policy-collision',
    policy.placeOf(),
    `${policy.title} places ${describePair(second)}, and ${rival} places ${describePair(first)}. ` +
      `Both assignments are named ${second.name}, which blocks pull requests.`,
    'Rename one of the targets or cluster types.',
  );
}

function lacksWorkload({ name, placeOf }: Target): Finding {
  const message = `DeploymentTarget ${name} has no workload label, so its assignment gets an invalid name, which blocks pull requests.`;
  return error('target-name', placeOf(), message, 'Give it the label workload.');
}
