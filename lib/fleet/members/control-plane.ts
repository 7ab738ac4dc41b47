/** The installation's own stack, for the commands that must take its members into account. */
import pMap from 'p-map';
import type { Alongside } from '../../bootstrap/apply/apply.js';
import { bringUp, type BroughtUp } from '../../bootstrap/bring-up.js';
import type { Installation } from '../../bootstrap/stack/installation.js';
import { openInstallation, type OpenOptions } from '../../bootstrap/stack/open.js';
import { wholeInstallation } from '../../bootstrap/stack/targets.js';
import { KalypsoError, type MemberOutcome, messageOf } from '../../base/errors.js';
import type { Invocation } from '../../base/invocation.js';
import type { LoadedConfig } from '../../config/load.js';
import { writeManual } from '../manual/write.js';
import type { ProposedPullRequest } from '../proposals/proposal.js';
import { findWorkloads } from './remove/environment.js';
import { MEMBER_ADDRESS } from '../../../constructs/terraform/state-addresses.js';
import type { Member } from '../../config/members.js';
import { howToSet, knownTokens } from '../../services/credentials/tokens.js';
import { MEMBERS_AT_ONCE, openMember } from './open.js';
import { formerMembers } from './removed-members.js';

export interface UpResult extends BroughtUp {
  /** Set by `env add`: the pull request that gives the new environment its targets, if it lacks any. */
  readonly pullRequests?: readonly ProposedPullRequest[];
  /** Set by `up`, where there are members. */
  readonly members?: readonly MemberOutcome[];
}

/** Opens the stack for a plan, which may remove an environment that members serve. */
export function openControlPlane(
  invocation: Invocation,
  loaded: LoadedConfig,
  options: Omit<OpenOptions, 'target'> = {},
): Promise<Installation> {
  const target = { ...wholeInstallation(loaded), findUsers: findWorkloads, writeManual };
  return openInstallation(invocation, loaded, { ...options, target });
}

/** `members` gives their plans, to be confirmed together with the control plane's. */
export async function bringUpControlPlane(
  installation: Installation,
  members?: Alongside,
): Promise<BroughtUp> {
  await requireNoMemberHoldsNewTokens(installation);
  return bringUp(installation, members);
}

/**
 * Refuses to replace the scheduler or promotion token with one that a member holds. The member's
 * own checks would be too late, because they run after the control plane has stored the new token.
 */
async function requireNoMemberHoldsNewTokens(installation: Installation): Promise<void> {
  const { invocation, loaded, connection, config, stack, missingPrerequisites } = installation;
  const members = [...config.members, ...formerMembers(loaded)];
  if (members.length === 0 || missingPrerequisites.length > 0) return;
  const state = await stack.idleState();
  const [given, stored] = [knownTokens(invocation.env, state), knownTokens({}, state)];
  const rotated = (['scheduler', 'promotion'] as const).filter(
    (purpose) => stored[purpose] && stored[purpose].value !== given[purpose]?.value,
  );
  if (rotated.length === 0) return;

  const tokenOf = async (member: Member): Promise<string | undefined> => {
    try {
      const opened = await openMember(invocation, loaded, member, { known: connection });
      const its = await opened.stack.state();
      // A removed member may have kept only the Secret of older templates.
      return its.memberToken ?? its.tokenIn(MEMBER_ADDRESS.workloadsSecret);
    } catch (error) {
      invocation.io.signal.throwIfAborted();
      // One member's unreadable state must not block a rotation.
      installation.warnOnce({
        code: 'TOKEN_NOT_COMPARED',
        message: `The new token could not be compared with that of the member ${member.name}: ${messageOf(error)}`,
        remedy: 'Make sure that the two differ.',
      });
      return undefined;
    }
  };
  const held = await pMap(members, tokenOf, { concurrency: MEMBERS_AT_ONCE });
  const problems = rotated.flatMap((purpose) => {
    const holder = members.find((_, index) => held[index] === given[purpose]?.value);
    if (!holder) return [];
    const message = `The ${purpose} token from ${given[purpose]?.source ?? ''} is the token that the member ${holder.name} holds, where its administrators can read it.`;
    return { code: 'GITHUB_TOKEN_INVALID' as const, message, remedy: howToSet(purpose) };
  });
  if (problems.length > 0) throw new KalypsoError(problems);
}
