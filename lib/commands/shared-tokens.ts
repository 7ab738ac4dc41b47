/** A member's checks run after the control plane is applied, which is too late for a rotation. */
import { concurrently } from '../concurrently.js';
import type { Member } from '../config/members.js';
import { howToSet, knownTokens } from '../credentials/tokens.js';
import { KalypsoError } from '../errors.js';
import type { Installation } from '../installation/installation.js';
import { MEMBERS_AT_ONCE, openMember } from '../installation/open-member.js';

/** Refuses to replace the scheduler or promotion token with one that a member holds. */
export async function requireNoMemberHoldsNewTokens(installation: Installation): Promise<void> {
  const { invocation, loaded, connection, config, stack, missingPrerequisites } = installation;
  if (config.members.length === 0 || missingPrerequisites.length > 0) return;
  const state = await stack.state();
  const [given, stored] = [knownTokens(invocation.env, state), knownTokens({}, state)];
  const rotated = (['scheduler', 'promotion'] as const).filter(
    (purpose) => stored[purpose] && stored[purpose].value !== given[purpose]?.value,
  );
  if (rotated.length === 0) return;

  const tokenOf = async (member: Member): Promise<string | undefined> => {
    const options = { known: connection, onMove: 'ignore' } as const;
    const opened = await openMember(invocation, loaded, member, options);
    return (await opened.stack.state()).memberToken;
  };
  // One member's unreadable state must not block a rotation. Its own run reports it.
  const held = await concurrently(config.members, MEMBERS_AT_ONCE, (member) =>
    tokenOf(member).catch(() => undefined),
  );
  const problems = rotated.flatMap((purpose) => {
    const holder = config.members.find((_, index) => held[index] === given[purpose]?.value);
    if (!holder) return [];
    const message = `The ${purpose} token from ${given[purpose]?.source ?? ''} is the token that the member ${holder.name} holds.`;
    return { code: 'GITHUB_TOKEN_INVALID' as const, message, remedy: howToSet(purpose) };
  });
  if (problems.length > 0) throw new KalypsoError(problems);
}
