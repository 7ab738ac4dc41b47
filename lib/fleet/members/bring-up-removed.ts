/** `up` and `plan` for removed members. Applying their stacks would attach them again. */
import { runDirect } from '../../bootstrap/journal/run-direct.js';
import { describePlan, type PlanSummary } from '../../base/plan-text.js';
import { describeCluster } from '../../bootstrap/apply/plan.js';
import type { Member } from '../../config/members.js';
import type { Installation } from '../../bootstrap/stack/installation.js';
import { formerMembers, hasNoStateHere, isRemoved, saveRemoval } from './removed-members.js';
import type { DirectChange } from '../../bootstrap/resources/change.js';
import { LiveInstallation } from '../../bootstrap/stack/live-installation.js';
import type { MemberResult } from './bring-up.js';
import { type Attempt, Fleet, requireSuccess } from './fleet.js';
import { planRotation } from './rotate-token.js';

function summaryOf({ cluster }: Installation, planned: readonly DirectChange[]): PlanSummary {
  const changes = planned.map(({ action, address, description, detail }) => ({
    action,
    address,
    description,
    detail,
  }));
  return {
    cluster: describeCluster(cluster),
    changes,
    repairs: [],
    switchedOff: [],
    partial: false,
  };
}

/** Works on each removed member that `--member` and `--no-members` leave. */
async function eachRemoved<T>(
  controlPlane: Installation,
  work: (live: LiveInstallation, member: Member) => Promise<T>,
  onMove?: 'allow',
): Promise<Attempt<T | undefined>[]> {
  const { member: named, members } = controlPlane.invocation.options;
  const chosen = formerMembers(controlPlane.loaded).filter(
    ({ name }) => members !== false && name === (named ?? name),
  );
  if (chosen.length === 0) return [];
  const ifRemoved = async (installation: Installation, member: Member): Promise<T | undefined> => {
    const state = await installation.stack.idleState();
    if (isRemoved(state))
      return work(new LiveInstallation(installation, state, installation.journal.record), member);
    if (hasNoStateHere(installation, state) && isInFile(controlPlane, member)) {
      installation.warnOnce({
        code: 'MEMBER_REMOVED',
        message: 'Its state is not on this machine, so the token that it has kept is not rotated.',
        remedy: 'Run this where it was removed, or use a remote backend.',
      });
    }
    return undefined;
  };
  const fleet = await Fleet.of(controlPlane);
  const attempts: Attempt<T | undefined>[] = [];
  // One at a time, because a member that runs beside others cannot ask.
  for (const member of chosen)
    attempts.push(...(await fleet.each([member], ifRemoved, { onMove })));
  return attempts;
}

function isInFile({ config }: Installation, { name }: Member): boolean {
  return config.removedMembers?.some((one) => one.name === name) === true;
}

/** Adds the rotations that `up` would make to a plan. */
export async function planRemovedMembers(
  controlPlane: Installation,
  plan: PlanSummary,
): Promise<PlanSummary> {
  const attempts = await eachRemoved(controlPlane, async (live, member) =>
    summaryOf(live.installation, await planRotation(live, member, controlPlane)),
  );
  requireSuccess(attempts);
  const planned = attempts.flatMap(({ name, value }) =>
    value?.changes.length ? { name, ...value } : [],
  );
  return planned.length > 0 ? { ...plan, members: [...(plan.members ?? []), ...planned] } : plan;
}

async function rotate(
  live: LiveInstallation,
  member: Member,
  controlPlane: Installation,
): Promise<PlanSummary> {
  const { installation } = live;
  const { confirmation, journal, stateMove } = installation;
  const rotations = await planRotation(live, member, controlPlane);
  const changes = [...(stateMove ? [stateMove] : []), ...rotations];
  const summary = summaryOf(installation, rotations);
  if (changes.length === 0) return summary;
  const repairs = stateMove ? [stateMove.description] : [];
  await confirmation.obtain(changes, {
    text: describePlan({ ...summary, repairs }),
    question: 'Apply this?',
    needsYes: stateMove !== undefined,
  });
  journal.begin(live);
  try {
    await runDirect(installation, changes, 'before-plan');
    await runDirect(installation, changes, 'before-apply');
  } catch (error) {
    await journal.fail();
    throw error;
  }
  await journal.succeed();
  return summary;
}

/** Rotates the kept tokens and moves the states with the installation's. Returns the rotated members. */
export async function bringUpRemovedMembers(controlPlane: Installation): Promise<MemberResult[]> {
  const attempts = await eachRemoved(
    controlPlane,
    async (live, member) => ({ member, ...(await rotate(live, member, controlPlane)) }),
    'allow',
  );
  requireSuccess(attempts);
  const done = attempts.flatMap(({ value }) => value ?? []);
  // A member that only this machine remembers goes into removedMembers, so that teammates learn of it.
  for (const { member } of done)
    if (!isInFile(controlPlane, member)) saveRemoval(controlPlane.invocation, member, true);
  return done
    .filter(({ changes }) => changes.length > 0)
    .map(({ member: { name }, changes }) => ({ name, changed: true, changes, errors: [] }));
}
