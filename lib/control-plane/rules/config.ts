import { type Finding, warning } from '../finding.js';
import { type Manifest, validOfKind } from '../read/manifest.js';
import { labelPairs, requirementsOf, type Selectable } from './selectors.js';

const CONFIG_LABEL = 'platform-config';
const TOOL_LABEL = /(^|\/)managed-by$/;
/** Flux's own, which the scheduler skips, and those that only a team's Workload can answer. */
const UNJUDGED_LABELS = new Set([
  CONFIG_LABEL,
  'kustomize.toolkit.fluxcd.io/name',
  'kustomize.toolkit.fluxcd.io/namespace',
  'deployment-target',
  'workload',
  'workspace',
]);

/** Faults that a ConfigMap or ConfigSchema has in any environment. */
export function* checkConfig(manifests: readonly Manifest[]): Generator<Finding> {
  for (const config of manifests.filter(isSelectedByLabels)) {
    if (config.kind === 'ConfigMap' && config.labels[CONFIG_LABEL] !== 'true') {
      yield warning(
        'config-unlabelled',
        config.placeOf('metadata', 'labels', CONFIG_LABEL),
        `The scheduler does not read ${config.title}.`,
        `Give it the label ${CONFIG_LABEL}: "true".`,
      );
      continue;
    }
    for (const [key, value] of Object.entries(config.labels)) {
      if (value && TOOL_LABEL.test(key)) yield unmatchedLabel(config, key);
    }
  }
  for (const { spec, title, placeOf } of validOfKind(manifests, 'ConfigSchema')) {
    try {
      JSON.parse(spec.schema);
    } catch {
      const message = `The schema of ${title} is not JSON, so every target that it selects fails.`;
      yield warning('config-schema', placeOf('spec', 'schema'), message, 'Write it as JSON text.');
    }
  }
}

/** Only for the environment's `own` objects: those of main may be meant for another. */
export function* checkConfigReach(
  own: readonly Manifest[],
  all: readonly Manifest[],
  targets: readonly Selectable[],
): Generator<Finding> {
  const clusterTypes = all.filter((manifest) => manifest.kind === 'ClusterType');
  if (clusterTypes.length === 0 || clusterTypes.some(({ valid }) => !valid)) return;
  const offered = new Set([
    ...clusterTypes.map(({ name }) => `cluster-type=${name}`),
    ...[...clusterTypes, ...targets].flatMap(labelPairs),
  ]);
  // Most targets are in other repositories, but policies show which labels they carry.
  const targetKeys = new Set(
    validOfKind(all, 'SchedulingPolicy')
      .flatMap(({ spec }) => requirementsOf(spec.deploymentTargetSelector.labelSelector))
      .map(({ key }) => key),
  );
  for (const config of own.filter(isSelectedByLabels)) {
    if (config.kind === 'ConfigMap' && config.labels[CONFIG_LABEL] !== 'true') continue;
    for (const [key, value] of Object.entries(config.labels)) {
      const mayMatch = !value || UNJUDGED_LABELS.has(key) || targetKeys.has(key);
      if (!mayMatch && !offered.has(`${key}=${value}`)) yield unmatchedLabel(config, key);
    }
  }
}

function isSelectedByLabels({ kind, name, valid }: Manifest): boolean {
  const isConfigMap = kind === 'ConfigMap' && !name.startsWith('azure-app-config');
  return valid && (isConfigMap || kind === 'ConfigSchema');
}

function unmatchedLabel({ labels, title, placeOf }: Manifest, key: string): Finding {
  const value = labels[key] ?? '';
  const message =
    key === 'cluster-type'
      ? `${title} is never used: this environment has no ClusterType ${value}.`
      : `${title} is dropped unless the cluster type or the target also has the label ${key}: ${value}.`;
  const fix = 'Correct or remove the label: each one narrows who gets the values.';
  return warning('config-label', placeOf('metadata', 'labels', key), message, fix);
}
