import { ok, type Routes } from '../http.js';
import { administers } from './access.js';
import { organization } from './accounts.js';
import type { ActionsPolicy, Repository } from './model.js';
import { refuse, type Handler, type RepositoryRoute } from './replies.js';

export const actionsPolicyOf = ({ owner, actions }: Repository): ActionsPolicy => ({
  ...actions,
  ...owner.actions,
  enabled: actions.enabled && owner.actions?.enabled !== false,
});

const showLimits = ({
  enabled,
  allowed_actions = 'all',
  sha_pinning_required = false,
}: ActionsPolicy) => (enabled ? { allowed_actions, sha_pinning_required } : {});

export const policyRoutes: Routes<RepositoryRoute> = {
  'GET /actions/permissions': [
    'administration:read',
    ({ repository }) => {
      const policy = actionsPolicyOf(repository);
      return ok({ enabled: policy.enabled, ...showLimits(policy) });
    },
  ],
  'GET /actions/permissions/selected-actions': [
    'administration:read',
    ({ repository }) =>
      ok(actionsPolicyOf(repository).selected ?? refuse(409, 'All actions are allowed.')),
  ],
};

export const organizationPolicyRoutes: Routes<Handler> = {
  'GET /orgs/:org/actions/permissions': ({ github, token, params }) => {
    const org = organization(github, params.org);
    if (!administers(org, token)) refuse(403, 'You must be an org admin.');
    const { actions = { enabled: true } } = org;
    return ok({ enabled_repositories: actions.enabled ? 'all' : 'none', ...showLimits(actions) });
  },
};
