import { groupBy, remembered } from '../collections.js';
import { describePlace, error, type Finding, warning } from '../finding.js';
import { type Manifest, validOfKind } from '../read/manifest.js';
import type { Spec } from '../read/schemas.js';
import { type Requirement, requirementsOf, type Selectable, selectorOver } from './selectors.js';

/** Subsets double with each requirement, so longer selectors are compared only as a whole. */
const MAX_REQUIREMENTS_TO_SPLIT = 6;
const LABELS_OF_EVERY_TARGET = ['workload', 'workspace'];
const FIX = 'Narrow one of them, so that no target and cluster type are selected by both.';

interface Policy {
  readonly manifest: Manifest;
  readonly forTargets: readonly Requirement[];
  readonly forClusterTypes: readonly Requirement[];
}

interface Overlap {
  readonly rival: Manifest;
  readonly clusterType: string;
}

/**
 * An Assignment's name leaves out its policy, so two policies that select one pair collide. That
 * is certain for a target we have seen, and foreseeable where one selector includes the other.
 */
export function* checkPolicies(
  manifests: readonly Manifest[],
  targets: readonly Selectable[],
): Generator<Finding> {
  const policies = validOfKind(manifests, 'SchedulingPolicy').map(toPolicy).filter(canSelect);
  const findOverlap = overlapFinder(validOfKind(manifests, 'ClusterType'));
  const reported = new Set<Manifest>();

  const selectTargets = selectorOver(targets);
  for (const [target, group] of groupBy(policies, (policy) => selectTargets(policy.forTargets))) {
    for (const policy of group) {
      const overlap = !reported.has(policy.manifest) && findOverlap(policy, group);
      if (!overlap) continue;
      reported.add(policy.manifest).add(overlap.rival);
      const message = `${describe(policy, overlap, target.name)}, which blocks pull requests.`;
      yield error('policy-collision', policy.manifest.placeOf(), message, FIX);
    }
  }

  const bySelector = groupBy(policies, (policy) => [keyOf(policy.forTargets)]);
  for (const policy of policies.filter(({ manifest }) => !reported.has(manifest))) {
    const overlap = subsetsOf(policy.forTargets)
      .map((subset) => findOverlap(policy, bySelector.get(keyOf(subset)) ?? []))
      .find(Boolean);
    if (!overlap) continue;
    const message = `${describe(policy, overlap, 'the same targets')}. One such target blocks pull requests.`;
    yield warning('policy-collision', policy.manifest.placeOf(), message, FIX);
  }
}

/** The folders that the scheduler writes, each as `<cluster type>/<target>`. */
export function assignedFolders(
  manifests: readonly Manifest[],
  targets: readonly Selectable[],
): string[] {
  const selectTargets = selectorOver(targets);
  const selectTypes = selectorOver(validOfKind(manifests, 'ClusterType'));
  return validOfKind(manifests, 'SchedulingPolicy')
    .map(toPolicy)
    .flatMap(({ forTargets, forClusterTypes }) =>
      selectTargets(forTargets).flatMap((target) =>
        selectTypes(forClusterTypes).map((type) => `${type.name}/${target.name}`),
      ),
    );
}

function toPolicy(manifest: Manifest<Spec<'SchedulingPolicy'>>): Policy {
  const { labelSelector, workspace } = manifest.spec.deploymentTargetSelector;
  const forTargets = requirementsOf(labelSelector);
  if (workspace) forTargets.push({ key: 'workspace', operator: 'In', values: [workspace] });
  const forClusterTypes = requirementsOf(manifest.spec.clusterTypeSelector.labelSelector);
  return { manifest, forTargets, forClusterTypes };
}

/** The promotion workflow writes a policy that selects nothing, on purpose. */
function canSelect({ forTargets }: Policy): boolean {
  return !forTargets.some(
    ({ key, operator }) => operator === 'DoesNotExist' && LABELS_OF_EVERY_TARGET.includes(key),
  );
}

/** Finds a cluster type of `policy` that another of `group` selects first. */
function overlapFinder(
  clusterTypes: readonly Selectable[],
): (policy: Policy, group: readonly Policy[]) => Overlap | undefined {
  const select = selectorOver(clusterTypes);
  const selections = new Map<string, Selectable[]>();
  const selectedBy = ({ forClusterTypes }: Policy): Selectable[] =>
    remembered(selections, keyOf(forClusterTypes), () => select(forClusterTypes));
  const ownersByGroup = new Map<readonly Policy[], Map<Selectable, Manifest>>();

  function ownersIn(group: readonly Policy[]): Map<Selectable, Manifest> {
    const owners = new Map<Selectable, Manifest>();
    const counted = new Set<Selectable[]>();
    for (const policy of group) {
      const selection = selectedBy(policy);
      if (counted.has(selection)) continue;
      counted.add(selection);
      for (const clusterType of selection) remembered(owners, clusterType, () => policy.manifest);
    }
    return owners;
  }

  return (policy, group) => {
    if (group.every((member) => member === policy)) return undefined;
    const owners = remembered(ownersByGroup, group, () => ownersIn(group));
    for (const clusterType of selectedBy(policy)) {
      const rival = owners.get(clusterType);
      if (rival && rival !== policy.manifest) return { rival, clusterType: clusterType.name };
    }
    return undefined;
  };
}

function subsetsOf(requirements: readonly Requirement[]): (readonly Requirement[])[] {
  if (requirements.length > MAX_REQUIREMENTS_TO_SPLIT) return [[], requirements];
  return requirements.reduce<Requirement[][]>(
    (subsets, next) => subsets.flatMap((subset) => [subset, [...subset, next]]),
    [[]],
  );
}

function keyOf(requirements: readonly Requirement[]): string {
  const parts = requirements.map(({ key, operator, values }) => [key, operator, ...values].join());
  return parts.sort().join(' ');
}

function describe({ manifest }: Policy, { rival, clusterType }: Overlap, target: string): string {
  const other = `${rival.name} (${describePlace(rival.placeOf())})`;
  return `${manifest.title} and ${other} both place ${target} on ${clusterType}`;
}
