/** Reads from GitHub how far an environment's pinned commit has come. */
import type { RepositoryAddress } from '../../../constructs/github/repository-address.js';
import { at, type GitHub, readFile } from '../../clients/github.js';
import { unlessAbsent } from '../../clients/http.js';
import { latestStatuses } from '../../clients/statuses.js';
import { TRACKING_FILE } from '../../control-plane/schedule/files.js';
import type { Repositories } from '../../installation/repositories.js';

export interface CommitStatus {
  readonly state: string;
  readonly description: string;
  readonly url?: string;
  readonly time: number;
}

/** The commit with which the GitOps branch took the pinned commit. */
export interface Merge {
  readonly commit: string;
  readonly time: number;
  readonly isLabelled: boolean;
  readonly pullRequest?: string;
  /** What health-gate.yaml has recorded on it. */
  readonly gate?: CommitStatus;
}

export interface Progress {
  /** The status `kalypso/<env>` of the pinned commit. */
  readonly shown?: CommitStatus;
  readonly merge?: Merge;
  /** When cd.yaml pinned the commit. Unset once it is merged, and if something else pinned it. */
  readonly pinnedAt?: number;
}

export async function readProgress(
  github: GitHub,
  { controlPlane, gitops }: Repositories,
  { name, branch, pin }: { name: string; branch: string; pin: string },
): Promise<Progress> {
  const [shown, tracked] = await Promise.all([
    readStatus(github, controlPlane, pin, `kalypso/${name}`),
    readFile(github, gitops, branch, TRACKING_FILE),
  ]);
  if (tracked?.text.trim() === pin)
    return { shown, merge: await readMerge(github, gitops, branch) };
  if (shown?.state === 'pending') return { shown, pinnedAt: shown.time };
  // A rollback leaves the commit's earlier success in place, and a cancelled run may set no status.
  const last = await lastChange(github, controlPlane, name, 'base-repo.yaml');
  const isPromotion = last?.message === `Promote ${pin} to ${name}`;
  return { shown, pinnedAt: isPromotion ? last.time : undefined };
}

async function readStatus(
  github: GitHub,
  repository: RepositoryAddress,
  ref: string,
  context: string,
): Promise<CommitStatus | undefined> {
  const statuses = await latestStatuses(github, repository, ref);
  const found = statuses.find((status) => status.context === context);
  if (!found) return undefined;
  const { state, description, target_url: url, created_at: time } = found;
  return { state, description: description ?? '', url: url ?? undefined, time: Date.parse(time) };
}

async function lastChange(
  github: GitHub,
  repository: RepositoryAddress,
  branch: string,
  path: string,
): Promise<{ sha: string; message: string; time: number } | undefined> {
  const reading = github.repos.listCommits({ ...at(repository), sha: branch, path, per_page: 1 });
  const last = (await unlessAbsent(reading))?.data[0];
  if (!last) return undefined;
  const { message, committer } = last.commit;
  return { sha: last.sha, message: message.trim(), time: Date.parse(committer?.date ?? '') };
}

/** Finds what `git log --first-parent -1 -- <tracking file>` finds for health-gate.yaml. */
async function readMerge(
  github: GitHub,
  gitops: RepositoryAddress,
  branch: string,
): Promise<Merge | undefined> {
  const change = await lastChange(github, gitops, branch, TRACKING_FILE);
  if (!change) return undefined;
  const listed = await github.paginate(
    github.repos.listCommits,
    { ...at(gitops), sha: branch, per_page: 100 },
    ({ data }, done) => {
      if (data.some(({ sha }) => sha === change.sha)) done();
      return data;
    },
  );
  const commits = new Map(listed.map((commit) => [commit.sha, commit]));
  const descendants = new Set([change.sha]);
  // A Set's iterator also visits what is added meanwhile.
  for (const known of descendants)
    for (const { sha, parents } of listed)
      if (parents.some((parent) => parent.sha === known)) descendants.add(sha);
  let merged = listed[0];
  while (merged?.parents[0] && descendants.has(merged.parents[0].sha))
    merged = commits.get(merged.parents[0].sha);
  if (!merged) return undefined;

  const [gate, { data: pulls }] = await Promise.all([
    readStatus(github, gitops, merged.sha, `kalypso/gate/${branch}`),
    github.repos.listPullRequestsAssociatedWithCommit({ ...at(gitops), commit_sha: merged.sha }),
  ]);
  const pull = pulls.find(({ merged_at, base }) => merged_at && base.ref === branch);
  return {
    commit: merged.sha,
    time: Date.parse(merged.commit.committer?.date ?? ''),
    isLabelled: pull?.labels.some((label) => label.name === 'promoted') === true,
    pullRequest: pull?.html_url,
    gate,
  };
}
