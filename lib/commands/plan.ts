import { describePlan, type PlanSummary } from '../base/plan-text.js';
import { describeCluster, summarize } from '../bootstrap/apply/plan.js';
import { planOnly } from '../bootstrap/apply/rounds.js';
import { memberCluster, type StackCluster } from '../config/stack-props.js';
import type { Invocation } from '../base/invocation.js';
import { readSettings, requireComplete } from '../config/settings.js';
import { planRemovedMembers } from '../fleet/members/bring-up-removed.js';
import { chosenMembers, Fleet, requireSuccess } from '../fleet/members/fleet.js';
import { openControlPlane } from '../fleet/members/control-plane.js';

/** `plan` changes nothing, so a failure is reported at once. */
const NO_RETRIES: readonly number[] = [];

function unplanned(cluster: StackCluster, partial: boolean): PlanSummary {
  return { cluster: describeCluster(cluster), changes: [], repairs: [], switchedOff: [], partial };
}

export async function plan(invocation: Invocation): Promise<PlanSummary> {
  const loaded = requireComplete(readSettings(invocation));
  const chosen = chosenMembers(loaded, invocation.options);
  const installation = await openControlPlane(invocation, loaded);
  const own =
    invocation.options.member === undefined ? await planOnly(installation, NO_RETRIES) : undefined;
  const summary = own ? summarize(own) : unplanned(loaded.config.cluster, false);
  if (chosen.length === 0) return planRemovedMembers(installation, summary);

  const fleet = await Fleet.of(installation);
  const attempts = await fleet.each(
    chosen.filter((one) => !fleet.isAhead(one, own?.preflight) && !fleet.awaitsNotifications(one)),
    async (member) => summarize(await planOnly(member, NO_RETRIES)),
  );
  const members = chosen.flatMap((member) => {
    const { name } = member;
    const attempt = attempts.find((one) => one.name === name);
    const planned = attempt ? attempt.value : unplanned(memberCluster(loaded.config, member), true);
    return planned ? { name, ...planned } : [];
  });
  // The plans that could be made are still worth reading.
  if (attempts.some(({ errors }) => errors.length > 0)) {
    const message = `\n${describePlan({ ...summary, members })}\n`;
    invocation.io.tell({ type: 'info', message, essential: true });
  }
  requireSuccess(attempts);
  return planRemovedMembers(installation, { ...summary, members });
}
