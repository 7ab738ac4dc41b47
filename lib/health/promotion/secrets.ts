import type { RepositoryAddress } from '../../../constructs/github/repository-address.js';
import { at, type GitHub } from '../../services/github/client.js';
import { statusOf, unlessHidden } from '../../services/http.js';

/** The secrets that a job in these environments can read. Undefined if the token may not list them. */
export async function secretNames(
  github: GitHub,
  address: RepositoryAddress,
  environments: readonly string[],
): Promise<string[] | undefined> {
  const list = (path: string): Promise<{ name: string }[] | undefined> =>
    unlessHidden(
      github.paginate<{ name: string }>(`GET /repos/{owner}/{repo}/${path}`, {
        ...at(address),
        per_page: 100,
      }),
    );
  const [own, ...others] = await Promise.all([
    list('actions/secrets'),
    list('actions/organization-secrets').catch((error: unknown) => {
      // GitHub answers 422 for a personal account, which has no organization secrets.
      if (statusOf(error) === 422) return undefined;
      throw error;
    }),
    ...environments.map((name) => list(`environments/${name}/secrets`)),
  ]);
  return (
    own && [own, ...others].flatMap((some) => some ?? []).map(({ name }) => name.toUpperCase())
  );
}
