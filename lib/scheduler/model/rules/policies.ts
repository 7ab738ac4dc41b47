import { groupBy, remembered } from '../../../base/collections.js';
import { describePlace, type Finding, warning } from '../finding.js';
import { type Manifest, validOfKind } from '../read/manifest.js';
import { canSelect, COLLISION_FIX, policiesIn, type Policy } from '../schedule/assignments.js';
import type { Schedule } from '../schedule/schedule.js';
import { type Requirement, type Selectable, selectorOver } from '../schedule/selectors.js';

/** Subsets double with each requirement, so longer selectors are compared only as a whole. */
const MAX_REQUIREMENTS_TO_SPLIT = 6;

interface Overlap {
  readonly rival: Manifest;
  readonly clusterType: string;
}

/**
 * Two policies that select one pair collide. The schedule shows that for the targets that exist,
 * and it can be foreseen where one target selector includes the other.
 */
export function* checkPolicies({ objects, colliding }: Schedule): Generator<Finding> {
  const policies = policiesIn(objects).filter(canSelect);
  const findOverlap = overlapFinder(validOfKind(objects, 'ClusterType'));
  const bySelector = groupBy(policies, (policy) => [keyOf(policy.forTargets)]);
  for (const policy of policies.filter(({ manifest }) => !colliding.has(manifest))) {
    const overlap = subsetsOf(policy.forTargets)
      .map((subset) => findOverlap(policy, bySelector.get(keyOf(subset)) ?? []))
      .find(Boolean);
    if (!overlap) continue;
    const { rival, clusterType } = overlap;
    const other = `${rival.name} (${describePlace(rival.placeOf())})`;
    const message = `${policy.manifest.title} and ${other} both place the same targets on ${clusterType}. One such target blocks pull requests.`;
    yield warning('policy-collision', policy.manifest.placeOf(), message, COLLISION_FIX);
  }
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
