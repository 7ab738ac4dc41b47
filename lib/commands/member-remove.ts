import { MEMBER_ADDRESS } from '../../constructs/terraform/state-addresses.js';
import { readRegistrations, unregister } from '../services/github/registrations.js';
import { commandLine } from '../base/command-line.js';
import { refuse, type RemovalResult } from '../base/errors.js';
import type { Installation } from '../bootstrap/stack/installation.js';
import type { CommonOptions, Invocation } from '../base/invocation.js';
import { listedMember, openMember } from '../fleet/members/open.js';
import { hasNoStateHere, saveRemoval } from '../fleet/members/removed-members.js';
import { repositoriesOf } from '../services/github/repositories.js';
import { mayBeStale, readSettings, requireComplete } from '../config/settings.js';
import { openMemberForRemoval, planMemberRemoval } from '../fleet/members/remove/member.js';
import { removalResult } from '../bootstrap/remove/report.js';
import { runRemoval } from '../bootstrap/remove/run.js';

export interface RemoveMemberOptions extends CommonOptions {
  /** Also deletes what it has synced, and each namespace that holds nothing else. */
  readonly deleteWorkloads?: boolean;
  /** Goes on without a cluster that is out of reach. */
  readonly allowDestroy?: boolean;
  /** Whether to take it out of the configuration file. @default true */
  readonly save?: boolean;
}

export async function removeMember(
  invocation: Invocation<RemoveMemberOptions>,
  name: string,
): Promise<RemovalResult> {
  const { deleteWorkloads = false } = invocation.options;
  const loaded = requireComplete(readSettings(invocation));
  const member = listedMember(loaded, name);
  const installation = await openMember(invocation, loaded, member);
  const live = await openMemberForRemoval(installation);
  if (live) {
    const run = await planMemberRemoval(live, member, { deleteWorkloads });
    const finish = (): void => saveRemoval(invocation, member, run.keepsAnything());
    const isAttached = live.state.has(MEMBER_ADDRESS.release);
    const caution =
      isAttached && !loaded.config.members.includes(member)
        ? `${name} is attached, and is not among the file's members. ${mayBeStale(installation)}`
        : undefined;
    const needsYes = deleteWorkloads || caution !== undefined;
    return runRemoval({ ...run, finish }, { question: `Remove ${name}?`, needsYes, caution });
  }
  const isListedAsRemoved = loaded.config.removedMembers?.includes(member) === true;
  if (isListedAsRemoved && hasNoStateHere(installation, await installation.stack.state())) {
    refuse(
      'NO_STATE',
      `Something of ${name} was kept, but there is no state for it here.`,
      'Run this where it was removed. If that state is lost, clean up the cluster yourself, and take its entry out of removedMembers.',
    );
  }
  await requireUnregistered(installation, name);
  saveRemoval(invocation, member, false);
  return removalResult(invocation.io, { removed: [], kept: [], failed: [] });
}

async function requireUnregistered(
  { config, services }: Installation,
  name: string,
): Promise<void> {
  const { gitops } = await repositoriesOf(config, services.github);
  const registered = await readRegistrations(services.github, gitops);
  if (registered?.every((one) => one.name !== name)) return;
  refuse(
    'NO_STATE',
    `${name} ${registered ? 'is' : 'may be'} registered as a member, but there is no state for it here.`,
    `Remove it where it was added, or with the same remote backend. If that state is lost, run \`${unregister(gitops, name)}\` and then \`${commandLine(`member remove ${name}`)}\`, and clean up the cluster yourself.`,
  );
}
