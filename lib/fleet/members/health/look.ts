import type { Member } from '../../../config/members.js';
import { messageOf } from '../../../base/errors.js';
import { readMemberClusters, type Reader } from '../member-clusters.js';
import type { Warning } from '../../../base/io.js';
import { orUnread, uncheckedWarning } from '../../../health/verdict.js';
import { isHidden } from '../../../services/http.js';
import { type MemberSync, MemberView } from './cluster.js';
import { confinementGaps, unenforcedPolicies } from './confinement.js';
import { leftBehind } from './left-behind.js';

export interface Seen {
  /** By `<member>/<environment>`. */
  readonly syncs: ReadonlyMap<string, MemberSync>;
  readonly warnings: readonly Warning[];
}

/** Reads each member that can be reached, in the order given. Reports on GitHub cover the others. */
export async function lookAtMembers(reader: Reader, members: readonly Member[]): Promise<Seen> {
  const syncs = new Map<string, MemberSync>();
  const warnings = new Map<Member, Warning[]>();
  const failures = await readMemberClusters(
    reader,
    members,
    async (member, { kubernetes, aks }) => {
      const { name, environments } = member;
      const view = await MemberView.read(kubernetes);
      for (const environment of environments)
        syncs.set(`${name}/${environment}`, await view.sync(name, environment));
      const unchecked = ({ refusal }: { readonly refusal: Error }): Warning[] => [
        uncheckedWarning(`Part of the cluster of ${name}`, refusal),
      ];
      const refused = view.refusal ? unchecked({ refusal: view.refusal }) : [];
      const found = await Promise.all([
        orUnread(confinementGaps(view, name, environments), unchecked),
        orUnread(leftBehind(view, member), unchecked),
      ]);
      warnings.set(member, [...unenforcedPolicies(member, aks), ...found.flat(), ...refused]);
    },
  );
  for (const [name, error] of failures)
    reader.invocation.io.tell({ type: 'debug', message: `Member ${name}: ${messageOf(error)}` });
  for (const member of members) {
    const failure = failures.get(member.name);
    if (isHidden(failure))
      warnings.set(member, [uncheckedWarning(`The cluster of ${member.name}`, failure as Error)]);
  }
  return { syncs, warnings: members.flatMap((member) => warnings.get(member) ?? []) };
}
