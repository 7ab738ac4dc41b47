import { MEMBER_ADDRESS } from '../../../constructs/terraform/state-addresses.js';
import { Confirmation } from '../../bootstrap/journal/confirm.js';
import { readRegistrations } from '../../services/github/registrations.js';
import type { Member } from '../../config/members.js';
import type { Installation } from '../../bootstrap/stack/installation.js';
import { openMember } from './open.js';
import { repositoriesOf } from '../../services/github/repositories.js';
import { mayBeStale } from '../../config/settings.js';
import { Fleet } from './fleet.js';

/** A backend may write an empty state when it is first opened. */
const FIRST_SERIAL = 1;

async function wasRemoved(
  { invocation, loaded, connection }: Installation,
  member: Member,
): Promise<boolean> {
  const options = { known: connection, onMove: 'ignore' } as const;
  const { stack, journal } = await openMember(invocation, loaded, member, options);
  const state = await stack.state();
  const wasWritten = (state.file.serial ?? 0) > FIRST_SERIAL;
  return wasWritten && !state.has(MEMBER_ADDRESS.release) && !journal.record;
}

/** Asks before attaching a removed member. An outdated file would give its cluster a token again. */
export async function confirmReturning(
  installation: Installation,
  members: readonly Member[],
): Promise<void> {
  const { invocation, config, services, missingPrerequisites } = installation;
  if (members.length === 0 || invocation.options.yes || missingPrerequisites.length > 0) return;
  // The checks report whatever cannot be read here, with a better remedy.
  const registered = await repositoriesOf(config, services.github)
    .then(({ gitops }) => readRegistrations(services.github, gitops))
    .catch(() => undefined);
  const missing = members.filter(({ name }) => registered?.every((one) => one.name !== name));
  // After a destroy, every member is meant to return.
  if (missing.length === 0 || !(await Fleet.of(installation)).isInstalled) return;
  const names: string[] = [];
  for (const member of missing)
    if (await wasRemoved(installation, member).catch(() => false)) names.push(member.name);
  await new Confirmation(invocation, () => false).obtain(
    names.map((name) => ({ action: 'create', description: `member ${name}` })),
    {
      text: `The file lists members that were removed: ${names.join(', ')}.`,
      question: 'Attach them again?',
      needsYes: true,
      caution: mayBeStale(installation),
    },
  );
}
