import { created, NO_CONTENT, type Routes } from '../http.js';
import { authorize, roleIn } from './access.js';
import { organization } from './accounts.js';
import type { GitHub, Repository, Role } from './model.js';
import { notFound, page, showAccount, type Handler, type RepositoryRoute } from './replies.js';

const ROLES: Record<string, Role> = { pull: 'read', push: 'write', admin: 'admin' };

/** Whether the user or team with this id can read a repository. */
export function hasAccess(github: GitHub, repository: Repository, id: number): boolean {
  const user = [...github.accounts.values()].find((account) => account.id === id);
  // That anyone can read a public repository makes nobody its collaborator.
  const closed = { ...repository, settings: { ...repository.settings, private: true } };
  if (user) return roleIn(closed, { user: user.login }) !== undefined;
  return Object.keys(repository.teams).some((slug) => repository.owner.teams[slug] === id);
}

export const collaboratorRoutes: Routes<RepositoryRoute> = {
  'GET /collaborators/:login': [
    'metadata:read',
    ({ github, repository, params }) => {
      const user = github.accounts.get(params.login) ?? notFound();
      return hasAccess(github, repository, user.id) ? NO_CONTENT : notFound();
    },
  ],
  'PUT /collaborators/:login': [
    'administration:write',
    ({ github, repository, params, body }) => {
      const user = github.accounts.get(params.login) ?? notFound();
      // Anyone but a member of the organization is only invited.
      if (!repository.owner.members[user.login]) return created({ invitee: showAccount(user) });
      repository.collaborators[user.login] = ROLES[body.permission ?? 'push']!;
      return NO_CONTENT;
    },
  ],
  'GET /teams': [
    'administration:read',
    ({ repository: { teams, owner }, request }) =>
      page(
        request,
        Object.keys(teams).map((slug) => ({ id: owner.teams[slug], slug, name: slug })),
      ),
  ],
};

export const teamRoutes: Routes<Handler> = {
  'GET /orgs/:org/teams/:slug/repos/:owner/:name': ({ github, token, params }) => {
    const repository = github.repositories.get(`${params.owner}/${params.name}`) ?? notFound();
    authorize(repository, token, 'metadata:read');
    return Object.hasOwn(repository.teams, params.slug) ? NO_CONTENT : notFound();
  },
  'PUT /orgs/:org/teams/:slug/repos/:owner/:name': ({ github, token, params, body }) => {
    const repository = github.repositories.get(`${params.owner}/${params.name}`) ?? notFound();
    if (!Object.hasOwn(organization(github, params.org).teams, params.slug)) notFound();
    authorize(repository, token, 'administration:write');
    repository.teams[params.slug] = ROLES[body.permission ?? 'pull']!;
    return NO_CONTENT;
  },
};
