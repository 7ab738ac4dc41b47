import { created, NO_CONTENT, ok, type Routes } from '../http.js';
import { authorizePath } from './access.js';
import { showCommit } from './history.js';
import { setDefaultBranch, type Repository } from './model.js';
import {
  notFound,
  page,
  refuse,
  requireCommits,
  requireFields,
  type RepositoryCall,
  type RepositoryRoute,
} from './replies.js';
import { isProtected, obeyRules } from './rules.js';

const HEADS = 'refs/heads/';
const TAGS = 'refs/tags/';

const showRef = (url: string, ref: string, sha: string) => ({
  ref,
  url: `${url}/git/${ref}`,
  object: { type: 'commit', sha, url: `${url}/git/commits/${sha}` },
});

async function showBranch({ repository, url }: RepositoryCall, name: string) {
  const sha = (await repository.git.head(name)) ?? refuse(404, 'Branch not found');
  const commit = showCommit(url, await repository.git.commit(sha));
  return { name, commit, protected: isProtected(repository, name) };
}

async function refsUnder({ repository, params, url }: RepositoryCall) {
  return [...(await requireCommits(repository))]
    .filter(([ref]) => ref.startsWith(`refs/${params.ref}`))
    .map(([ref, sha]) => showRef(url, ref, sha));
}

async function requireCommit({ git }: Repository, sha: string): Promise<void> {
  if (!/^[0-9a-f]{40}$/.test(sha) || !(await git.resolve(sha)))
    refuse(422, 'Object does not exist');
}

/**
 * GitHub's reference lists Workflows write for creating a ref, without saying when. Reports are of
 * fine-grained tokens, and a workflow that the default branch lacks.
 */
async function authorizeWorkflows(
  { repository: { git, settings }, token }: RepositoryCall,
  sha: string,
) {
  if (token.scopes) return;
  const head = await git.head(settings.default_branch);
  const known = head ? await git.tree(head) : [];
  for (const entry of await git.tree(sha)) {
    if (!known.some(({ path }) => path === entry.path)) authorizePath(token, entry.path);
  }
}

/** The ref that a route is about to move or delete, and its sha. */
async function changeableRef({ repository, params }: RepositoryCall) {
  const ref = `refs/${params.ref}`;
  const sha =
    (await requireCommits(repository)).get(ref) ?? refuse(422, 'Reference does not exist');
  if (repository.protectedBranches.some((branch) => HEADS + branch === ref)) {
    refuse(422, `Protected branch update failed for ${ref}.`);
  }
  return { ref, sha };
}

export const branchRoutes: Routes<RepositoryRoute> = {
  'GET /branches': [
    'contents:read',
    async ({ repository, request }) => {
      const wanted = request.query.get('protected');
      const branches = [...(await repository.git.refs())]
        .filter(([ref]) => ref.startsWith(HEADS))
        .map(([ref, sha]) => {
          const name = ref.slice(HEADS.length);
          return { name, commit: { sha }, protected: isProtected(repository, name) };
        })
        .filter((branch) => !wanted || `${branch.protected}` === wanted);
      return page(request, branches);
    },
  ],
  'GET /branches/*name': [
    'contents:read',
    async (call) => ok(await showBranch(call, call.params.name)),
  ],
  'POST /branches/*name/rename': [
    'contents:write',
    async (call) => {
      const { repository, params, body } = call;
      requireFields(body, 'new_name');
      await showBranch(call, params.name);
      if (await repository.git.head(body.new_name)) {
        refuse(422, 'Validation Failed', [{ message: 'New branch already exists' }]);
      }
      obeyRules(repository, HEADS + params.name, 'delete');
      obeyRules(repository, HEADS + body.new_name, 'create');
      await repository.git
        .run(['branch', '--move', '--', params.name, body.new_name])
        .catch(() => refuse(422, 'Validation Failed'));
      if (repository.settings.default_branch === params.name) {
        await setDefaultBranch(repository, body.new_name);
      }
      return created(await showBranch(call, body.new_name));
    },
  ],

  'GET /tags': [
    'contents:read',
    async ({ repository, request }) => {
      const tags = [...(await repository.git.refs())]
        .filter(([ref]) => ref.startsWith(TAGS))
        .map(([ref, sha]) => ({ name: ref.slice(TAGS.length), commit: { sha } }));
      return page(request, tags);
    },
  ],

  'GET /git/ref/*ref': [
    'contents:read',
    async (call) =>
      ok(
        (await refsUnder(call)).find(({ ref }) => ref === `refs/${call.params.ref}`) ?? notFound(),
      ),
  ],
  'GET /git/refs/*ref': [
    'contents:read',
    async (call) => {
      const refs = await refsUnder(call);
      const exact = refs.find(({ ref }) => ref === `refs/${call.params.ref}`);
      if (exact) return ok(exact);
      return refs.length > 0 ? page(call.request, refs) : notFound();
    },
  ],
  'GET /git/matching-refs/*ref': ['contents:read', async (call) => ok(await refsUnder(call))],
  'POST /git/refs': [
    'contents:write',
    async (call) => {
      const { repository, body, url } = call;
      requireFields(body, 'ref', 'sha');
      if (!/^refs\/.+\/./.test(body.ref)) refuse(422, 'Reference name must start with refs/');
      if ((await requireCommits(repository)).has(body.ref)) refuse(422, 'Reference already exists');
      await requireCommit(repository, body.sha);
      await authorizeWorkflows(call, body.sha);
      obeyRules(repository, body.ref, 'create');
      await repository.git
        .run(['update-ref', body.ref, body.sha])
        .catch(() => refuse(422, 'Reference update failed'));
      return created(showRef(url, body.ref, body.sha));
    },
  ],
  'PATCH /git/refs/*ref': [
    'contents:write',
    async (call) => {
      const { repository, body, url } = call;
      const { ref, sha } = await changeableRef(call);
      await requireCommit(repository, body.sha);
      const isForward = await repository.git.isAncestor(sha, body.sha);
      if (!body.force && !isForward) refuse(422, 'Update is not a fast forward');
      obeyRules(repository, ref, isForward ? 'update' : 'force');
      await repository.git.run(['update-ref', ref, body.sha]);
      return ok(showRef(url, ref, body.sha));
    },
  ],
  'DELETE /git/refs/*ref': [
    'contents:write',
    async (call) => {
      const { git, settings, pulls } = call.repository;
      const { ref } = await changeableRef(call);
      if (ref === HEADS + settings.default_branch) refuse(422, 'Cannot delete the default branch');
      obeyRules(call.repository, ref, 'delete');
      await git.run(['update-ref', '-d', ref]);
      for (const pull of pulls) {
        if ([HEADS + pull.head, HEADS + pull.base].includes(ref)) pull.state = 'closed';
      }
      return NO_CONTENT;
    },
  ],
};
