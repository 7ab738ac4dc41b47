import { created, ok, type Routes } from '../http.js';
import { editIssue, hasState, newIssue, showIssue } from './issues.js';
import {
  fullName,
  person,
  timestamp,
  type GitHub,
  type PullRequest,
  type Repository,
} from './model.js';
import {
  notFound,
  page,
  refuse,
  requireFields,
  type RepositoryCall,
  type RepositoryRoute,
} from './replies.js';
import { obeyRules } from './rules.js';

/** What GitHub emits as `pull`, when a pull request is opened. */
export interface Opened {
  repository: Repository;
  actor: string;
  pull: Record<'head' | 'base', { ref: string; sha?: string }>;
}

async function showPulls(repository: Repository, pulls: PullRequest[]) {
  const refs = await repository.git.refs();
  const repo = { id: repository.id, full_name: fullName(repository) };
  const end = (ref: string) => ({ ref, sha: refs.get(`refs/heads/${ref}`), repo });
  return pulls.map((pull) => ({
    ...showIssue(repository, pull),
    pull_request: undefined,
    head: end(pull.head),
    base: end(pull.base),
    merged_at: pull.merge?.at ?? null,
    merge_commit_sha: pull.merge?.sha ?? null,
  }));
}

const showPull = async (repository: Repository, pull: PullRequest) =>
  (await showPulls(repository, [pull]))[0];

const numbered = ({ repository, params }: RepositoryCall) =>
  repository.pulls.find(({ number }) => `${number}` === params.number) ?? notFound();

function invalid(problem: object): never {
  refuse(422, 'Validation Failed', [{ resource: 'PullRequest', code: 'custom', ...problem }]);
}

export async function addPull(github: GitHub, repository: Repository, pull: PullRequest) {
  repository.pulls.push(pull);
  const shown = (await showPull(repository, pull))!;
  github.emit('pull', { repository, actor: pull.author, pull: shown } satisfies Opened);
  return shown;
}

async function open({ github, repository, token, body }: RepositoryCall) {
  const { git, pulls } = repository;
  requireFields(body, 'title', 'head', 'base');
  const { head, base } = body;
  const headSha = (await git.head(head)) ?? invalid({ field: 'head', code: 'invalid' });
  const baseSha = (await git.head(base)) ?? invalid({ field: 'base', code: 'invalid' });
  if (await git.isAncestor(headSha, baseSha)) {
    invalid({ message: `No commits between ${base} and ${head}` });
  }
  if (pulls.some((pull) => pull.state === 'open' && pull.head === head && pull.base === base)) {
    invalid({ message: `A pull request already exists for ${head}.` });
  }
  const issue = newIssue(repository, token.user, { title: body.title, body: body.body });
  return created(await addPull(github, repository, { ...issue, head, base }));
}

async function merge(call: RepositoryCall) {
  const { repository, token, body } = call;
  const { git } = repository;
  const pull = numbered(call);
  const unmergeable = () => refuse(405, 'Pull Request is not mergeable');
  const [base, head] = await Promise.all([git.head(pull.base), git.head(pull.head)]);
  if (pull.state !== 'open' || !base || !head) return unmergeable();
  if (body.sha && body.sha !== head)
    refuse(409, 'Head branch was modified. Review and try the merge again.');
  if (body.merge_method === 'rebase') refuse(405, 'Rebase merges are not allowed.');
  obeyRules(repository, `refs/heads/${pull.base}`, 'merge', 405);

  const tree = await git.text(['merge-tree', '--write-tree', base, head]).catch(unmergeable);
  const isSquash = body.merge_method === 'squash';
  const sha = await git.commitTree({
    tree,
    parents: isSquash ? [base] : [base, head],
    author: person(token.user),
    message: isSquash
      ? `${pull.title} (#${pull.number})`
      : `Merge pull request #${pull.number} from ${repository.owner.login}/${pull.head}`,
  });
  await git.run(['update-ref', `refs/heads/${pull.base}`, sha]);
  Object.assign(pull, { state: 'closed', merge: { sha, at: timestamp() } });
  if (repository.settings.delete_branch_on_merge) {
    await git.run(['update-ref', '-d', `refs/heads/${pull.head}`]);
  }
  return ok({ sha, merged: true, message: 'Pull Request successfully merged' });
}

export const pullRoutes: Routes<RepositoryRoute> = {
  'GET /pulls': [
    'pull_requests:read',
    async (call) => {
      const { repository, request } = call;
      const base = request.query.get('base');
      const pulls = repository.pulls.filter(
        (pull) => hasState(call, pull) && (!base || pull.base === base),
      );
      return page(request, await showPulls(repository, pulls.reverse()));
    },
  ],
  'POST /pulls': ['pull_requests:write', open],
  'GET /pulls/:number': [
    'pull_requests:read',
    async (call) => ok(await showPull(call.repository, numbered(call))),
  ],
  'PATCH /pulls/:number': [
    'pull_requests:write',
    async (call) => {
      editIssue(numbered(call), call.body);
      return ok(await showPull(call.repository, numbered(call)));
    },
  ],
  'PUT /pulls/:number/merge': ['contents:write', merge],
  'GET /commits/:sha/pulls': [
    'pull_requests:read',
    async ({ repository, request, params }) => {
      const pulls = repository.pulls.filter(({ merge }) => merge?.sha === params.sha);
      return page(request, await showPulls(repository, pulls));
    },
  ],
};
