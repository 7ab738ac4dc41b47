/** Plans the removal of one member. */
import { memberRelease } from '../../../../constructs/member-layout.js';
import { ADDRESS } from '../../../../constructs/terraform/state-addresses.js';
import { FLUX_NAMESPACE } from '../../../../constructs/layout.js';
import type { Member } from '../../../config/members.js';
import type { Installation } from '../../../bootstrap/stack/installation.js';
import { isAdmissionPolicy, policiesOf } from '../resources/admission-policies.js';
import { revisionsOf } from '../../../bootstrap/resources/cluster/helm-records.js';
import { keptWorkloads, runningSync, syncedWorkloads } from '../resources/workloads.js';
import { readTargets, type Target } from '../resources/targets.js';
import type { LiveInstallation } from '../../../bootstrap/stack/live-installation.js';
import type { ManagedResource } from '../../../bootstrap/resources/managed-resource.js';
import { leftByMember, targetsAfter } from './left-on-members.js';
import { abandonUnreachable, requireMayAbandon } from '../../../bootstrap/remove/out-of-reach.js';
import { Removal } from '../../../bootstrap/remove/remove.js';
import { stateWithout, withDependents } from '../../../bootstrap/remove/dependents.js';
import { openForRemoval } from '../../../bootstrap/remove/open.js';
import type { StackRun } from './run.js';
import { ofKind } from '../../../bootstrap/resources/resource-kind.js';

export interface MemberRemoval {
  readonly deleteWorkloads: boolean;
  /** What the members before it delete from the same cluster. */
  readonly after?: readonly ManagedResource[];
  /** The removals of the other members on its cluster, if it is the last. */
  readonly earlier?: readonly Removal[];
}

export interface MemberRun extends StackRun {
  /** Its workloads and left-behind namespaces that stay. */
  readonly targets: readonly Target[];
  /** Whether a later removal has anything to finish. */
  keepsAnything(): boolean;
}

/** Undefined for a member of which nothing was made, or nothing is left. */
export async function openMemberForRemoval(
  installation: Installation,
): Promise<LiveInstallation | undefined> {
  const state = await installation.stack.idleState();
  if (state.isEmpty && !installation.journal.record) return undefined;
  return openForRemoval(installation, state);
}

export async function planMemberRemoval(
  live: LiveInstallation,
  member: Member,
  { deleteWorkloads, after, earlier = [] }: MemberRemoval,
): Promise<MemberRun> {
  const isAttached = live.state.has(ADDRESS.clusterIdentity);
  const kubernetes = await live.kubernetes().catch((error: unknown) => {
    if (isAttached) requireMayAbandon(live, error);
    return undefined;
  });
  const selected = await withDependents(live, live.resources);
  if (deleteWorkloads)
    selected.push(...(await syncedWorkloads(live, ofKind(selected, runningSync))));
  const release = memberRelease(member.name);
  // The state proves that this member was on this cluster, and no other has its name there now.
  const wasRemoved =
    isAttached &&
    kubernetes !== undefined &&
    (await revisionsOf(kubernetes, FLUX_NAMESPACE, release)).length === 0;
  if (wasRemoved) selected.push(...(await policiesOf(live, release)));
  if (wasRemoved && deleteWorkloads) selected.push(...(await keptWorkloads(live, member)));
  // An earlier member's policies may have been kept only for namespaces that go with this one.
  const inherited = earlier.flatMap(({ outcomes }) =>
    [...outcomes]
      .filter(([one, { is }]) => is === 'kept' && isAdmissionPolicy(one))
      .map(([policy]) => ({ policy, outcomes })),
  );
  selected.push(...inherited.map(({ policy }) => policy));
  const removal = await Removal.plan(live, selected, { after });
  // Each is then listed once: here if it goes, and otherwise under its own member.
  for (const { policy, outcomes } of inherited) {
    if (removal.going.includes(policy)) outcomes.delete(policy);
    else removal.outcomes.delete(policy);
  }
  const abandoned = abandonUnreachable(live, removal);
  const own = (kubernetes ? await readTargets(kubernetes) : []).filter(
    (target) => isAttached && target.member === member.name,
  );
  const targets = await targetsAfter(live, own, removal.going);
  const keepsAnything = (): boolean =>
    kubernetes !== undefined &&
    (targets.length > 0 || [...removal.outcomes.values()].some(({ is }) => is === 'kept'));
  return {
    live,
    removal,
    targets,
    keepsAnything,
    alsoKept: await leftByMember(live, targets, removal, deleteWorkloads),
    // What is kept stays in state with its cluster's identity, so that it is still known to be ours.
    stateAfter: (isDone) =>
      stateWithout(
        live,
        (one) => removal.shouldLeaveState(one) || abandoned.includes(one),
        ({ address }) => address !== ADDRESS.clusterIdentity || (isDone && !keepsAnything()),
      ),
  };
}
