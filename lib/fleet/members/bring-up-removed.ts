/** `up` and `plan` for removed members. Applying their stacks would attach them again. */
import { MEMBER_ADDRESS } from '../../../constructs/terraform/state-addresses.js';
import { runDirect } from '../../bootstrap/journal/run-direct.js';
import { describePlan, type PlanSummary } from '../../base/plan-text.js';
import { describeCluster } from '../../bootstrap/apply/plan.js';
import type { Member } from '../../config/members.js';
import { knownTokens } from '../../services/credentials/tokens.js';
import type { Installation } from '../../bootstrap/stack/installation.js';
import { formerMembers, hasNoStateHere, isRemoved, saveRemoval } from './removed-members.js';
import { checkMemberOnGitHub } from './checks/github.js';
import { attempt, runCheck } from '../../bootstrap/preflight/check.js';
import { checkContext, requirePassed } from '../../bootstrap/preflight.js';
import type { DirectChange } from '../../bootstrap/resources/change.js';
import { clusterOf } from '../../bootstrap/resources/cluster/waiting.js';
import { LiveInstallation } from '../../bootstrap/stack/live-installation.js';
import { State } from '../../services/terraform/state.js';
import type { UpResult } from './control-plane.js';
import { type Attempt, Fleet, requireSuccess } from './fleet.js';
import { clusterSecret } from '../../bootstrap/resources/cluster/secret.js';
import { ofKind } from '../../bootstrap/resources/resource-kind.js';
import { SECRETS } from '../../services/kubernetes/kinds.js';

const SECRET_ADDRESSES: readonly string[] = [MEMBER_ADDRESS.secret, MEMBER_ADDRESS.workloadsSecret];

function withToken({ file }: State, address: string | undefined, password: string): State {
  const resources = file.resources?.map((resource) => {
    if (`${resource.type}.${resource.name}` !== address) return resource;
    const instances = resource.instances.map((one) => {
      const data = { ...(one.attributes.data as object), password };
      return { ...one, attributes: { ...one.attributes, data } };
    });
    return { ...resource, instances };
  });
  return new State({ ...file, resources });
}

/** Plans to put the new member token into each kept Secret that is proven ours. */
async function planRotation(
  live: LiveInstallation,
  member: Member,
  controlPlane: Installation,
): Promise<DirectChange[]> {
  const { installation, state } = live;
  const { io, invocation, stack } = installation;
  const { env } = invocation;
  const { member: token } = knownTokens(env, new State());
  const stale = ofKind(live.inState, clusterSecret).filter(({ address = '' }) => {
    if (!SECRET_ADDRESSES.includes(address)) return false;
    const stored = state.tokenIn(address);
    io.secrets.conceal(stored);
    return stored !== token?.value;
  });
  if (!token || stale.length === 0) return [];

  // A removed member serves no environment, and a new token for it must pass the same checks.
  const check = checkMemberOnGitHub(
    { ...checkContext(live), tokens: { member: token }, allowDestroy: false },
    { ...member, environments: [] },
    knownTokens(env, await controlPlane.stack.state()),
  );
  requirePassed(installation, await runCheck(attempt('GitHub', check)));

  const changes: DirectChange[] = [];
  for (const resource of stale) {
    const { address, name, location } = resource;
    const ownership = await live.look(resource);
    if (ownership.is !== 'ours') continue;
    const { uid } = (ownership.found as { metadata: { uid: string } }).metadata;
    changes.push({
      ...{ action: 'update', address, resource, when: 'before-apply' },
      description: live.kinds.describe(resource),
      detail: 'its token',
      async run() {
        const patch = { metadata: { uid }, data: { password: btoa(token.value) } };
        await (await clusterOf(resource, live)).patch(SECRETS, location.namespace, name, patch);
        await stack.pushState(withToken(await stack.state(), address, token.value));
      },
    });
  }
  return changes;
}

function summaryOf({ cluster }: Installation, planned: readonly DirectChange[]): PlanSummary {
  const changes = planned.map(({ action, address, description, detail }) => ({
    ...{ action, address, description, detail },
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

/** Rotates the kept tokens and moves the states with the installation's, and adds that to `result`. */
export async function bringUpRemovedMembers(
  controlPlane: Installation,
  result: UpResult,
): Promise<UpResult> {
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
  const rotated = done
    .filter(({ changes }) => changes.length > 0)
    .map(({ member: { name }, changes }) => ({ name, changed: true, changes, errors: [] }));
  if (rotated.length === 0) return result;
  return { ...result, changed: true, members: [...(result.members ?? []), ...rotated] };
}
