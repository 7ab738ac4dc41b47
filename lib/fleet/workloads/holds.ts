/**
 * A hold is configuration on an environment's branch that says: where a workload's target names
 * this release, run that version. The seeded templates and `templates/scripts/holds.py` read it too.
 */
import { shortId } from '../../base/words.js';
import type { CheckedControlPlane } from '../../scheduler/model/control-plane.js';
import { configMapsIn, type Manifest } from '../../scheduler/model/read/manifest.js';
import type { Labels } from '../../scheduler/model/read/schemas.js';
import { CONFIG_LABEL, isPlatformConfig } from '../../scheduler/model/schedule/config.js';
import { toYaml } from '../proposals/yaml-edit.js';
import { parseRevision, revisionOf, type Version } from './revision.js';

export const HOLDS_FOLDER = 'holds';
/** On the source that the seeded template renders: the commit that the target names, while held. */
export const HELD_FROM_ANNOTATION = 'kalypso-bootstrap/held-from';
export const HOLD_PREFIX = 'kalypsoHold-';
const KEY = new RegExp(`^${HOLD_PREFIX}([0-9a-f]{40})(?:-(.+))?$`);

/** One release of a commit. Releasing a held commit again raises `attempt`, which ends the hold. */
export interface Release {
  readonly commit: string;
  readonly attempt?: string;
}

export interface Hold {
  readonly workload: string;
  readonly release: Release;
  readonly runs: Version;
  readonly manifest: Manifest;
}

export function holdKey({ commit, attempt }: Release): string {
  return HOLD_PREFIX + (attempt ? `${commit}-${attempt}` : commit);
}

export function releaseOf({ commit = '', attempt }: Labels): Release {
  return { commit, attempt };
}

/** All holds among an environment's objects, including those that a later release has ended. */
export function holdsIn(objects: readonly Manifest[]): Hold[] {
  return configMapsIn(objects)
    .filter(isPlatformConfig)
    .flatMap((manifest) =>
      Object.entries(manifest.spec).flatMap(([key, value]) => {
        const [, commit, attempt] = KEY.exec(key) ?? [];
        const [{ workload }, runs] = [manifest.labels, parseRevision(value)];
        return workload && commit && runs
          ? [{ workload, release: { commit, attempt }, runs, manifest }]
          : [];
      }),
    );
}

export function holdsEverywhere({ environments }: CheckedControlPlane): Hold[] {
  return environments.flatMap(({ outcome }) => holdsIn(outcome().schedule.objects));
}

/** The hold that applies to a target of `workload` with these manifests. */
export function holdOn(
  holds: readonly Hold[],
  workload: string,
  manifests: Labels,
): Hold | undefined {
  const key = holdKey(releaseOf(manifests));
  return holds.find((one) => one.workload === workload && holdKey(one.release) === key);
}

/**
 * The `attempt` for a release of `commit`. A hold outlives the release that it was for, so a new
 * release must differ from that. `current` are the manifests of the workload's targets as they are.
 */
export function attemptFor(
  holds: readonly Hold[],
  workload: string,
  commit: string,
  current: readonly Labels[] = [],
): string | undefined {
  const made = current
    .filter((one) => one.commit === commit)
    .map((one) => Number(one.attempt) || 1);
  for (let count = Math.max(1, ...made); ; count++) {
    const attempt = count > 1 ? String(count) : undefined;
    if (!holdOn(holds, workload, { commit, ...(attempt && { attempt }) })) return attempt;
  }
}

/** Each hold has a file of its own, so that promotion can add one without ending another. */
export function holdFile(
  workload: string,
  release: Release,
  runs: Version,
): { readonly name: string; readonly text: string } {
  const name = [workload, shortId(release.commit), release.attempt].filter(Boolean).join('-');
  const comment = `# Keeps ${workload} rolled back here until its next release. After that it has no effect.\n`;
  const text = toYaml({
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: {
      name: `hold-${name.toLowerCase().replace(/[^a-z0-9]+/g, '-')}`,
      labels: { [CONFIG_LABEL]: 'true', workload },
    },
    data: { [holdKey(release)]: revisionOf(runs) },
  });
  return { name, text: comment + text };
}
