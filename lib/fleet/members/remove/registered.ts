import type { LiveResources } from '../../../bootstrap/resources/live-resources.js';
import {
  readRegistrations,
  type RegisteredMember,
} from '../../../services/github/registrations.js';

/**
 * The members in the GitOps repository. A repository that is gone has none. One whose variables the
 * token may not list can have any, which `areHidden` says.
 */
export async function registeredMembers(
  live: LiveResources,
): Promise<{ members: RegisteredMember[]; areHidden: boolean }> {
  const gitops = live.repository('gitops');
  const members = await readRegistrations(live.services.github, gitops);
  if (members) return { members, areHidden: false };
  // The removal gets the same failure, and reports it.
  const repository = await live.lookAtRepository(gitops).catch(() => undefined);
  return { members: [], areHidden: repository?.is === 'ours' };
}
