/** The settings of a repository. None can carry a mark, so most are known by their content. */
import { PROMOTED_LABEL_STYLE } from '../../../../constructs/layout.js';
import { someOf } from '../../../base/words.js';
import { isSameRepository, type ManagedResource } from '../managed-resource.js';
import type { GitHubResource, OnGitHub } from '../managed-resource.js';
import type { ResourceKind } from '../resource-kind.js';
import { get, homeOf, list, send } from './requests.js';

/** A kind that is one item of a REST collection, and is ours while it has the value we gave it. */
function itemOf<Found>(
  collection: (resource: GitHubResource) => string,
  contentOf: (found: Found) => string,
): Omit<ResourceKind<Found, OnGitHub>, 'type' | 'noun'> {
  const path = (resource: GitHubResource): string => `${collection(resource)}/${resource.name}`;
  return {
    service: 'github',
    contentOf,
    find: (resource, live) => get(live, resource, path(resource)),
    isOurs: ({ identity }, found) => identity.value === contentOf(found),
    importId: (resource) =>
      [homeOf(resource).repo, resource.location.githubEnvironment, resource.name]
        .filter(Boolean)
        .join(':'),
    delete: (resource, _, live) => send(live, resource, 'DELETE', path(resource)),
  };
}

function variables({ location: { githubEnvironment: name } }: GitHubResource): string {
  return name ? `/environments/${name}/variables` : '/actions/variables';
}

export const variable: ResourceKind<{ readonly value: string }, OnGitHub> = {
  ...itemOf(variables, ({ value }) => value),
  type: 'github_actions_variable',
  noun: 'variable',
  identify: ({ variable_name: name, environment, value }) => ({
    name: String(name),
    location: { githubEnvironment: environment as string | undefined },
    identity: { value: String(value) },
  }),
  write(resource, value, live, found) {
    const { name } = resource;
    const path = found ? `${variables(resource)}/${name}` : variables(resource);
    return send(live, resource, found ? 'PATCH' : 'POST', path, { name, value });
  },
};

export const environmentVariable: typeof variable = {
  ...variable,
  type: 'github_actions_environment_variable',
};

function labelValue({ color, description }: Readonly<Record<string, unknown>>): string {
  return JSON.stringify({ color, description });
}

export const label: ResourceKind<Readonly<Record<string, unknown>>, OnGitHub> = {
  ...itemOf(() => '/labels', labelValue),
  type: 'github_issue_label',
  noun: 'label',
  // Terraform refreshes the attributes from whatever label has the name, so they prove nothing.
  identify: (attributes) => ({
    name: String(attributes.name),
    identity: { value: labelValue(PROMOTED_LABEL_STYLE) },
  }),
  write: (resource, value, live) =>
    send(live, resource, 'POST', '/labels', {
      name: resource.name,
      ...(JSON.parse(value) as object),
    }),
};

/** A secret cannot be read back, imported or restored. State has the moment of its creation. */
export const secret: ResourceKind<{ readonly created_at: string }, OnGitHub> = {
  ...itemOf(() => '/actions/secrets', String),
  type: 'github_actions_secret',
  noun: 'secret',
  contentOf: undefined,
  importId: undefined,
  identify: ({ secret_name: name, created_at: created }) => ({
    name: String(name),
    identity: { id: created as string | undefined },
  }),
  isOurs: (resource, { created_at: created }, live) =>
    resource.identity.id
      ? Date.parse(resource.identity.id.replace(/ [A-Z]+$/, '')) === Date.parse(created)
      : // Only the process that found it absent and sent it may take a lost reply for a success.
        live.installation.journal.hasSent(resource),
};

interface Reviewer {
  readonly type: string;
  readonly id: number;
}

interface Environment {
  readonly can_admins_bypass?: boolean;
  readonly deployment_branch_policy?: object | null;
  readonly protection_rules?: readonly {
    readonly type: string;
    readonly wait_timer?: number;
    readonly prevent_self_review?: boolean;
    readonly reviewers?: readonly { readonly type: string; readonly reviewer: { id: number } }[];
  }[];
}

export function reviewersValue(reviewers: readonly Reviewer[]): string {
  const ids = reviewers.map(({ type, id }) => ({ type, id }));
  return JSON.stringify(ids.sort((one, other) => one.id - other.id));
}

/**
 * A GitHub environment as we created it, without reviewers. Any in state were refreshed from
 * GitHub.
 */
export function withoutReviewers(resource: ManagedResource): ManagedResource {
  if (resource.kind !== githubEnvironment.type) return resource;
  return { ...resource, identity: { value: reviewersValue([]) } };
}

/** The rules that we never set, and that a rollback therefore could not bring back. */
function teamRules({ protection_rules: rules = [], can_admins_bypass }: Environment): string[] {
  return [
    ...rules.map(({ type }) => type).filter((type) => type !== 'required_reviewers'),
    ...(rules.some((rule) => rule.prevent_self_review) ? ['prevent_self_review'] : []),
    ...(can_admins_bypass === false ? ['can_admins_bypass'] : []),
  ];
}

export const githubEnvironment: ResourceKind<Environment, OnGitHub> = {
  ...itemOf<Environment>(
    () => '/environments',
    ({ protection_rules: rules = [] }) =>
      reviewersValue(
        rules.flatMap(({ reviewers = [] }) =>
          reviewers.map(({ type, reviewer: { id } }) => ({ type, id })),
        ),
      ),
  ),
  type: 'github_repository_environment',
  noun: 'GitHub environment',
  isEmptiedFirst: true,
  identify({ environment, reviewers }) {
    const [ids] = (reviewers ?? []) as Record<string, number[] | null>[];
    const all = Object.entries({ User: ids?.users, Team: ids?.teams }).flatMap(([type, some]) =>
      (some ?? []).map((id) => ({ type, id })),
    );
    return { name: String(environment), identity: { value: reviewersValue(all) } };
  },
  holds: ({ name, location }, place) =>
    isSameRepository(location, place) && place.githubEnvironment === name,
  async othersContent(resource, live, toDelete) {
    const path = `/environments/${resource.name}`;
    const [settings, ...contents] = await Promise.all([
      send<Environment>(live, resource, 'GET', path),
      list<{ name: string }>(live, resource, `${path}/variables`),
      list<{ name: string }>(live, resource, `${path}/secrets`),
    ]);
    const going = toDelete.filter((one) => githubEnvironment.holds?.(resource, one.location));
    return someOf('it holds', [
      ...contents[0]
        .map(({ name }) => name)
        .filter((name) => !going.some((one) => one.name === name)),
      ...contents[1].map(({ name }) => name),
      ...teamRules(settings).map((rule) => `a ${rule} rule`),
    ]);
  },
  /** A PUT replaces every rule, so the team's other rules are sent again. */
  write: (resource, value, live, found) =>
    send(live, resource, 'PUT', `/environments/${resource.name}`, {
      reviewers: JSON.parse(value) as Reviewer[],
      wait_timer: found?.protection_rules?.find((rule) => rule.wait_timer)?.wait_timer,
      prevent_self_review: found?.protection_rules?.find((rule) => rule.reviewers)
        ?.prevent_self_review,
      can_admins_bypass: found?.can_admins_bypass,
      deployment_branch_policy: found?.deployment_branch_policy,
    }),
};
