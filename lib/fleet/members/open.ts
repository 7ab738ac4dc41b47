import { memberNameProblem } from '../../../constructs/names.js';
import { commandLine } from '../../base/command-line.js';
import { amend, type LoadedConfig } from '../../config/load.js';
import { type Member, withEntry } from '../../config/members.js';
import { refuse } from '../../base/errors.js';
import { type Event, type Io, Writes } from '../../base/io.js';
import type { ControlPlaneFacts } from './checks/index.js';
import type { Installation } from '../../bootstrap/stack/installation.js';
import type { Invocation } from '../../base/invocation.js';
import { openInstallation, type OpenOptions } from '../../bootstrap/stack/open.js';
import { formerMembers } from './removed-members.js';
import { memberTarget } from './target.js';

/** Few at once, because each member runs Terraform with three providers. */
export const MEMBERS_AT_ONCE = 4;

/** Puts the member's name before a message. */
export function aboutMember<T extends { readonly message: string }>(name: string, said: T): T {
  return { ...said, message: said.message.replace(/^\n*/, `$&Member ${name}: `) };
}

/** Names the member in everything that is told, and counts its writes apart. */
export function memberIo(io: Io, name: string): Io {
  const tell = (event: Event): void =>
    io.tell(
      event.type === 'step'
        ? { ...event, id: `member:${name}:${event.id}`, title: `${name}: ${event.title}` }
        : aboutMember(name, event),
    );
  return { ...io, tell, writes: new Writes(io.writes) };
}

/** The member of that name, which may be a removed one. */
export function listedMember(loaded: LoadedConfig, name: string): Member {
  const isNamed = (one: Member): boolean => one.name === name;
  const member = loaded.config.members.find(isNamed) ?? formerMembers(loaded).find(isNamed);
  const problem = memberNameProblem(name) ?? `The configuration file has no member ${name}.`;
  return member ?? refuse('USAGE', problem, `See \`${commandLine('member list')}\`.`);
}

interface MemberOptions extends Omit<OpenOptions, 'target'> {
  /** What the checks need to know of the control plane. A removal needs nothing. */
  readonly controlPlane?: ControlPlaneFacts;
}

/** Opens a member's stack. `loaded` are the installation's settings, which need not list it yet. */
export function openMember(
  invocation: Invocation,
  loaded: LoadedConfig,
  member: Member,
  { controlPlane, ...options }: MemberOptions = {},
): Promise<Installation> {
  const target = memberTarget(loaded, member, controlPlane);
  const { members } = loaded.config;
  // `member add` can give other values than the file has.
  const isEdited = members.some((one) => one.name === member.name && one !== member);
  const settings = isEdited ? amend(loaded, { members: withEntry(members, member) }) : loaded;
  return openInstallation(invocation, settings, { ...options, target });
}
