import type { RemovalResult } from '../base/errors.js';
import type { Invocation, PlanOptions } from '../base/invocation.js';
import { openInstallation } from '../bootstrap/stack/open.js';
import { readSettings } from '../config/settings.js';
import { openForDestroy, planDestroy } from '../bootstrap/remove/destroy.js';
import { planMemberRemovals } from '../fleet/members/remove/all-members.js';
import { findStayingWorkloads } from '../fleet/members/remove/in-use.js';
import { runWithMembers } from '../fleet/members/remove/run.js';
import { saveRemoval } from '../fleet/members/removed-members.js';
import { MEMBER_KINDS } from '../fleet/members/resources/kinds.js';

export interface DestroyOptions extends Omit<PlanOptions, 'member' | 'members'> {
  /** Also deletes the repositories that this installation created, with all that they hold. */
  readonly deleteRepos?: boolean;
  /** Also deletes the workloads that its members have synced. */
  readonly deleteWorkloads?: boolean;
}

export async function destroy(invocation: Invocation<DestroyOptions>): Promise<RemovalResult> {
  const installation = await openInstallation(invocation, readSettings(invocation));
  const { deleteRepos = false, deleteWorkloads = false } = invocation.options;
  const { config } = installation;
  // What a member deletes from the control plane's cluster decides whether a namespace there is empty.
  const live = await openForDestroy(installation, MEMBER_KINDS);
  const members = await planMemberRemovals(live, { deleteWorkloads });
  const workloads = await findStayingWorkloads(live, members, deleteWorkloads);
  const own = await planDestroy(live, deleteRepos, workloads);
  const question = { question: `Destroy ${config.name}?`, typed: config.name, needsYes: true };
  const result = await runWithMembers(own, members.runs, question);
  for (const member of config.removedMembers ?? []) {
    const left = await members.runs.get(member.name)?.live.installation.stack.state();
    if (left?.isEmpty) saveRemoval(invocation, member, false);
  }
  return result;
}
