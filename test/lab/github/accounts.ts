import { NO_CONTENT, ok, type Routes } from '../http.js';
import { administers, grants, notAccessible } from './access.js';
import type { Account, GitHub, Token } from './model.js';
import { notFound, page, showAccount, type Handler } from './replies.js';

const HOUR_SECONDS = 3600;

export function rateLimit(token?: Token) {
  const limit = token ? 5000 : 60;
  const remaining = token?.rateLimitRemaining ?? limit;
  const reset = Math.floor(Date.now() / 1000) + HOUR_SECONDS;
  return { limit, remaining, used: limit - remaining, reset };
}

export function organization(github: GitHub, login: string): Account {
  const account = github.accounts.get(login);
  return account?.type === 'Organization' ? account : notFound();
}

const seesOwnPlan = (token: Token) =>
  token.scopes?.some((scope) => /^(read:)?user$/.test(scope)) ?? grants(token, 'plan:read');
const showPlan = ({ plan }: Account, isSeen: boolean) => (isSeen ? { plan: { name: plan } } : {});

export const accountRoutes: Routes<Handler> = {
  'GET /rate_limit': ({ token }) =>
    ok({ resources: { core: rateLimit(token) }, rate: rateLimit(token) }),

  'GET /user': ({ github, token }) => {
    if (token.isInstallation) notAccessible(token);
    const account = github.accounts.get(token.user)!;
    return ok({ ...showAccount(account), ...showPlan(account, seesOwnPlan(token)) });
  },
  'GET /users/:login': ({ github, params }) =>
    ok(showAccount(github.accounts.get(params.login) ?? notFound())),
  'GET /user/keys': () => ok([]),
  'GET /user/gpg_keys': () => ok([]),
  'GET /users/:login/keys': () => ok([]),
  'GET /users/:login/gpg_keys': () => ok([]),

  'GET /orgs/:org': ({ github, token, params }) => {
    const org = organization(github, params.org);
    if (!token || !org.members[token.user]) return ok(showAccount(org));
    return ok({
      ...showAccount(org),
      ...showPlan(org, administers(org, token)),
      members_can_create_repositories: org.membersCanCreateRepositories,
      members_can_create_public_repositories: org.membersCanCreateRepositories,
      members_can_create_private_repositories: org.membersCanCreateRepositories,
    });
  },
  'GET /orgs/:org/teams/:slug': ({ github, token, params: { org: login, slug } }) => {
    const org = organization(github, login);
    if (!token || !org.members[token.user] || !Object.hasOwn(org.teams, slug)) notFound();
    const id = org.teams[slug];
    return ok({ id, node_id: `T_${id}`, slug, name: slug, privacy: 'closed', permission: 'pull' });
  },
  'GET /orgs/:org/members/:login': ({ github, params }) => {
    const { login } = github.accounts.get(params.login) ?? notFound();
    return organization(github, params.org).members[login] ? NO_CONTENT : notFound();
  },
  'GET /user/memberships/orgs': ({ github, request, token }) =>
    page(
      request,
      [...github.accounts.values()].flatMap((org) => {
        const role = org.members[token.user];
        return role ? { state: 'active', role, organization: showAccount(org) } : [];
      }),
    ),
  'GET /user/memberships/orgs/:org': ({ github, token, params }) => {
    const org = organization(github, params.org);
    const role = org.members[token.user] ?? notFound();
    return ok({ state: 'active', role, organization: showAccount(org) });
  },
};
