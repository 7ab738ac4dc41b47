/** Policies, targets and configuration that match nothing. The scheduler reports none of them. */
import { groupBy, remembered } from '../../../base/collections.js';
import { nearest } from '../../../base/nearest.js';
import { type Finding, warning } from '../finding.js';
import { type Manifest, validOfKind } from '../read/manifest.js';
import { canSelect, type ClusterType, policiesIn, type Policy } from '../schedule/assignments.js';
import { conditionsOf, holds, isPlatformConfig } from '../schedule/config.js';
import type { Schedule } from '../schedule/schedule.js';
import {
  describeRequirement,
  labelPairs,
  meets,
  type Requirement,
  requirementsOf,
  type Selectable,
  selectorOver,
} from '../schedule/selectors.js';
import { MAX_LABEL_LENGTH, type Target } from '../schedule/targets.js';
import { isSelectedByLabels, TOOL_LABEL, unmatchedLabel } from './config.js';

/** Only a team's Workload can supply these labels. */
const TARGET_KEYS = ['deployment-target', 'workload', 'workspace'];

/** A hint compares a target with every policy, which is too slow for thousands of them. */
const MOST_HINTS = 100;

/** The warnings by object id. Unless `knowsTargets`, a registered folder may hold more targets. */
export function findUnmatched(
  environment: string,
  schedule: Schedule,
  knowsTargets: boolean,
): Map<string, Finding[]> {
  const clusterTypes = validOfKind(schedule.objects, 'ClusterType');
  if (clusterTypes.length === 0) return new Map();
  const policies = policiesIn(schedule.objects).filter(canSelect);
  const found = [
    ...unmatchedPolicies(environment, schedule, policies, clusterTypes, knowsTargets),
    ...unmatchedConfig(schedule, policies, clusterTypes, knowsTargets),
    ...unscheduledTargets(schedule, policies),
  ];
  const byId = groupBy(found, ([id]) => [id]);
  return new Map([...byId].map(([id, entries]) => [id, entries.map(([, finding]) => finding)]));
}

/** Targets whose environment is not declared anywhere, and so are never scheduled. */
export function* checkTargetEnvironments(
  schedules: readonly Schedule[],
  declared: readonly string[],
): Generator<Finding> {
  for (const { name, environment, placeOf } of schedules.flatMap(({ elsewhere }) => elsewhere)) {
    if (declared.includes(environment)) continue;
    yield warning(
      'target-environment',
      placeOf('environment'),
      `The target ${name} is for the environment "${environment}", which is not declared, so it runs nowhere.`,
      `Correct the name, or add that environment. The nearest is ${nearest(environment, declared) ?? ''}.`,
    );
  }
}

function* unmatchedPolicies(
  environment: string,
  { targets, elsewhere }: Schedule,
  policies: readonly Policy[],
  clusterTypes: readonly ClusterType[],
  knowsTargets: boolean,
): Generator<[string, Finding]> {
  const selectTypes = selectorOver(clusterTypes);
  const selectTargets = selectorOver(targets);
  const present = new Set(targets.map(({ workload }) => workload));
  const selectAbsent = selectorOver(elsewhere.filter(({ workload }) => !present.has(workload)));

  for (const { manifest, forTargets, forClusterTypes } of policies) {
    if (selectTypes(forClusterTypes).length === 0)
      yield [manifest.id, selectsNothing(manifest, 'cluster type', forClusterTypes, clusterTypes)];
    const selected = selectTargets(forTargets);
    // A branch that was copied from another environment has its policies, but not its targets.
    const served = new Set(selected.map(({ labels }) => labels.workspace));
    const absent = selectAbsent(forTargets).find(({ labels }) => !served.has(labels.workspace));
    if (absent) yield [manifest.id, workloadAbsent(environment, manifest, absent)];
    else if (knowsTargets && selected.length === 0)
      yield [manifest.id, selectsNothing(manifest, 'target', forTargets, targets)];
  }
}

function workloadAbsent(environment: string, policy: Manifest, target: Target): Finding {
  return warning(
    'workload-absent',
    policy.placeOf('spec', 'deploymentTargetSelector'),
    `${environment} does not run the workload ${target.workload}, although ${policy.title} selects its target for ${target.environment}.`,
    `Each target names one environment, and an ephemeral one inherits none. Give the workload a target with "environment: ${environment}".`,
  );
}

