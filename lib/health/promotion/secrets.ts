import { fullName, type RepositoryAddress } from '../../../constructs/github/repository-address.js';
import { at, type GitHub } from '../../services/github/client.js';
import { statusOf, unlessHidden } from '../../services/http.js';
import type { Obstacle } from '../verdict.js';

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
      // That is the answer for a personal account.
      if (statusOf(error) === 422) return undefined;
      throw error;
    }),
    ...environments.map((name) => list(`environments/${name}/secrets`)),
  ]);
  return (
    own && [own, ...others].flatMap((some) => some ?? []).map(({ name }) => name.toUpperCase())
  );
}

export async function missingSecrets(
  github: GitHub,
  address: RepositoryAddress,
  needed: readonly string[],
  environments: readonly string[],
): Promise<Obstacle | undefined> {
  const present = needed.length > 0 ? await secretNames(github, address, environments) : undefined;
  const missing = needed.filter((name) => present?.includes(name.toUpperCase()) === false);
  if (missing.length === 0) return undefined;
  return {
    message: `The workflows of ${fullName(address)} read secrets that are not set: ${missing.join(', ')}.`,
    remedy: `Set them at https://github.com/${fullName(address)}/settings/secrets/actions.`,
  };
}
