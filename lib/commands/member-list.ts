import { type MemberHealth, readMembers } from '../fleet/members/health/index.js';
import { openInstallation } from '../fleet/status/open.js';
import type { Invocation } from '../base/invocation.js';
import { step } from '../base/io.js';

export interface MemberList {
  /** One entry for each member in each of its environments, in promotion order. */
  readonly members: readonly MemberHealth[];
  /** False if the token may not read the registrations, so that a member may be missing. */
  readonly complete: boolean;
}

export async function listMembers(invocation: Invocation): Promise<MemberList> {
  const { io } = invocation;
  const { loaded, connection, repositories, isDiscovered } = await openInstallation(invocation);
  const { members, isComplete, warnings } = await step(io, 'health', 'Reading reports', () =>
    readMembers(invocation, loaded, connection, repositories.gitops, { isDiscovered }),
  );
  for (const warning of warnings) io.tell({ type: 'warning', ...warning });
  return { members, complete: isComplete };
}
