import { reportWith } from '../../services/failure.js';
import type { PlannedChange } from '../../base/io.js';
import { bringUpControlPlane } from './control-plane.js';
import { runChecksOf } from '../../bootstrap/run-checks.js';
import { Fleet, requireSuccess } from './fleet.js';
import { MAY_MOVE, type MemberPlans } from './plans.js';

export interface MemberResult {
  readonly name: string;
  readonly changed: boolean;
  readonly changes: readonly PlannedChange[];
  readonly errors: readonly never[];
}

/** Attaches members or brings them in line. */
export async function bringUpMembers(plans: MemberPlans): Promise<MemberResult[]> {
  const { controlPlane, members } = plans;
  if (members.length === 0) return [];
  try {
    const fleet = await Fleet.of(controlPlane);
    fleet.requireInstalled();
    const waiting = members.filter((member) => fleet.awaitsNotifications(member));
    if (waiting.length > 0) {
      // The control plane is left alone if the member could not be attached anyway.
      requireSuccess(await fleet.each(waiting, runChecksOf, MAY_MOVE));
      controlPlane.amend({ 'flux.notifications': true });
      await bringUpControlPlane(controlPlane, plans.alongside);
    }
    const attempts = await plans.apply(waiting.length > 0 ? await Fleet.of(controlPlane) : fleet);
    requireSuccess(attempts);
    return attempts.flatMap(({ name, value }) => {
      if (!value) return [];
      const { installation, changed, changes } = value;
      installation.save();
      return { name, changed, changes, errors: [] };
    });
  } catch (error) {
    throw reportWith(controlPlane.io, error, { changed: false });
  }
}
