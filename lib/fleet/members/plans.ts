/**
 * Plans and applies members, so that one question covers every stack before the first write to any.
 *
 * The first plan of a member is only shown. It cannot be applied, because a person then reads it,
 * and the control plane or another member may write to the same cluster. So a member with changes
 * is planned again, and that plan may not delete, overwrite or switch off more than the first.
 */
import { type Alongside, applyUp } from '../../bootstrap/apply/apply.js';
import { isEmpty } from '../../bootstrap/apply/plan.js';
import { planOnly } from '../../bootstrap/apply/rounds.js';
import { Confirmation } from '../../bootstrap/journal/confirm.js';
import { questionAbout, type Shown, shown } from '../../bootstrap/apply/consent.js';
import { runChecksOf } from '../../bootstrap/run-checks.js';
import { recoverably } from '../../bootstrap/recover.js';
import { verify } from '../../bootstrap/verify.js';
import type { PlannedChange } from '../../base/io.js';
import { describeSwitchedOff } from '../../base/plan-text.js';
import { foreseenFor } from './switched-off.js';
import type { Member } from '../../config/members.js';
import { messageOf } from '../../base/errors.js';
import type { Installation } from '../../bootstrap/stack/installation.js';
import { type Attempt, Fleet, requireSuccess } from './fleet.js';

export const MAY_MOVE = { onMove: 'allow' } as const;

interface MemberPlan extends Shown {
  /** Whether applying it would write nothing, not even to the state. */
  readonly isEmpty: boolean;
  /** Whether the changes come from the state alone, because the member cannot be planned yet. */
  readonly isForeseen?: boolean;
}

interface AppliedMember {
  readonly installation: Installation;
  readonly changed: boolean;
  readonly changes: readonly PlannedChange[];
}

export class MemberPlans {
  /** Each member's first plan, or the errors of making it. */
  readonly #attempts = new Map<string, Attempt<MemberPlan>>();
  #hasPlanned = false;

  constructor(
    readonly controlPlane: Installation,
    readonly members: readonly Member[],
  ) {}

  /** The members' part of the control plane's question. */
  readonly alongside: Alongside = async (own) => {
    if (this.#hasPlanned || this.members.length === 0) return [];
    const fleet = await Fleet.of(this.controlPlane);
    this.#hasPlanned = true;
    if (shown(own).changes.length === 0) {
      const attempts = await fleet.each(this.members, planMember, MAY_MOVE);
      const plans = this.#keep(attempts);
      // The control plane has only its file and state to write, as in a clone that has no state.
      if (plans.every(({ changes }) => changes.length === 0)) requireSuccess(attempts);
      return plans;
    }
    if (!fleet.isInstalled) return [];
    const planOrForesee = async (opened: Installation, member: Member): Promise<MemberPlan> => {
      const mustWait = fleet.isAhead(member, own.preflight) || fleet.awaitsNotifications(member);
      // The control plane's changes may mend what fails here, so the member gets another try.
      const plan = mustWait ? undefined : await quietly(opened, planMember(opened, member));
      return plan ?? foresee(opened, member);
    };
    return this.#keep(await fleet.each(this.members, planOrForesee, MAY_MOVE));
  };

  /** Confirms what the control plane's question did not cover, and applies each member. */
  async apply(fleet: Fleet): Promise<Attempt<AppliedMember>[]> {
    await this.#confirmRest(fleet);
    const failed = [...this.#attempts.values()]
      .filter(({ errors }) => errors.length > 0)
      .map((attempt) => ({ ...attempt, value: undefined }));
    const applied = await fleet.each(
      this.members.filter(({ name }) => !failed.some((one) => one.name === name)),
      (installation, { name }) => applyMember(installation, this.#attempts.get(name)?.value),
      MAY_MOVE,
    );
    const byName = new Map([...applied, ...failed].map((one) => [one.name, one]));
    return this.members.flatMap(({ name }) => byName.get(name) ?? []);
  }

  /** Asks one question about the members that have no plan yet. A single member asks for itself. */
  async #confirmRest(fleet: Fleet): Promise<void> {
    if (this.members.length === 1) return;
    const rest = this.members.filter(({ name }) => !this.#attempts.has(name));
    const plans = this.#keep(await fleet.each(rest, planMember, MAY_MOVE));
    await new Confirmation(this.controlPlane.invocation, () => false).obtain(
      plans.flatMap(({ changes }) => changes),
      questionAbout(this.controlPlane, plans, 'Apply this to the members'),
    );
  }

  #keep(attempts: readonly Attempt<MemberPlan>[]): MemberPlan[] {
    for (const attempt of attempts)
      if (!attempt.value?.isForeseen) this.#attempts.set(attempt.name, attempt);
    return attempts.flatMap(({ value }) => value ?? []);
  }
}

async function planMember(installation: Installation, { name }: Member): Promise<MemberPlan> {
  const plan = await planOnly(installation);
  const { text, ...rest } = shown(plan);
  return { ...rest, text: `Member ${name}: ${text}`, isEmpty: isEmpty(plan) };
}

/** Without a `confirmed` plan the member asks for itself. With an empty one it is only verified. */
function applyMember(installation: Installation, confirmed?: MemberPlan): Promise<AppliedMember> {
  if (confirmed) installation.confirmation.accept(confirmed.changes);
  return recoverably(installation, async () => {
    const applied = confirmed?.isEmpty
      ? { preflight: await runChecksOf(installation), changes: [] }
      : await applyUp(installation);
    await verify(installation, applied);
    return { installation, changes: applied.changes };
  });
}

async function foresee(installation: Installation, member: Member): Promise<MemberPlan> {
  const state = await quietly(installation, installation.stack.state());
  const changes = state ? foreseenFor(member, state) : [];
  const text = [
    `Member ${member.name}: It can be planned only after the control plane has been applied.`,
    ...describeSwitchedOff(changes.flatMap(({ switchesOff = [] }) => switchesOff)),
  ].join('\n');
  return { changes, text, isEmpty: false, isForeseen: true };
}

function quietly<T>({ io }: Installation, work: Promise<T>): Promise<T | undefined> {
  return work.catch((error: unknown) => {
    io.signal.throwIfAborted();
    io.tell({ type: 'debug', message: messageOf(error) });
    return undefined;
  });
}