function selectsNothing(
  { title, placeOf }: Manifest,
  noun: 'target' | 'cluster type',
  requirements: readonly Requirement[],
  candidates: readonly Selectable[],
): Finding {
  const field = noun === 'target' ? 'deploymentTargetSelector' : 'clusterTypeSelector';
  const unmet = requirements.find((one) => !candidates.some(({ labels }) => meets(labels, one)));
  const wanted = (unmet ? [unmet] : requirements).map(describeRequirement).join(' and ');
  const label =
    unmet &&
    nearest(
      wanted,
      candidates.flatMap(labelPairs).filter((pair) => !pair.startsWith('kustomize.toolkit.')),
    );
  const inSelector = ['labelSelector', 'matchLabels', unmet?.key ?? ''];
  return warning(
    'policy-unmatched',
    placeOf('spec', field, ...(unmet?.key === 'workspace' ? ['workspace'] : inSelector)),
    `${title} selects no ${noun}: ${candidates.length > 0 ? `none has ${wanted}` : 'this environment has none'}.`,
    `Correct the selector, or remove the policy.${label ? ` The nearest label is ${label}.` : ''}`,
  );
}

function* unscheduledTargets(
  { targets }: Schedule,
  policies: readonly Policy[],
): Generator<[string, Finding]> {
  const select = selectorOver(targets);
  const selected = new Set(policies.flatMap(({ forTargets }) => select(forTargets)));
  const requirements = policies.flatMap(({ forTargets }) => forTargets);
  for (const [index, target] of targets.filter((one) => !selected.has(one)).entries()) {
    const { name, labels, placeOf } = target;
    const unmet = index < MOST_HINTS ? requirements.filter((one) => !meets(labels, one)) : [];
    const label = nearest(labelPairs(target), unmet.map(describeRequirement));
    const hint = label ? ` The nearest label that a policy asks for is ${label}.` : '';
    const message = `No policy of ${target.environment} selects the target ${name}, so it runs nowhere.`;
    yield [
      name,
      warning(
        'target-unscheduled',
        placeOf('name'),
        message,
        `Add a policy, or correct its labels.${hint}`,
      ),
    ];
    if (name.length <= MAX_LABEL_LENGTH) continue;
    const tooLong = `The target ${name} is too long for a label, and blocks pull requests once it is scheduled.`;
    const fix = `Shorten the workload or target name by ${name.length - MAX_LABEL_LENGTH} characters.`;
    yield [name, warning('name-too-long', placeOf('name'), tooLong, fix)];
  }
}

function* unmatchedConfig(
  { objects, targets }: Schedule,
  policies: readonly Policy[],
  clusterTypes: readonly ClusterType[],
  knowsTargets: boolean,
): Generator<[string, Finding]> {
  const offered = new Set([
    ...clusterTypes.map(({ name }) => `cluster-type=${name}`),
    ...targets.map(({ name }) => `deployment-target=${name}`),
    ...[...clusterTypes, ...targets].flatMap(labelPairs),
  ]);
  // Where targets are unknown, policies still show which labels they carry.
  const asked = policies.flatMap(({ forTargets }) => forTargets.map(({ key }) => key));
  const unjudged = new Set(knowsTargets ? [] : [...TARGET_KEYS, ...asked]);
  const select = selectorOver(
    targets.map((one) => ({ ...one, labels: { ...one.labels, 'deployment-target': one.name } })),
  );
  const reach = new Map<string, boolean>();
  const reaches = (conditions: [string, string][], [target] = targets): boolean =>
    !target ||
    clusterTypes.some((clusterType) => {
      const open = conditions.filter(
        ([key, value]) =>
          value &&
          key !== 'cluster-type' &&
          (TARGET_KEYS.includes(key) || clusterType.labels[key] !== value),
      );
      return select(requirementsOf({ matchLabels: Object.fromEntries(open) })).some((one) =>
        conditions.every(([key, value]) => holds(key, value, { target: one, clusterType })),
      );
    });

  for (const config of objects.filter(isSelectedByLabels)) {
    if (config.kind === 'ConfigMap' && !isPlatformConfig(config)) continue;
    const conditions = conditionsOf(config.labels);
    const unmet = conditions.filter(
      ([key, value]) => value && !unjudged.has(key) && !offered.has(`${key}=${value}`),
    );
    for (const [key, value] of unmet.filter(([key]) => !TOOL_LABEL.test(key)))
      yield [config.id, unmatchedLabel(config, key, nearest(`${key}=${value}`, offered))];
    if (unmet.length > 0 || !knowsTargets) continue;
    if (remembered(reach, JSON.stringify(conditions), () => reaches(conditions))) continue;
    const message = `${config.title} is never used: no target and cluster type have all of its labels between them.`;
    const fix = 'Remove a label: each one narrows who gets the values.';
    yield [config.id, warning('config-label', config.placeOf('metadata', 'labels'), message, fix)];
  }
}
