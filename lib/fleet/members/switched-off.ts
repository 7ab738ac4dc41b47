/** What an update of a member's release or registration switches off. */
import { MEMBER_ADDRESS } from '../../../constructs/terraform/state-addresses.js';
import { offInFluxRelease, valuesOf } from '../../bootstrap/apply/switched-off-values.js';
import type { Change } from '../../bootstrap/resources/change.js';
import type { Member } from '../../config/members.js';
import { parseRegistration } from '../../services/github/registrations.js';
import type { ResourceChange } from '../../services/terraform/shown-plan.js';
import type { Attributes, State } from '../../services/terraform/state.js';

export function offInMemberStack(member: string, change: ResourceChange): string[] {
  const { address, before, after } = change;
  switch (address) {
    case MEMBER_ADDRESS.flux:
      return offInFluxRelease(change);
    case MEMBER_ADDRESS.release:
      return offInMember(member, valuesOf(before), valuesOf(after));
    case MEMBER_ADDRESS.registration:
      return dropped(registrationOf(before), registrationOf(after)).map(
        (environment) => `the health gate's wait for the member ${member} in ${environment}`,
      );
    default:
      return [];
  }
}

/** For a member that cannot be planned yet: what its state shows that the plan will switch off. */
export function foreseenFor(member: Member, state: State): Change[] {
  const address = MEMBER_ADDRESS.release;
  const switchesOff = offInMember(member.name, valuesOf(state.attributes(address)), member);
  if (switchesOff.length === 0) return [];
  return [{ action: 'update', address, description: `the syncs of ${member.name}`, switchesOff }];
}

function offInMember(member: string, was: Attributes, is: Attributes): string[] {
  const { clusterType } = was;
  return [
    ...dropped(was, is).map(
      (environment) =>
        `the sync and health reports of ${environment} on the member ${member}, whose workloads go on running`,
    ),
    ...(typeof clusterType === 'string' && clusterType !== is.clusterType
      ? [`the sync of the cluster type ${clusterType} on the member ${member}`]
      : []),
  ];
}

function dropped(was: Attributes, is: Attributes): string[] {
  const namesIn = ({ environments }: Attributes): string[] =>
    Array.isArray(environments) ? environments.map(String) : [];
  return namesIn(was).filter((name) => !namesIn(is).includes(name));
}

/** The gate waits for no member while a registration is damaged, so replacing one ends no wait. */
function registrationOf(variable: Attributes | null | undefined): Attributes {
  return { ...parseRegistration(String(variable?.value)) };
}
