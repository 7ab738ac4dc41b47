/** Where one workload runs, why not elsewhere, and with which values. */
import { compareStrings, toYaml } from '../../../go-template/index.js';
import { groupBy } from '../../../base/collections.js';
import { describePlace } from '../finding.js';
import { repositoryName } from '../read/addresses.js';
import { validOfKind } from '../read/manifest.js';
import { referenceOf } from '../read/target-manifests.js';
import { canSelect, type Pair, policiesIn, type Policy } from '../schedule/assignments.js';
import type { Schedule } from '../schedule/schedule.js';
import {
  describeRequirement,
  labelOf,
  meets,
  type Requirement,
  type Selectable,
} from '../schedule/selectors.js';
import type { Target } from '../schedule/targets.js';

const MOST_REASONS = 3;

export interface MergedValue {
  readonly key: string;
  /** Before rendering. A list or map is given as YAML. */
  readonly value: string;
  /** Each place that sets it, in the order of merging. */
  readonly from: readonly string[];
}

export interface Placement {
  readonly target: string;
  readonly clusterType: string;
  /** Set where it runs. */
  readonly policy?: string;
  readonly values?: readonly MergedValue[];
  /** Set where it does not: why the nearest policies pass it over. */
  readonly reasons?: readonly string[];
}

/** Where a target's manifests come from. Without `commit`, it follows the branch. */
export interface Version {
  readonly target: string;
  readonly repository: string;
  readonly branch: string;
  readonly path: string;
  readonly commit?: string;
}

export interface WorkloadView {
  readonly name: string;
  readonly versions: readonly Version[];
  readonly placements: readonly Placement[];
  /** The environments that its other targets name. */
  readonly otherEnvironments: readonly string[];
}

export function explainWorkload(schedule: Schedule, name: string): WorkloadView {
  const { objects, targets, elsewhere, assignments } = schedule;
  const policies = policiesIn(objects).filter(canSelect);
  const clusterTypes = validOfKind(objects, 'ClusterType');
  const byTarget = groupBy(assignments, ({ target }) => [target]);
  const own = targets.filter(({ workload }) => workload === name);
  const placements = own.flatMap((target) =>
    clusterTypes.map((clusterType): Placement => {
      const names = { target: target.name, clusterType: clusterType.name };
      const assignment = byTarget.get(target)?.find((one) => one.clusterType === clusterType);
      return assignment
        ? { ...names, policy: assignment.policy.name, values: valuesOf(schedule, assignment) }
        : { ...names, reasons: reasonsAgainst({ target, clusterType }, policies) };
    }),
  );
  const others = elsewhere.filter(({ workload }) => workload === name);
  return {
    name,
    versions: own.flatMap(versionOf),
    placements,
    otherEnvironments: [...new Set(others.map((one) => one.environment))],
  };
}

function versionOf({ name, manifests }: Target): Version[] {
  const reference = referenceOf(manifests);
  if (!reference) return [];
  const { repo, branch, path, commit } = reference;
  return [
    { target: name, repository: repositoryName(repo), branch, path, ...(commit && { commit }) },
  ];
}

function valuesOf({ configuration }: Schedule, pair: Pair): MergedValue[] {
  const values = configuration.valuesFor(pair);
  if ('rule' in values) return [];
  return [...groupBy(configuration.settingsFor(pair), ({ key }) => [key])]
    .sort(([one], [other]) => compareStrings(one, other))
    .map(([key, settings]) => {
      const value = values.entries.get(key) ?? '';
      const from = settings.map(({ configMap, field }) =>
        describePlace(configMap.placeOf('data', field)),
      );
      return { key, value: typeof value === 'string' ? value : toYaml(value), from };
    });
}

function reasonsAgainst({ target, clusterType }: Pair, policies: readonly Policy[]): string[] {
  const judged = policies.map(({ manifest, forTargets, forClusterTypes }) => ({
    name: manifest.name,
    ofTarget: unmet('a target', target, forTargets),
    ofType: unmet('a cluster type', clusterType, forClusterTypes),
  }));
  const selecting = judged.filter(({ ofTarget }) => ofTarget.length === 0);
  if (judged.length === 0) return ['there is no policy'];
  return (selecting.length > 0 ? selecting : judged)
    .sort((a, b) => a.ofTarget.length - b.ofTarget.length || a.ofType.length - b.ofType.length)
    .slice(0, MOST_REASONS)
    .map(
      ({ name, ofTarget, ofType }) => `policy ${name} wants ${[...ofTarget, ...ofType][0] ?? ''}`,
    );
}

function unmet(
  noun: string,
  { labels }: Selectable,
  requirements: readonly Requirement[],
): string[] {
  return requirements
    .filter((one) => !meets(labels, one))
    .map((one) => {
      const value = labelOf(labels, one.key);
      const actual = value === undefined ? `no ${one.key}` : `${one.key}=${value}`;
      return `${noun} with ${describeRequirement(one)}, and this one has ${actual}`;
    });
}
