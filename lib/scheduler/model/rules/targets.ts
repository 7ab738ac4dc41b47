import { groupBy } from '../../../base/collections.js';
import { shortId } from '../../../base/words.js';
import { error, type Finding, type Place } from '../finding.js';
import { type Manifest, validOfKind } from '../read/manifest.js';
import type { Labels } from '../read/schemas.js';

/** The only form in which the seeded templates take a target's `commit`. */
export function isTargetCommit(commit: string): boolean {
  return /^[0-9a-f]{40}$/.test(commit);
}

/** Checks every target's commit, whichever environment the target is for. */
export function* checkTargetCommits(manifests: readonly Manifest[]): Generator<Finding> {
  for (const { title, spec, placeOf } of validOfKind(manifests, 'DeploymentTarget')) {
    yield* checkCommit(title, spec.manifests, placeOf('spec', 'manifests', 'commit'));
  }
  for (const { title, spec, placeOf } of validOfKind(manifests, 'Workload')) {
    for (const [index, target] of (spec.deploymentTargets ?? []).entries()) {
      const place = placeOf('spec', 'deploymentTargets', index, 'manifests', 'commit');
      yield* checkCommit(`The target ${target.name} of ${title}`, target.manifests, place);
    }
  }
}

function checkCommit(subject: string, { commit }: Labels, place: Place): Finding[] {
  if (commit === undefined || isTargetCommit(commit)) return [];
  return [
    error(
      'commit-invalid',
      place,
      `${subject} is pinned to ${JSON.stringify(commit)}, which is not a full commit id.`,
      'Write all 40 hex digits of the id, in lowercase. "kalypso-bootstrap workload release" looks up the id of a tag.',
    ),
  ];
}

/** A version that only a later environment has would arrive there without having run. */
export function* checkVersions(
  manifests: readonly Manifest[],
  environments: readonly string[],
): Generator<Finding> {
  const pinned = validOfKind(manifests, 'DeploymentTarget').filter(
    ({ spec }) => spec.manifests.commit && environments.includes(spec.environment),
  );
  const bySource = groupBy(
    pinned,
    ({
      labels,
      spec: {
        manifests: { repo = '', branch },
      },
    }) => [
      JSON.stringify([
        labels.workload,
        repo.replace(/(\.git)?\/*$/, '').toLowerCase(),
        branch || 'main',
      ]),
    ],
  );
  for (const targets of bySource.values()) {
    const versions = [...groupBy(targets, ({ spec }) => [spec.environment])].map(([name, own]) => ({
      name,
      commits: [...new Set(own.map(({ spec }) => releaseIn(spec.manifests)))].sort(),
    }));
    const last = targets.at(-1);
    if (!last || new Set(versions.map(({ commits }) => commits.join())).size === 1) continue;
    const workload = last.labels.workload ?? '';
    const listed = versions.map(
      ({ name, commits }) =>
        `${name} has ${commits.map((one) => one.replace(/^\S+/, shortId)).join(', ')}`,
    );
    yield error(
      'versions-differ',
      last.placeOf('spec', 'manifests', 'commit'),
      `The environments must get the same version of ${workload}, or one arrives untested: ${listed.join('; ')}.`,
      `"kalypso-bootstrap workload release ${workload}" gives them all one.`,
    );
  }
}

/** Two attempts are two releases, because a hold applies to only one of them. */
function releaseIn({ commit = '', attempt }: Labels): string {
  return attempt ? `${commit} (attempt ${attempt})` : commit;
}
