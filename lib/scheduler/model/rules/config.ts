import { type Finding, warning } from '../finding.js';
import { type Manifest, validOfKind } from '../read/manifest.js';
import { CONFIG_LABEL, isAppConfiguration, isPlatformConfig } from '../schedule/config.js';
import { checkValues } from './values.js';

export const TOOL_LABEL = /(^|\/)managed-by$/;

/** Faults that a ConfigMap or ConfigSchema has in any environment. */
export function* checkConfig(manifests: readonly Manifest[]): Generator<Finding> {
  for (const config of manifests.filter(isSelectedByLabels)) {
    if (config.kind === 'ConfigMap' && !isPlatformConfig(config)) {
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
  yield* checkValues(manifests);
  for (const { spec, title, placeOf } of validOfKind(manifests, 'ConfigSchema')) {
    try {
      JSON.parse(spec.schema);
    } catch {
      const message = `The schema of ${title} is not JSON, so every target that it selects fails.`;
      yield warning('config-schema', placeOf('spec', 'schema'), message, 'Write it as JSON text.');
    }
  }
}

export function isSelectedByLabels(manifest: Manifest): boolean {
  const isConfigMap = manifest.kind === 'ConfigMap' && !isAppConfiguration(manifest);
  return manifest.valid && (isConfigMap || manifest.kind === 'ConfigSchema');
}

export function unmatchedLabel(
  { labels, title, placeOf }: Manifest,
  key: string,
  nearest?: string,
): Finding {
  const value = labels[key] ?? '';
  const message =
    key === 'cluster-type'
      ? `${title} is never used: this environment has no ClusterType ${value}.`
      : `${title} is dropped unless the cluster type or the target also has the label ${key}: ${value}.`;
  const fix = `Correct or remove the label: each one narrows who gets the values.${nearest ? ` The nearest is ${nearest}.` : ''}`;
  return warning('config-label', placeOf('metadata', 'labels', key), message, fix);
}
