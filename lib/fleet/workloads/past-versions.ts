/** The versions of a target that an environment has run, from the history of its GitOps branch. */
import * as names from '../../../constructs/member-layout.js';
import { at, type GitHub, readFile } from '../../services/github/client.js';
import { latestStatuses } from '../../services/github/statuses.js';
import { unlessAbsent, unlessHidden } from '../../services/http.js';
import type { Pair } from '../../scheduler/model/schedule/assignments.js';
import { folderOf, RECONCILER_FILE } from '../../scheduler/model/schedule/files.js';
import type { BranchAddress } from '../proposals/draft.js';
import { renderedVersion } from './rendered.js';
import type { Version } from './revision.js';

/** Each costs a request. A change of configuration is one too. */
const MOST_COMMITS = 100;

export interface PastVersion extends Version {
  /** Whether a member reported this target as failing on the last commit that had this version. */
  readonly hasFailed: boolean;
}

/** Newest first, starting with the version that is merged now. Reads only as far as it is asked. */
export async function* pastVersions(
  github: GitHub,
  gitops: BranchAddress,
  pair: Pair,
): AsyncGenerator<PastVersion> {
  const { repository, branch } = gitops;
  const path = `${folderOf(pair)}/${RECONCILER_FILE}`;
  const listed = await unlessAbsent(
    github.repos.listCommits({ ...at(repository), sha: branch, path, per_page: MOST_COMMITS }),
  );
  let [last, newer]: [string, string?] = [branch];
  for (const { sha, parents } of listed?.data ?? []) {
    const version = await versionOn(github, { repository, branch: sha }, pair);
    if (version && version.commit !== newer)
      yield { ...version, hasFailed: await isFailing(github, { repository, branch: last }, pair) };
    [last, newer] = [parents[0]?.sha ?? sha, version?.commit];
  }
}

/** The version that a branch or commit of the GitOps repository has for a target. */
export async function versionOn(
  github: GitHub,
  { repository, branch }: BranchAddress,
  pair: Pair,
): Promise<Version | undefined> {
  const file = await readFile(github, repository, branch, `${folderOf(pair)}/${RECONCILER_FILE}`);
  const { commit, tag } = renderedVersion(file?.text ?? '');
  return commit ? { commit, ...(tag && { tag }) } : undefined;
}

async function isFailing(
  github: GitHub,
  { repository, branch: ref }: BranchAddress,
  { target: { environment, name }, clusterType }: Pair,
): Promise<boolean> {
  const statuses = (await unlessHidden(latestStatuses(github, repository, ref))) ?? [];
  // The seeded templates name what they make after the target's namespace.
  const own = new RegExp(`/${environment}-${clusterType.name}-${name}(-[0-9a-f]{8})?$`);
  return statuses.some(({ context, state }) => {
    const [, , member = ''] = context.split('/');
    if (context !== names.reportContext(member, environment) || state !== 'failure') return false;
    const prefix = names.causeContext(member, environment);
    return statuses.some((cause) => cause.context.startsWith(prefix) && own.test(cause.context));
  });
}
