import { z } from 'zod';
import { fullName, type RepositoryAddress } from '../../../constructs/github/repository-address.js';
import {
  registeredMember,
  type Registration,
  REGISTRATION_PREFIX,
  registrationName,
} from '../../../constructs/member-layout.js';
import { at, type GitHub } from './client.js';
import { unlessHidden } from '../http.js';

export interface RegisteredMember extends Registration {
  readonly name: string;
  /** Set where someone has edited the variable so that it cannot be read. It then serves nothing. */
  readonly isDamaged?: boolean;
}

/** As the health gate reads it, which can do without the cluster type. */
const registration = z.object({
  environments: z.array(z.string()),
  clusterType: z.string().catch(''),
  healthTimeoutMinutes: z.number().nonnegative(),
});

function parse(value: string): Omit<RegisteredMember, 'name'> {
  try {
    return registration.parse(JSON.parse(value));
  } catch {
    return { environments: [], clusterType: '', healthTimeoutMinutes: 0, isDamaged: true };
  }
}

/** The members that the health gate waits for. Undefined where the token may not read variables. */
export async function readRegistrations(
  github: GitHub,
  gitops: RepositoryAddress,
): Promise<RegisteredMember[] | undefined> {
  const variables = await unlessHidden(
    github.paginate(github.actions.listRepoVariables, { ...at(gitops), per_page: 30 }),
  );
  return variables
    ?.filter(({ name }) => name.startsWith(REGISTRATION_PREFIX))
    .map(({ name, value }) => ({ name: registeredMember(name), ...parse(value) }));
}

/** The command that makes the health gate forget a member. */
export function unregister(gitops: RepositoryAddress, member: string): string {
  return `gh variable delete ${registrationName(member)} --repo ${fullName(gitops)}`;
}
