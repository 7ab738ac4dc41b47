import { applyUp } from '../../bootstrap/apply/apply.js';
import { reportWith } from '../../services/failure.js';
import { verify } from '../../bootstrap/verify.js';
import type { Installation } from '../../bootstrap/stack/installation.js';
import type { PlannedChange } from '../../base/io.js';
import { bringUpControlPlane } from './control-plane.js';
import { runChecksOf } from '../../bootstrap/preflight.js';
import { type Attempt, Fleet, requireSuccess } from './fleet.js';
import { MAY_MOVE, type MemberPlans } from './plans.js';
import { recoverably } from '../../bootstrap/recover.js';

export interface MemberResult {
  readonly name: string;
  readonly changed: boolean;
  readonly changes: readonly PlannedChange[];
  readonly errors: readonly never[];
}

interface Attached extends Pick<MemberResult, 'changed' | 'changes'> {
  readonly installation: Installation;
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
    const attempts = await applyAll(
      waiting.length > 0 ? await Fleet.of(controlPlane) : fleet,
      plans,
    );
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

async function applyAll(fleet: Fleet, plans: MemberPlans): Promise<Attempt<Attached>[]> {
  await plans.confirmRest(fleet);
  const { members } = plans;
  const failed = members.flatMap(({ name }) => {
    const attempt = plans.of(name);
    return attempt?.errors.length ? { ...attempt, value: undefined } : [];
  });
  const applied = await fleet.each(
    members.filter(({ name }) => !failed.some((one) => one.name === name)),
    (installation, { name }) => {
      const agreed = plans.of(name)?.value;
      if (agreed) installation.confirmation.accept(agreed.changes);
      return recoverably(installation, async () => {
        // A member with changes is planned again, because its first plan may be stale by now. Since
        // then a person may have read it, or another stack may have written to the same cluster.
        const applied = agreed?.isEmpty
          ? { preflight: await runChecksOf(installation), changes: [] }
          : await applyUp(installation);
        await verify(installation, applied);
        return { installation, changes: applied.changes };
      });
    },
    MAY_MOVE,
  );
  const byName = new Map([...applied, ...failed].map((one) => [one.name, one]));
  return members.flatMap(({ name }) => byName.get(name) ?? []);
}
