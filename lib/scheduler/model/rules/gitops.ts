import { addressIn, repositoryKey } from '../read/addresses.js';
import { groupBy } from '../../../base/collections.js';
import { error, type Finding, warning } from '../finding.js';
import type { Manifest } from '../read/manifest.js';
import type { Reference } from '../read/schemas.js';
import type { Snapshot } from '../read/snapshot.js';
import { fateOf, type Layout } from '../schedule/files.js';

export interface Destination {
  readonly environment: string;
  readonly gitops: Manifest<Reference>;
}

/** Compares where the environments write, with each other and with the `sources` they read. */
export function* checkDestinations(
  destinations: readonly Destination[],
  sources: readonly Reference[],
): Generator<Finding> {
  const known = destinations.filter(({ gitops }) => addressIn(gitops.spec.repo));
  const byBranch = groupBy(known, ({ gitops }) => [branchKey(gitops.spec)]);
  const sourceBranches = new Set(sources.map(branchKey));
  const [first] = known;

  for (const { environment, gitops } of known) {
    const { spec, placeOf } = gitops;
    const owner = byBranch.get(branchKey(spec))?.[0]?.environment;
    const fix = `Give ${environment} a branch of its own in the GitOps repository.`;
    if (sourceBranches.has(branchKey(spec))) {
      const message = `${environment} writes to a control-plane branch, whose folders it would delete.`;
      yield error('gitops-branch-shared', placeOf('spec', 'branch'), message, fix);
    } else if (owner !== undefined && owner !== environment) {
      const message = `${environment} and ${owner} both write to ${spec.branch}, and close each other's pull requests.`;
      yield error('gitops-branch-shared', placeOf('spec', 'branch'), message, fix);
    }
    if (first && repositoryKey(spec.repo) !== repositoryKey(first.gitops.spec.repo)) {
      yield warning(
        'gitops-repositories-differ',
        placeOf('spec', 'repo'),
        `${environment} writes to ${repositoryKey(spec.repo)}, but ${first.environment} writes to ` +
          `${repositoryKey(first.gitops.spec.repo)}.`,
        'Name one GitOps repository in every environment, unless this is meant.',
      );
    }
  }
}

export function checkStaleFiles({ branch, files }: Snapshot, layout: Layout): Finding[] {
  return [...files.keys()]
    .filter((file) => fateOf(file, layout) === 'stale')
    .map((file) =>
      warning(
        'gitops-file-stale',
        { branch, file, line: 1 },
        "The scheduler does not write this file, and never deletes one in a scheduled target's folder.",
        'Delete it yourself. A second copy of an object fails the sync of every member cluster.',
      ),
    );
}

function branchKey(reference: Reference): string {
  return `${repositoryKey(reference.repo)} ${reference.branch}`;
}
