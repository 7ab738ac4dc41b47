/** Policies for the pairs of target and cluster type that no existing policy selects. */
import { groupBy } from '../../base/collections.js';
import type { LabelSelector, Spec } from '../../scheduler/model/read/schemas.js';
import type { Policy } from '../../scheduler/model/schedule/assignments.js';
import {
  meets,
  type Requirement,
  type Selectable,
} from '../../scheduler/model/schedule/selectors.js';
import { CLUSTER_TYPE_LABEL } from '../proposals/objects.js';

const OPPOSITES = {
  In: 'NotIn',
  NotIn: 'In',
  Exists: 'DoesNotExist',
  DoesNotExist: 'Exists',
} as const;

export interface NewPolicy {
  readonly spec: Spec<'SchedulingPolicy'>;
  readonly clusterTypes: readonly string[];
}

function selects(requirements: readonly Requirement[], { labels }: Selectable): boolean {
  return requirements.every((one) => meets(labels, one));
}

/**
 * Selectors that together select each of `targets` once, except those that an overlapping policy
 * selects. A selector cannot say "or", so there is one for each requirement that a target can fail
 * first.
 */
function selectorsAround(
  targets: readonly Selectable[],
  overlapping: readonly Policy[],
): (readonly Requirement[])[] {
  let selectors: (readonly Requirement[])[] = [[]];
  for (const { forTargets } of overlapping) {
    selectors = selectors.flatMap((selector) => {
      const selected = targets.filter((target) => selects(selector, target));
      if (!selected.some((target) => selects(forTargets, target))) return [selector];
      const distinguishing = forTargets.filter(
        (one) => !selected.every((target) => selects([one], target)),
      );
      return distinguishing
        .map((one, at) => [
          ...selector,
          ...distinguishing.slice(0, at),
          { ...one, operator: OPPOSITES[one.operator] },
        ])
        .filter((narrower) => selected.some((target) => selects(narrower, target)));
    });
  }
  return selectors;
}

/** `targets` are all of one workload's in an environment. */
export function policiesFor(
  targets: readonly Selectable[],
  clusterTypes: readonly Selectable[],
  existing: readonly Policy[],
): NewPolicy[] {
  const { workload = '', workspace } = targets[0]?.labels ?? {};
  const needed = clusterTypes.flatMap((clusterType) => {
    const overlapping = existing.filter(({ forClusterTypes }) =>
      selects(forClusterTypes, clusterType),
    );
    return selectorsAround(targets, overlapping).map((selector) => ({
      name: clusterType.name,
      selector,
    }));
  });
  const groups = groupBy(needed, ({ selector }) => [JSON.stringify(selector)]);
  return [...groups.values()].map((group) => {
    const names = group.map(({ name }) => name).sort();
    const labelSelector = { matchLabels: { workload }, ...expressions(group[0]?.selector ?? []) };
    return {
      clusterTypes: names,
      spec: {
        deploymentTargetSelector: { ...(workspace && { workspace }), labelSelector },
        clusterTypeSelector: {
          labelSelector: expressions([{ key: CLUSTER_TYPE_LABEL, operator: 'In', values: names }]),
        },
      },
    };
  });
}

function expressions(requirements: readonly Requirement[]): LabelSelector {
  const matchExpressions = requirements.map(({ key, operator, values }) => ({
    key,
    operator,
    ...(values.length > 0 && { values: [...values] }),
  }));
  return matchExpressions.length > 0 ? { matchExpressions } : {};
}
