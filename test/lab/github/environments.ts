import { NO_CONTENT, ok, type Routes } from '../http.js';
import { hasAccess } from './collaborators.js';
import { hasEnvironments, putEnvironment, type Environment, type GitHub } from './model.js';
import { notFound, page, refuse, type RepositoryCall, type RepositoryRoute } from './replies.js';
import { variableRoutes } from './variables.js';

const environmentsOf = ({ repository }: RepositoryCall) =>
  hasEnvironments(repository) ? repository.environments : notFound();

const named = (call: RepositoryCall) =>
  environmentsOf(call).get(call.params.environment) ?? notFound();

function show(github: GitHub, environment: Environment) {
  const { id, name, created_at, updated_at, wait_timer, prevent_self_review = false } = environment;
  const reviewers = environment.reviewers.map(({ type, id }) => {
    const accounts = [...github.accounts.values()];
    const login = accounts.find((account) => account.id === id)?.login;
    const teams = accounts.flatMap((account) => Object.entries(account.teams));
    const slug = teams.find(([, teamId]) => teamId === id)?.[0];
    return { type, reviewer: { id, login, slug } };
  });
  return {
    id,
    name,
    created_at,
    updated_at,
    can_admins_bypass: environment.can_admins_bypass ?? true,
    deployment_branch_policy: environment.deployment_branch_policy ?? null,
    protection_rules: [
      ...(wait_timer ? [{ type: 'wait_timer', wait_timer }] : []),
      ...(reviewers.length ? [{ type: 'required_reviewers', reviewers, prevent_self_review }] : []),
      ...(environment.deployment_branch_policy ? [{ type: 'branch_policy' }] : []),
    ],
  };
}

function put(call: RepositoryCall) {
  const { github, repository, params, body } = call;
  if (!hasEnvironments(repository)) notFound();
  const hasRules = body.reviewers?.length > 0 || body.wait_timer > 0;
  if (hasRules && repository.settings.private && repository.owner.plan !== 'enterprise') {
    refuse(
      422,
      'Failed to create the environment protection rule. Please ensure the billing plan supports the required reviewers protection rule.',
    );
  }
  const environment = Object.assign(putEnvironment(github, repository, params.environment), body);
  // GitHub drops a reviewer who has no access, and still answers 200.
  environment.reviewers = ((environment as Environment).reviewers ?? []).filter(({ id }) =>
    hasAccess(github, repository, id),
  );
  environment.prevent_self_review ??= false;
  return ok(show(github, environment));
}

export const environmentRoutes: Routes<RepositoryRoute> = {
  'GET /environments': [
    'actions:read',
    (call) => {
      const all = [...environmentsOf(call).values()].map((one) => show(call.github, one));
      return page(call.request, all, 'environments');
    },
  ],
  'GET /environments/:environment': ['actions:read', (call) => ok(show(call.github, named(call)))],
  'PUT /environments/:environment': ['administration:write', put],
  'DELETE /environments/:environment': [
    'administration:write',
    (call) => (environmentsOf(call).delete(call.params.environment) ? NO_CONTENT : notFound()),
  ],
  'GET /environments/:environment/secrets': [
    'environments:read',
    (call) => {
      const { secrets = {}, created_at, updated_at } = named(call);
      const all = Object.keys(secrets).map((name) => ({ name, created_at, updated_at }));
      return page(call.request, all, 'secrets');
    },
  ],
  ...variableRoutes(
    '/environments/:environment/variables',
    'environments',
    (call) => named(call).variables,
  ),
};
