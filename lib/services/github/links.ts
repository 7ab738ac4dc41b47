import type { RepositoryAddress } from '../../../constructs/github/repository-address.js';
import { FIRST_ENVIRONMENT, NEXT_ENVIRONMENT } from '../../../constructs/layout.js';
import { at, type GitHub } from './client.js';
import { unlessAbsent } from '../http.js';

/** An Actions variable that says where promotion goes next. */
export interface Link {
  /** Undefined for the link from `main`. */
  readonly from?: string;
  readonly to: string;
  readonly name: string;
  /** The GitHub environment that holds the variable, if the repository itself does not. */
  readonly githubEnvironment?: string;
}

/** The link out of an environment or out of `main`, looked for where the workflows look. */
export async function readLink(
  github: GitHub,
  controlPlane: RepositoryAddress,
  from: string | undefined,
): Promise<Link | undefined> {
  const places = from
    ? [
        { name: NEXT_ENVIRONMENT, githubEnvironment: from },
        { name: `${NEXT_ENVIRONMENT}_${from.toUpperCase()}` },
      ]
    : [{ name: FIRST_ENVIRONMENT }];
  for (const place of places) {
    const holder = 'githubEnvironment' in place && from ? `environments/${from}` : 'actions';
    const route = `GET /repos/{owner}/{repo}/${holder}/variables/${place.name}`;
    const reply = await unlessAbsent(github.request(route, at(controlPlane)));
    if (reply) return { ...place, from, to: (reply.data as { value: string }).value };
  }
  return undefined;
}
