import type { Finding, Place } from './finding.js';
import { type Sync, unknownSync } from './read/sync.js';
import { type Manifest, validOfKind } from './read/manifest.js';
import { checkContents, judged } from './rules/contents.js';
import { checkNamespace, manifestsIn } from './rules/environment.js';
import type { Reference } from './read/schemas.js';
import { follow, pointerAt, type Sources } from './read/sources.js';
import { assignedFolders } from './rules/policies.js';
import { readWorkloads, type Workloads } from './workloads.js';

/** What the scheduler would write for an environment. */
export interface Assignments extends Pick<Workloads, 'unread' | 'mayHaveMore'> {
  /** Each as `<cluster type>/<target>`. */
  readonly folders: readonly string[];
}

export interface CheckedEnvironment {
  readonly assignments: () => Assignments;
  readonly findings: readonly Finding[];
  readonly clusterTypes: string[];
  readonly baseRepos: readonly Manifest<Reference>[];
  readonly gitopsRepos: readonly Manifest<Reference>[];
}

/** Follows an environment's own objects to all else that the scheduler would give it. */
export async function checkEnvironment(
  sources: Sources,
  own: Sync,
  place: Place,
  name?: string,
): Promise<CheckedEnvironment> {
  const baseRepos = validOfKind(own.manifests, 'BaseRepo');
  const bases: Sync[] = [];
  for (const base of baseRepos) bases.push(await follow(sources, pointerAt(base, base.spec)));

  const manifests = manifestsIn({ own, bases });
  // A BaseRepo that is broken, or comes from another one, may supply anything.
  const allBaseRepos = manifests.filter(({ kind }) => kind === 'BaseRepo');
  if (allBaseRepos.length > baseRepos.length) bases.push(unknownSync());

  const gitopsRepos = validOfKind(manifests, 'GitOpsRepo');
  const destinations: Finding[] = [];
  for (const gitops of gitopsRepos) {
    destinations.push(...(await sources.checkDestination(pointerAt(gitops, gitops.spec))));
  }
  const {
    targets,
    findings: workloads,
    unread,
    mayHaveMore,
  } = await readWorkloads(sources, manifests, name);

  return {
    assignments: () => ({
      folders: assignedFolders(manifests, targets),
      unread,
      mayHaveMore: mayHaveMore || [own, ...bases].some(({ complete }) => !complete),
    }),
    findings: [
      ...checkContents(own),
      ...judged([...bases.flatMap(checkContents), ...destinations], [own]),
      ...workloads,
      ...checkNamespace({ name, place, own, bases, targets }),
    ],
    clusterTypes: manifests.filter(({ kind }) => kind === 'ClusterType').map((type) => type.name),
    baseRepos,
    gitopsRepos,
  };
}
