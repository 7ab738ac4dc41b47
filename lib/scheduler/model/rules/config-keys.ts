/** The keys of the platform configuration that a target's pods need in order to start. */
import { isRecord, readDocuments } from '../read/documents.js';
import { configMapsIn, type Manifest, readManifests } from '../read/manifest.js';
import { mapsIn } from '../read/nested.js';

/** The ConfigMap that the seeded `config` template renders for each target. */
export const PLATFORM_CONFIG = 'platform-config';
/** Kubernetes allows no other key, so these are also safe in a command line. */
const KEY = /^[-.\w]+$/;

/** The keys that `manifests` require, and that neither they nor the `rendered` configuration hold. */
export function missingConfigKeys(manifests: readonly Manifest[], rendered: string): string[] {
  const held = new Set([...keysIn(manifests), ...configKeysIn(rendered)]);
  return [...requiredKeys(manifests)].filter((key) => !held.has(key));
}

/** The keys that a target's `platform-config.yaml` delivers. */
export function configKeysIn(rendered: string): string[] {
  return keysIn(
    [...readDocuments(rendered, {})]
      .flatMap((document) => ('value' in document ? readManifests(document) : []))
      .filter((item) => 'id' in item),
  );
}

function keysIn(manifests: readonly Manifest[]): string[] {
  return configMapsIn(manifests)
    .filter(({ name }) => name === PLATFORM_CONFIG)
    .flatMap(({ spec }) => Object.keys(spec));
}

/** A pod names a key in a variable, or among the items of a plain or projected volume. */
function requiredKeys(manifests: readonly Manifest[]): Set<string> {
  const keys = new Set<string>();
  for (const { configMapKeyRef, configMap } of mapsIn(...manifests.map(({ whole }) => whole))) {
    const source = configMapKeyRef ?? configMap;
    if (!isRecord(source) || source.name !== PLATFORM_CONFIG || source.optional === true) continue;
    for (const item of [source, source.items].flat()) {
      if (isRecord(item) && typeof item.key === 'string' && KEY.test(item.key)) keys.add(item.key);
    }
  }
  return keys;
}
