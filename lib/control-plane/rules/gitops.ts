import { fullName } from '../../../constructs/github/repository-address.js';
import { addressIn } from '../read/addresses.js';
import { groupBy } from '../collections.js';
import { error, type Finding, warning } from '../finding.js';
import type { Manifest } from '../read/manifest.js';
import type { Reference } from '../read/schemas.js';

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
    if (first && repositoryKey(spec) !== repositoryKey(first.gitops.spec)) {
      yield warning(
        'gitops-repositories-differ',
        placeOf('spec', 'repo'),
        `${environment} writes to ${repositoryKey(spec)}, but ${first.environment} writes to ` +
          `${repositoryKey(first.gitops.spec)}.`,
        'Name one GitOps repository in every environment, unless this is meant.',
      );
    }
  }
}

function repositoryKey({ repo }: Reference): string {
  const address = addressIn(repo);
  return address ? fullName(address).toLowerCase() : repo;
}

function branchKey(reference: Reference): string {
  return `${repositoryKey(reference)} ${reference.branch}`;
}
