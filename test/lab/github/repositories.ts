import { created, NO_CONTENT, ok, type Routes } from '../http.js';
import { grants, notAccessible, reaches, roleIn } from './access.js';
import { organization } from './accounts.js';
import {
  DEFAULT_SETTINGS,
  fullName,
  person,
  setDefaultBranch,
  timestamp,
  type Account,
  type Repository,
  type Token,
} from './model.js';
import {
  notFound,
  page,
  refuse,
  requireFields,
  showAccount,
  type Call,
  type Handler,
  type RepositoryRoute,
} from './replies.js';

function show(repository: Repository, token?: Token) {
  const { id, name, owner, settings, created_at, updated_at } = repository;
  const role = roleIn(repository, token);
  const html_url = `https://github.com/${fullName(repository)}`;
  return {
    ...settings,
    id,
    node_id: `R_${id}`,
    name,
    full_name: fullName(repository),
    owner: showAccount(owner),
    visibility: settings.private ? 'private' : 'public',
    created_at,
    updated_at,
    fork: false,
    has_pages: false,
    license: null,
    html_url,
    svn_url: html_url,
    clone_url: `${html_url}.git`,
    git_url: `git://github.com/${fullName(repository)}.git`,
    ssh_url: `git@github.com:${fullName(repository)}.git`,
    permissions: token?.isInstallation
      ? { admin: false, push: false, pull: false }
      : token && { admin: role === 'admin', push: role !== 'read', pull: true },
  };
}

function changeSettings({ settings }: Repository, body: any): void {
  for (const key of Object.keys(DEFAULT_SETTINGS)) {
    if (body[key] !== undefined) settings[key] = body[key];
  }
  if (body.visibility) settings.private = body.visibility !== 'public';
  else settings.private = body.private ?? settings.private;
}

function requireFreeName({ github }: Call, owner: Account, name: string): void {
  if (!github.repositories.has(`${owner.login}/${name}`)) return;
  const message = 'name already exists on this account';
  refuse(422, 'Repository creation failed.', [
    { resource: 'Repository', code: 'custom', field: 'name', message },
  ]);
}

/** GitHub repairs a name rather than refusing it. */
const repaired = (name: string) => name.replace(/[^\w.-]+/g, '-');

async function create(call: Call, owner: Account) {
  const { github, token, body } = call;
  if (token.scopes && !token.scopes.includes('repo')) notFound();
  if (!token.scopes && !grants(token, 'administration:write')) notAccessible(token);
  requireFields(body, 'name');
  const name = repaired(body.name);
  requireFreeName(call, owner, name);
  const repository = await github.createRepository(owner, name, token.user);
  // Only an organization's route declares `visibility`.
  const visibility = owner.type === 'Organization' ? body.visibility : undefined;
  changeSettings(repository, { private: false, ...body, visibility });
  if (body.auto_init) {
    await repository.git.commitFiles({
      branch: owner.defaultBranch,
      author: person(token.user),
      message: 'Initial commit',
      changes: { 'README.md': `# ${name}${body.description ? `\n${body.description}\n` : ''}` },
    });
  }
  return created(show(repository, token));
}

export const ownerRoutes: Routes<Handler> = {
  'GET /installation/repositories': ({ github, request, token }) => {
    if (!token.isInstallation) {
      refuse(
        403,
        'You must authenticate with an installation access token to list its repositories.',
      );
    }
    const reached = [...github.repositories.values()].filter(
      (repository) => reaches(token, repository) && roleIn(repository, token),
    );
    return page(
      request,
      reached.map((repository) => show(repository, token)),
      'repositories',
    );
  },
  'POST /user/repos': (call) => create(call, call.github.accounts.get(call.token.user)!),
  'POST /orgs/:org/repos': (call) => {
    const org = organization(call.github, call.params.org);
    const role = org.members[call.token.user];
    if (role !== 'admin' && !(role && org.membersCanCreateRepositories)) {
      refuse(403, 'You need admin access to the organization before adding a repository to it.');
    }
    return create(call, org);
  },
};

const switchAlerts = (enabled: boolean): RepositoryRoute => [
  'administration:write',
  ({ repository }) => {
    repository.vulnerabilityAlerts = enabled;
    return NO_CONTENT;
  },
];

export const repositoryRoutes: Routes<RepositoryRoute> = {
  'GET /': ['metadata:read', ({ repository, token }) => ok(show(repository, token))],
  'PATCH /': [
    'administration:write',
    async (call) => {
      const { github, repository, token, body } = call;
      if (body.default_branch && body.default_branch !== repository.settings.default_branch) {
        if (!(await repository.git.head(body.default_branch))) {
          const message = `The branch ${body.default_branch} was not found.`;
          refuse(422, 'Validation Failed', [{ field: 'default_branch', code: 'invalid', message }]);
        }
        await setDefaultBranch(repository, body.default_branch);
      }
      if (body.name && repaired(body.name) !== repository.name) {
        requireFreeName(call, repository.owner, repaired(body.name));
        await github.renameRepository(repository, repaired(body.name));
      }
      changeSettings(repository, body);
      repository.updated_at = timestamp();
      return ok(show(repository, token));
    },
  ],
  'DELETE /': [
    'administration:write',
    async ({ github, repository, token }) => {
      if (token.scopes && !token.scopes.includes('delete_repo')) {
        refuse(403, 'Must have admin rights to Repository.');
      }
      await github.deleteRepository(repository);
      return NO_CONTENT;
    },
  ],

  // The stand-in cannot hold any of these.
  'GET /releases': ['contents:read', ({ request }) => page(request, [])],
  'GET /hooks': ['repository_hooks:read', ({ request }) => page(request, [])],
  'GET /keys': ['administration:read', ({ request }) => page(request, [])],

  'PUT /topics': [
    'administration:write',
    ({ repository, body }) => ok({ names: (repository.settings.topics = body.names ?? []) }),
  ],
  'GET /vulnerability-alerts': [
    'administration:read',
    ({ repository }) =>
      repository.vulnerabilityAlerts
        ? NO_CONTENT
        : refuse(404, 'Vulnerability alerts are disabled.'),
  ],
  'PUT /vulnerability-alerts': switchAlerts(true),
  'DELETE /vulnerability-alerts': switchAlerts(false),
};
