import { posix } from 'node:path';
import { ok, type Routes } from '../http.js';
import { authorizePath } from './access.js';
import type { TreeEntry } from './git.js';
import { showGitCommit } from './history.js';
import { fullName, person, setDefaultBranch } from './model.js';
import {
  notFound,
  refuse,
  requireFields,
  type RepositoryCall,
  type RepositoryRoute,
} from './replies.js';
import { obeyRules } from './rules.js';

const INLINE_LIMIT_BYTES = 1024 * 1024;

export const wrappedBase64 = (bytes: Buffer) =>
  bytes.toString('base64').replace(/.{1,60}/g, '$&\n');
export const wantsRaw = ({ request }: RepositoryCall) =>
  /\.raw\b/.test(request.headers.accept ?? '');

const showEntry = (url: string, ref: string, { path, sha, size = 0, type }: TreeEntry) => ({
  type: type === 'tree' ? 'dir' : 'file',
  name: posix.basename(path),
  path,
  sha,
  size,
  url: `${url}/contents/${encodeURI(path)}?ref=${encodeURIComponent(ref)}`,
});

async function read(call: RepositoryCall) {
  const { repository, request, params, url } = call;
  const { git } = repository;
  const ref = request.query.get('ref') || repository.settings.default_branch;
  const commit = await git.resolve(ref);
  if (!commit) {
    const isEmpty = (await git.refs()).size === 0;
    refuse(404, isEmpty ? 'This repository is empty.' : `No commit found for the ref ${ref}`);
  }
  const path = params.path.replace(/\/$/, '');
  const tree = await git.tree(commit);
  const entry = path ? (tree.find((entry) => entry.path === path) ?? notFound()) : undefined;
  if (entry?.type !== 'blob') {
    const children = tree.filter((child) => posix.dirname(child.path) === (path || '.'));
    return ok(children.map((child) => showEntry(url, ref, child)));
  }
  const bytes = await git.blob(entry.sha);
  if (wantsRaw(call)) return ok(bytes);
  const content =
    bytes.length > INLINE_LIMIT_BYTES
      ? { encoding: 'none', content: '' }
      : { encoding: 'base64', content: wrappedBase64(bytes) };
  return ok({ ...showEntry(url, ref, entry), ...content });
}

/** Commits one file, or its deletion when `content` is null. */
async function write(
  { repository, token, params, body, url }: RepositoryCall,
  content: Buffer | null,
) {
  const { git } = repository;
  const path: string = params.path;
  authorizePath(token, path);
  if (path.split('/').some((part) => ['', '.', '..', '.git'].includes(part))) {
    refuse(422, 'path contains a malformed path component');
  }
  const branch: string = body.branch || repository.settings.default_branch;
  const refs = await git.refs();
  const parent = refs.get(`refs/heads/${branch}`);
  if (!parent && refs.size > 0) refuse(404, `Branch ${branch} not found`);

  const tree = parent ? await git.tree(parent) : [];
  const existing = tree.find((entry) => entry.path === path);
  if (!existing && !content) notFound();
  if (existing) requireFields(body, 'sha');
  if (existing && existing.sha !== body.sha) refuse(409, `${path} does not match ${body.sha}`);
  if (tree.some((entry) => entry.type === 'blob' && path.startsWith(`${entry.path}/`))) {
    refuse(422, 'A file exists where a folder is needed.');
  }
  if (repository.protectedBranches.includes(branch)) {
    refuse(409, 'Could not update file: Changes must be made through a pull request.');
  }
  obeyRules(repository, `refs/heads/${branch}`, parent ? 'update' : 'create', 409, {
    path,
    message: body.message,
  });

  const author = body.committer?.name ? body.committer : person(token.user);
  const changes = { [path]: content };
  const sha = await git.commitFiles({ branch, parent, author, message: body.message, changes });
  if (!parent) await setDefaultBranch(repository, branch);
  const [commit, written] = await Promise.all([git.commit(sha), git.tree(sha)]);
  const entry = written.find((entry) => entry.path === path);
  return {
    status: existing ? 200 : 201,
    body: {
      content: entry ? showEntry(url, branch, entry) : null,
      commit: showGitCommit(url, commit),
    },
  };
}

export const contentRoutes: Routes<RepositoryRoute> = {
  'GET /contents/*path': ['contents:read', read],
  'PUT /contents/*path': [
    'contents:write',
    (call) => {
      requireFields(call.body, 'message', 'content');
      if (/[^A-Za-z0-9+/=\s]/.test(call.body.content)) refuse(422, 'content is not valid Base64');
      return write(call, Buffer.from(call.body.content, 'base64'));
    },
  ],
  'DELETE /contents/*path': [
    'contents:write',
    (call) => {
      // Some clients send a DELETE's parameters in the query.
      const body = { ...Object.fromEntries(call.request.query), ...call.body };
      requireFields(body, 'message', 'sha');
      return write({ ...call, body }, null);
    },
  ],

  'GET /tarball/*ref': [
    'contents:read',
    async ({ repository, params, url }) => {
      const ref = params.ref || repository.settings.default_branch;
      const sha = (await repository.git.resolve(ref)) ?? notFound();
      // GitHub redirects to a download host, so a client must follow redirects.
      return { status: 302, headers: { location: `${url}/legacy.tar.gz/${sha}` } };
    },
  ],
  'GET /legacy.tar.gz/:sha': [
    'contents:read',
    async ({ repository, params }) => {
      const sha = (await repository.git.resolve(params.sha)) ?? notFound();
      const prefix = `--prefix=${fullName(repository).replace('/', '-')}-${sha.slice(0, 7)}/`;
      const body = await repository.git.run(['archive', '--format=tar.gz', prefix, sha]);
      return { status: 200, body, headers: { 'content-type': 'application/x-gzip' } };
    },
  ],
};
