import { headOf, openPullRequests, readFile } from '../../../services/github/client.js';
import { someOf } from '../../../base/words.js';
import type { GitHubResource, OnBranch, OnGitHub } from '../managed-resource.js';
import { isSameRepository } from '../managed-resource.js';
import type { ResourceContext, ResourceKind } from '../resource-kind.js';
import { areOurCommits, type Commit, isOurCommit } from './commits.js';
import { get, homeOf, send } from './requests.js';

interface Comparison {
  readonly behind_by: number;
  readonly total_commits: number;
  readonly commits: readonly Commit[];
}

/** Undefined when the base is gone, or the two have no history in common. */
function compare(
  live: ResourceContext,
  branch: GitHubResource,
  base: string,
): Promise<Comparison | undefined> {
  return get(live, branch, '/compare/{basehead}', { basehead: `${base}...${branch.name}` });
}

/** Whether the branch is what it was cut from, plus commits of ours. */
async function holdsOnlyOurs(live: ResourceContext, branch: GitHubResource): Promise<boolean> {
  const source = branch.identity.value;
  if (source === undefined) return false;
  const comparison = await compare(live, branch, source);
  if (!comparison || comparison.commits.length < comparison.total_commits) return false;
  // A source branch may have moved on since, but a source commit must be in the history.
  if (comparison.behind_by > 0 && /^[0-9a-f]{40}$/.test(source)) return false;
  return areOurCommits(live, branch, comparison.commits);
}

/** A branch carries no mark. Its identity is a commit that we wrote on it, or else its source. */
export const branch: ResourceKind<string, OnGitHub> = {
  type: 'github_branch',
  noun: 'branch',
  service: 'github',
  identify: ({ branch: name, source_sha: commit, source_branch: source }) => ({
    name: String(name),
    identity: { value: typeof commit === 'string' && commit !== '' ? commit : String(source) },
  }),
  find: (resource, live) =>
    headOf(live.services.github, resource.location.repository, resource.name),
  async isOurs(resource, _, live) {
    const written = live.inState.find((one) => branch.holds?.(resource, one.location))?.identity.id;
    if (written === undefined) return holdsOnlyOurs(live, resource);
    return (await compare(live, resource, written))?.behind_by === 0;
  },
  holds: ({ name, location }, place) => isSameRepository(location, place) && place.branch === name,
  async othersContent(resource, live) {
    if (!(await holdsOnlyOurs(live, resource))) return "it has someone else's commits";
    const pulls = await openPullRequests(
      live.services.github,
      resource.location.repository,
      resource.name,
    );
    return someOf(
      'deleting it would close',
      pulls.map(({ url }) => url),
    );
  },
  importId: (resource) => [homeOf(resource).repo, resource.name, resource.identity.value].join(':'),
  delete: (resource, _, live) => send(live, resource, 'DELETE', `/git/refs/heads/${resource.name}`),
  contentOf: (head) => head,
  write: (resource, sha, live) =>
    send(live, resource, 'POST', '/git/refs', { ref: `refs/heads/${resource.name}`, sha }),
};

/** A file is ours while the last commit to it is. `env remove` knows a declaration by its text instead. */
export const file: ResourceKind<{ readonly text: string; readonly sha: string }, OnBranch> = {
  type: 'github_repository_file',
  noun: 'file',
  service: 'github',
  isCounted: true,
  needsNoState: true,
  isCreatedInSteps: true,
  // A declaration that is still there needs its branches and its namespace.
  blocksRemoval: true,
  identify: ({ file: path, branch: on, commit_sha: commit }) => ({
    name: String(path),
    location: { branch: String(on) },
    identity: { id: commit as string | undefined },
  }),
  find: (resource, live) =>
    readFile(
      live.services.github,
      resource.location.repository,
      resource.location.branch,
      resource.name,
    ),
  async isOurs(resource, { text }, live) {
    if (resource.identity.value !== undefined) return text === resource.identity.value;
    const query = { sha: resource.location.branch, path: resource.name, per_page: 1 };
    const [last] = await send<Commit[]>(live, resource, 'GET', '/commits', query);
    return last !== undefined && isOurCommit(live, resource, last);
  },
  async delete(resource, { sha }, live) {
    const { name: path, location } = resource;
    const commit = { path, sha, branch: location.branch, message: `Remove ${path} [skip ci]` };
    await live.services.github.repos.deleteFile({ ...homeOf(resource), ...commit });
  },
  contentOf: ({ text }) => text,
  async write(resource, text, live) {
    const { name: path, location } = resource;
    await live.services.github.repos.createOrUpdateFileContents({
      ...homeOf(resource),
      path,
      branch: location.branch,
      message: `Restore ${path} [skip ci]`,
      content: Buffer.from(text).toString('base64'),
    });
  },
};
