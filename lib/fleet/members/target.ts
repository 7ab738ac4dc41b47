import { isDeepStrictEqual } from 'node:util';
import type { StackTarget } from '../../bootstrap/stack/stack-target.js';
import { amend, type Config, type LoadedConfig } from '../../config/load.js';
import type { Member } from '../../config/members.js';
import { rereadSettings, saveSettings } from '../../config/settings.js';
import { memberCluster, memberStackProps } from '../../config/stack-props.js';
import { memberFiles, memberStateOf } from '../../config/state-location.js';
import { synthesizeMember } from '../../services/terraform/synthesize.js';
import { checkMember, type ControlPlaneFacts } from './checks/index.js';
import { verifyMember } from './health/verify.js';
import { MEMBER_KINDS } from './resources/kinds.js';
import { offInMemberStack } from './switched-off.js';

/**
 * A member's stack. `settings` need not list the member. Its checks put it into `members`, with
 * what they have found out.
 */
export function memberTarget(
  settings: LoadedConfig,
  member: Member,
  controlPlane?: ControlPlaneFacts,
): StackTarget {
  const { name } = member;
  const listedIn = ({ members }: Config): Member | undefined =>
    members.find((one) => one.name === name);
  const entryIn = (config: Config): Member => listedIn(config) ?? member;
  let saved = listedIn(settings.config);
  return {
    files: memberFiles(settings, name),
    selector: { member: name },
    kinds: MEMBER_KINDS,
    cluster: (config) => memberCluster(config, entryIn(config)),
    synthesize: (config, props, inputs) =>
      synthesizeMember(config.name, memberStackProps(config, entryIn(config), props), inputs),
    state: (loaded) => memberStateOf(loaded, name),
    check: (context) => checkMember(context, entryIn(context.config), controlPlane),
    // The checks have required this token, and refused the main one.
    tokens: ({ tokens }) => Promise.resolve({ value: { member: tokens.member?.value } }),
    switchedOff: (change) => offInMemberStack(name, change),
    verify: (context) => verifyMember(context, entryIn(context.config)),
    save(invocation, loaded) {
      const entry = entryIn(loaded.config);
      if (JSON.stringify(entry) === JSON.stringify(saved)) return loaded;
      // The file is read again, because other members of this run save to it too.
      const now = rereadSettings(invocation);
      saveSettings(
        invocation,
        amend(now, { members: withMember(now.config.members, saved, entry) }),
      );
      saved = entry;
      return loaded;
    },
  };
}

/** The list as it is now, with the keys that this run has changed in one entry. */
export function withMember(
  listed: readonly Member[],
  before: Member | undefined,
  after: Member,
): Member[] {
  const isListed = listed.some(({ name }) => name === after.name);
  // Someone may have taken it out of the file during the run.
  if (!isListed) return before ? [...listed] : [...listed, after];
  const changes = Object.entries(after).filter(
    ([key, value]) => !isDeepStrictEqual(before?.[key as keyof Member], value),
  );
  return listed.map((one) =>
    one.name === after.name ? { ...one, ...Object.fromEntries(changes) } : one,
  );
}
