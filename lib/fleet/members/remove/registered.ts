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
  const areHidden = !members && (await live.lookAtRepository(gitops)).is === 'ours';
  return { members: members ?? [], areHidden };
}
