import {
  fluxCanClone,
  isFullCommitId,
  isOnGitHub,
  schedulerCanWriteTo,
  urlFix,
} from '../read/addresses.js';
import { error, type Finding, warning } from '../finding.js';
import { type Manifest, validOfKind } from '../read/manifest.js';
import { checkHosts } from './hosts.js';

/** Checks how objects name repositories and commits, without looking any of them up. */
export function* checkReferences(manifests: readonly Manifest[]): Generator<Finding> {
  yield* checkHosts(manifests);
  for (const environment of validOfKind(manifests, 'Environment')) {
    yield* checkCloneUrl(environment, environment.spec.controlPlane.repo, 'controlPlane', 'repo');
  }
  for (const registration of validOfKind(manifests, 'WorkloadRegistration')) {
    const { repo } = registration.spec.workload;
    yield* checkCloneUrl(registration, repo, 'workload', 'repo');
  }
  for (const base of validOfKind(manifests, 'BaseRepo')) {
    yield* checkCloneUrl(base, base.spec.repo, 'repo');
    const { commit, branch } = base.spec;
    const place = base.placeOf('spec', 'commit');
    if (commit && !isFullCommitId(commit)) {
      const message = `${base.title} is pinned to "${commit}", but Flux needs a full commit id.`;
      yield error('commit-invalid', place, message, 'Write all 40 characters of the id.');
    } else if (!commit && base.name === 'main') {
      const message = `${base.title} has no commit, so every push to ${branch} arrives with no promotion.`;
      yield warning(
        'base-repo-unpinned',
        place,
        message,
        `Set spec.commit to a commit of ${branch}.`,
      );
    }
  }
  for (const { spec, title, placeOf } of validOfKind(manifests, 'GitOpsRepo')) {
    if (schedulerCanWriteTo(spec.repo)) continue;
    const message =
      `The scheduler cannot use the address of ${title}: it needs a URL on github.com, ` +
      'with no .git at the end.';
    yield error('repository-url', placeOf('spec', 'repo'), message, urlFix(spec.repo));
  }
}

function checkCloneUrl({ title, placeOf }: Manifest, url: string, ...field: string[]): Finding[] {
  if (!isOnGitHub(url) || fluxCanClone(url)) return [];
  const message = `Flux cannot clone the address of ${title}: it needs the https URL of a repository.`;
  return [error('repository-url', placeOf('spec', ...field), message, urlFix(url))];
}
