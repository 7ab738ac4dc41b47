import { applyUp } from '../apply/apply.js';
import { Confirmation } from '../apply/confirm.js';
import { describePlan } from '../apply/plan-text.js';
import { outsideTerraform, planUp, summarize } from '../apply/plan.js';
import type { Member } from '../config/members.js';
import { KalypsoError } from '../errors.js';
import { reportFailure } from '../failure.js';
import { verifyMember } from '../health/members/verify.js';
import type { Installation } from '../installation/installation.js';
import type { PlannedChange } from '../io.js';
import { bringUp } from './bring-up.js';
import { runChecksOf } from './check.js';
import { type Attempt, Fleet, requireSuccess } from './fleet.js';
import { recoverably } from './recover.js';

export interface MemberResult {
  readonly name: string;
  readonly changed: boolean;
  readonly changes: readonly PlannedChange[];
  readonly errors: readonly never[];
}

const MAY_MOVE = { onMove: 'allow' } as const;

/** Attaches members or brings them in line. `hasWritten` says whether the command has changed anything yet. */
export async function bringUpMembers(
  controlPlane: Installation,
  members: readonly Member[],
  hasWritten = false,
): Promise<MemberResult[]> {
  if (members.length === 0) return [];
  let changed = hasWritten;
  try {
    const fleet = await Fleet.of(controlPlane);
    fleet.requireInstalled();
    const waiting = members.filter((member) => fleet.awaitsNotifications(member));
    if (waiting.length > 0) {
      // The control plane is left alone if the member could not be attached anyway.
      requireSuccess(await fleet.each(waiting, runChecksOf, MAY_MOVE), changed);
      controlPlane.amend({ 'flux.notifications': true });
      changed = (await bringUp(controlPlane)).changed || changed;
    }
    const attempts = await applyAll(
      waiting.length > 0 ? await Fleet.of(controlPlane) : fleet,
      members,
    );
    requireSuccess(attempts, changed);
    return attempts.flatMap(({ name, value }) => (value ? { name, ...value, errors: [] } : []));
  } catch (error) {
    const { problems, details } = reportFailure(controlPlane.io, error);
    throw new KalypsoError(problems, { details: details ?? { changed } });
  }
}

async function applyAll(
  fleet: Fleet,
  members: readonly Member[],
): Promise<Attempt<Pick<MemberResult, 'changed' | 'changes'>>[]> {
  const { io, invocation } = fleet.controlPlane;
  const isAsked = io.prompts !== undefined && !invocation.options.yes && members.length > 1;
  const plans = isAsked ? await confirmTogether(fleet, members) : [];
  const failed = plans.filter(({ errors }) => errors.length > 0);
  const applied = await fleet.each(
    members.filter(({ name }) => !failed.some((one) => one.name === name)),
    (installation, { name }) => {
      const agreed = plans.find((one) => one.name === name)?.value;
      if (agreed) installation.confirmation.accept(agreed.changes);
      return recoverably(installation, async () => {
        const { preflight, changes } = await applyUp(installation);
        await verifyMember(installation, preflight);
        return { changes };
      });
    },
    MAY_MOVE,
  );
  return [...applied, ...failed.map((one) => ({ ...one, value: undefined }))];
}

/** Plans every member, and asks one question about all of them. */
async function confirmTogether(
  fleet: Fleet,
  members: readonly Member[],
): Promise<Attempt<{ changes: PlannedChange[]; text: string }>[]> {
  const plans = await fleet.each(
    members,
    async (installation, { name }) => {
      const plan = await planUp(installation);
      plan.saved?.discard();
      const text = `Member ${name}: ${describePlan(summarize(plan))}`;
      return { changes: [...plan.terraform, ...outsideTerraform(plan)], text };
    },
    MAY_MOVE,
  );
  const pending = plans.flatMap(({ value }) => (value?.changes.length ? value : []));
  await new Confirmation(fleet.controlPlane.invocation, () => false).obtain(
    pending.flatMap(({ changes }) => changes),
    { text: pending.map(({ text }) => text).join('\n\n'), question: 'Apply this to the members?' },
  );
  return plans;
}
