/** The keys of the platform configuration that a target's pods need in order to start. */
import { isRecord, readDocuments } from '../../control-plane/read/documents.js';
import { configMapsIn, type Manifest, readManifests } from '../../control-plane/read/manifest.js';
import { mapsIn } from '../nested.js';

const PLATFORM_CONFIG = 'platform-config';
/** Kubernetes allows no other key, so these are also safe in a command line. */
const KEY = /^[-.\w]+$/;

/** The keys that `manifests` require, and that neither they nor the `rendered` configuration hold. */
export function missingConfigKeys(manifests: readonly Manifest[], rendered: string): string[] {
  const delivered = [...readDocuments(rendered, {})]
    .flatMap((document) => ('value' in document ? readManifests(document) : []))
    .filter((item) => 'id' in item);
  const held = configMapsIn([...manifests, ...delivered])
    .filter(({ name }) => name === PLATFORM_CONFIG)
    .flatMap(({ spec }) => Object.keys(spec));
  return [...requiredKeys(manifests)].filter((key) => !held.includes(key));
}

function requiredKeys(manifests: readonly Manifest[]): Set<string> {
  const keys = new Set<string>();
  for (const value of mapsIn(...manifests.map(({ whole }) => whole))) {
    if (!isRecord(value.configMapKeyRef)) continue;
    const { name, key, optional } = value.configMapKeyRef;
    if (name === PLATFORM_CONFIG && optional !== true && typeof key === 'string' && KEY.test(key))
      keys.add(key);
  }
  return keys;
}

/** A command that writes the ConfigMap which gives these keys to one workload. */
export function commandToAdd(keys: readonly string[], workload: string): string {
  const literals = keys.map((key) => `--from-literal=${key}=VALUE`).join(' ');
  return (
    `kubectl create configmap ${workload}-config ${literals} --dry-run=client --output=yaml | ` +
    `kubectl label --local --filename=- ${PLATFORM_CONFIG}=true workload=${workload} --output=yaml > ${workload}-config.yaml`
  );
}
