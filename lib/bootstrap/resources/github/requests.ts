import { at } from '../../../services/github/client.js';
import { unlessAbsent } from '../../../services/http.js';
import type { GitHubResource } from '../managed-resource.js';
import type { ResourceContext } from '../resource-kind.js';

type InRepository = Pick<GitHubResource, 'location'>;

/** The repository that a resource is in, in the parameters of Octokit's methods. */
export function homeOf({ location }: InRepository): { owner: string; repo: string } {
  return at(location.repository);
}

/** Calls a path below a resource's repository. Names are validated, so they need no escaping. */
export async function send<T>(
  live: ResourceContext,
  resource: InRepository,
  method: string,
  path: string,
  parameters: object = {},
): Promise<T> {
  const route = `${method} /repos/{owner}/{repo}${path}`;
  const reply = await live.services.github.request(route, { ...homeOf(resource), ...parameters });
  return reply.data as T;
}

/** Undefined on a 404. */
export function get<T>(
  live: ResourceContext,
  resource: InRepository,
  path: string,
  parameters?: object,
): Promise<T | undefined> {
  return unlessAbsent(send<T>(live, resource, 'GET', path, parameters));
}

/** Every page of a listing. */
export function list<T>(
  live: ResourceContext,
  resource: InRepository,
  path: string,
  parameters: object = {},
): Promise<T[]> {
  const all = { ...homeOf(resource), per_page: 100, ...parameters };
  return live.services.github.paginate<T>(`GET /repos/{owner}/{repo}${path}`, all);
}
