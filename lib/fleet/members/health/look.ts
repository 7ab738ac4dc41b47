import type { Member } from '../../../config/members.js';
import { messageOf } from '../../../base/errors.js';
import { readMemberClusters, type Reader } from '../member-clusters.js';
import type { Warning } from '../../../base/io.js';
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
      const found = await Promise.all([
        confinementGaps(view, name, environments),
        leftBehind(view, member),
      ]);
      warnings.set(member, [...unenforcedPolicies(member, aks), ...found.flat()]);
    },
  );
  for (const [name, error] of failures)
    reader.invocation.io.tell({ type: 'debug', message: `Member ${name}: ${messageOf(error)}` });
  return { syncs, warnings: members.flatMap((member) => warnings.get(member) ?? []) };
}
