/**
 * The keys of the platform configuration that a target's pods need in order to start.
 * A running pod does not notice that a key is gone, so nothing fails until it next starts.
 */
import pMap from 'p-map';
import { type Finding, warning } from '../finding.js';
import { isRecord, readDocuments } from '../read/documents.js';
import { configMapsIn, type Manifest, readManifests } from '../read/manifest.js';
import { mapsIn } from '../read/nested.js';
import { type Snapshot, textOf } from '../read/snapshot.js';
import type { Sources } from '../read/sources.js';
import { fails } from '../read/sync.js';
import { followTarget, TARGETS_AT_ONCE } from '../read/target-manifests.js';
import { type Assignment, describePair } from '../schedule/assignments.js';
import { CONFIG_FILE, folderOf, RECONCILER_FILE } from '../schedule/files.js';
import type { Schedule } from '../schedule/schedule.js';

/** The ConfigMap that the seeded `config` template renders for each target. */
export const PLATFORM_CONFIG = 'platform-config';
/** Kubernetes allows no other key, so these are also safe in a command line. */
const KEY = /^[-.\w]+$/;
const RULE = 'config-key-missing';

/** The keys that `manifests` require, and that neither they nor the `rendered` configuration hold. */
export function missingConfigKeys(manifests: readonly Manifest[], rendered: string): string[] {
  const held = new Set([...keysIn(manifests), ...configKeysIn(rendered)]);
  return [...requiredKeys(manifests)].filter((key) => !held.has(key));
}

/** The keys that a target's `platform-config.yaml` delivers. */
function configKeysIn(rendered: string): string[] {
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

/** Reads a target's manifests only if it loses a key or gets another commit, compared with `existing`. */
export async function checkNeededKeys(
  sources: Sources,
  { assignments, files }: Schedule,
  existing: Snapshot,
): Promise<Finding[]> {
  const check = async (assignment: Assignment): Promise<Finding[]> => {
    const { target } = assignment;
    const path = `${folderOf(assignment)}/${CONFIG_FILE}`;
    const [before, after] = [textOf(existing.files.get(path)) ?? '', files?.get(path)];
    // The scheduler leaves the file as it is when it renders none.
    if (after === undefined) return [];
    const kept = before === after ? undefined : new Set(configKeysIn(after));
    const lost = kept ? configKeysIn(before).filter((key) => !kept.has(key)) : [];
    const running = textOf(existing.files.get(`${folderOf(assignment)}/${RECONCILER_FILE}`));
    const { commit } = target.manifests;
    const isReleased = commit && running !== undefined && !running.includes(commit);
    if (lost.length === 0 && !isReleased) return [];

    const sync = await followTarget(sources, target);
    const missing = missingConfigKeys(sync?.manifests ?? [], after);
    const place = target.placeOf('manifests');
    const subject = `${describePair(assignment)} in ${target.environment}`;
    const fix = `Keep each key in a ConfigMap that reaches ${target.name} for as long as its version needs it.`;
    if (missing.length > 0) {
      const isTaken = missing.every((key) => lost.includes(key));
      const message = `The pods of ${subject} cannot start without ${missing.join(', ')} in ${PLATFORM_CONFIG}, which ${isTaken ? 'this change takes away' : 'they would not get'}.`;
      return [warning(RULE, place, message, fix)];
    }
    if (lost.length === 0 || !sync || (sync.complete && !fails(sync))) return [];
    const message = `This change takes ${lost.join(', ')} away from ${subject}. Its manifests cannot be read in full, so its pods may need that.`;
    return [warning(RULE, place, message, `${fix} To check a clone of them, add --source.`)];
  };
  return (await pMap(assignments, check, { concurrency: TARGETS_AT_ONCE })).flat();
}
