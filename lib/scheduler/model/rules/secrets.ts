/** Secrets that everyone can read, and encrypted ones that nothing would decrypt. */
import pMap from 'p-map';
import { type Finding, warning } from '../finding.js';
import { isEncrypted, SECRET_ENCRYPTED } from '../read/ciphertext.js';
import type { Manifest } from '../read/manifest.js';
import { fieldAt, mapsIn, textAt } from '../read/nested.js';
import { type Snapshot, textOf } from '../read/snapshot.js';
import type { Sources } from '../read/sources.js';
import { followTarget, isDecrypted, TARGETS_AT_ONCE } from '../read/target-manifests.js';
import { folderOf, RECONCILER_FILE } from '../schedule/files.js';
import type { Schedule } from '../schedule/schedule.js';
import type { Target } from '../schedule/targets.js';

const WHERE_SECRETS_GO =
  "Keep it among the workload's own manifests, encrypted with SOPS, as docs/secrets.md describes.";

/** For the control plane's own files, from which the scheduler delivers only ConfigMaps. */
export function* checkSecrets(manifests: readonly Manifest[]): Generator<Finding> {
  for (const { id, title, whole, placeOf } of manifests) {
    if (!id.startsWith('Secret ')) continue;
    const maps = [...mapsIn(fieldAt(whole, 'data'), fieldAt(whole, 'stringData'))];
    if (isEncrypted(whole)) {
      const message = `${title} is encrypted by SOPS. Nothing decrypts the control plane, and no Secret there reaches a workload.`;
      yield warning(SECRET_ENCRYPTED, placeOf(), message, WHERE_SECRETS_GO);
    } else if (maps.some((map) => Object.keys(map).some((key) => textAt(map, key)))) {
      const message = `${title} is not encrypted, so whoever can read this repository has its values. It reaches no workload.`;
      yield warning('secret-plain', placeOf(), message, `Replace its values. ${WHERE_SECRETS_GO}`);
    }
  }
}

/**
 * With `existing`, the files of the GitOps branch, reads only the targets whose sync changes.
 * The preview of a folder downloads only what is being released, so that it stays quick.
 */
export async function checkDecryption(
  sources: Sources,
  { assignments, files }: Schedule,
  existing?: Snapshot,
): Promise<Finding[]> {
  const toRead = new Map<Target, Sources>();
  for (const assignment of assignments.filter(({ target }) => !isDecrypted(target))) {
    const path = `${folderOf(assignment)}/${RECONCILER_FILE}`;
    const running = textOf(existing?.files.get(path));
    if (running !== undefined && running === files?.get(path)) continue;
    const { commit } = assignment.target.manifests;
    const isReleased = commit && running?.includes(commit) === false;
    toRead.set(assignment.target, isReleased ? sources : (sources.offline ?? sources));
  }
  const found = await pMap(toRead, ([target, from]) => undecrypted(from, target), {
    concurrency: TARGETS_AT_ONCE,
  });
  return found.flat();
}

async function undecrypted(sources: Sources, target: Target): Promise<Finding[]> {
  // The files show it, so neither Kustomize nor Helm is run.
  const sync = await followTarget(sources, target, {});
  const ofChart = sync?.findings.find(({ rule }) => rule === SECRET_ENCRYPTED);
  const file = (ofChart ?? sync?.encrypted)?.file;
  if (file === undefined) return [];
  return [
    warning(
      SECRET_ENCRYPTED,
      target.placeOf('manifests'),
      `The file ${file} of ${target.name} is encrypted by SOPS, and nothing would decrypt it.`,
      ofChart?.fix ??
        'Add "decryption: sops" to the manifests of the target, and put its key on the members, as docs/secrets.md describes.',
    ),
  ];
}
