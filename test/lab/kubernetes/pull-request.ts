import { type Layout, README, TRACKING_FILE } from '../../../lib/scheduler/model/schedule/files.js';
import { authorize } from '../github/access.js';
import type { Changes } from '../github/git.js';
import { newIssue } from '../github/issues.js';
import type { GitHub } from '../github/model.js';
import { addPull } from '../github/pulls.js';

const AUTHOR = { name: 'Kalypso Scheduler', email: 'kalypso.scheduler@email.com' };

/** The scheduler deletes whatever is in a folder, unless that is hidden or belongs to a package. */
function isKept(path: string, { clusterTypes, folders }: Layout): boolean {
  const [clusterType = '', target] = path.split('/');
  if (target === undefined || clusterType.startsWith('.')) return true;
  return target === README
    ? clusterTypes.has(clusterType)
    : folders.has(`${clusterType}/${target}`);
}

/**
 * Does what the scheduler's `CreatePR` does: commits to a new branch, closes every other pull
 * request to the base and deletes its branch, and labels a new pin as promoted.
 */
export async function openPullRequest(
  github: GitHub,
  secret: string,
  { repo, branch: base }: { repo: string; branch: string },
  layout: Layout,
): Promise<void> {
  const token = github.validToken(secret);
  if (!token) throw new Error('401 Bad credentials');
  const repository = github.repositories.get(
    new URL(repo).pathname.split('/').slice(1, 3).join('/'),
  );
  if (!repository) throw new Error('404 Not Found');
  authorize(repository, token, 'contents:write');
  authorize(repository, token, 'pull_requests:write');
  const { git, pulls } = repository;

  await git.exclusively(async () => {
    const parent = await git.head(base);
    if (!parent) throw new Error('404 Not Found');
    const existing = new Map(
      (await git.tree(parent))
        .filter(({ type }) => type === 'blob')
        .map(({ path, sha }) => [path, sha]),
    );
    const changes: Changes = {};
    for (const path of existing.keys()) if (!isKept(path, layout)) changes[path] = null;
    for (const [path, content] of layout.files ?? []) {
      if (content === undefined) throw new Error(`The stand-in scheduler cannot render ${path}.`);
      if (!path.endsWith(README) || !existing.has(path)) changes[path] = content;
    }
    const tracked = existing.get(TRACKING_FILE);
    const pin = changes[TRACKING_FILE];
    const isPromoted =
      pin !== undefined && pin !== (tracked && (await git.blob(tracked)).toString());

    // The real name has only seconds, which the stand-in is too quick for.
    const head = `deployment/${new Date().toISOString().replace(/\D/g, '-')}${base}`;
    await git.commitFiles({
      branch: head,
      parent,
      author: AUTHOR,
      message: 'Scheduled manifests',
      changes,
    });
    for (const pull of pulls.filter((one) => one.state === 'open' && one.base === base)) {
      await git.run(['update-ref', '-d', `refs/heads/${pull.head}`]);
      pull.state = 'closed';
    }
    const issue = { title: `Manifests for ${base}`, labels: isPromoted ? ['promoted'] : [] };
    await addPull(github, repository, { ...newIssue(repository, token.user, issue), head, base });
  });
}
