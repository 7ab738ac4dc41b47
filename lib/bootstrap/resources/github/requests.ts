import { at } from '../../../services/github/client.js';
import { unlessAbsent } from '../../../services/http.js';
import type { LiveInstallation } from '../../stack/live-installation.js';
import type { ManagedResource } from '../managed-resource.js';

/** The repository that a resource is in, in the parameters of Octokit's methods. */
export function homeOf({ kind, name, location }: ManagedResource): { owner: string; repo: string } {
  if (!location.repository) throw new Error(`The ${kind} ${name} is in no repository.`);
  return at(location.repository);
}

/** Calls a path below a resource's repository. Names are validated, so they need no escaping. */
export async function send<T>(
  live: LiveInstallation,
  resource: ManagedResource,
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
  live: LiveInstallation,
  resource: ManagedResource,
  path: string,
  parameters?: object,
): Promise<T | undefined> {
  return unlessAbsent(send<T>(live, resource, 'GET', path, parameters));
}

/** Every page of a listing. */
export function list<T>(
  live: LiveInstallation,
  resource: ManagedResource,
  path: string,
  parameters: object = {},
): Promise<T[]> {
  const all = { ...homeOf(resource), per_page: 100, ...parameters };
  return live.services.github.paginate<T>(`GET /repos/{owner}/{repo}${path}`, all);
}

export function isSameHome(first: ManagedResource, second: ManagedResource): boolean {
  const name = ({ location: { repository } }: ManagedResource): string | undefined =>
    repository && `${repository.owner}/${repository.name}`.toLowerCase();
  return name(first) !== undefined && name(first) === name(second);
}
