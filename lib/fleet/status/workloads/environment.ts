/** Reads an environment's GitOps branch, and the commit of it that each member has applied. */
import {
  fullName,
  type RepositoryAddress,
} from '../../../../constructs/github/repository-address.js';
import { remembered } from '../../../base/collections.js';
import { type GitHub, headOf } from '../../../services/github/client.js';
import { isHidden, unlessHidden } from '../../../services/http.js';
import { isSilent, type MemberEnvironment } from '../../members/health/judge.js';
import { unregistered } from '../../members/health/reported.js';
import { hasApplied, readReports } from '../../members/health/reports.js';
import { readRendered, type Rendered } from '../../workloads/rendered.js';
import { membersFoundHealthy } from '../gate/statuses.js';
import type { SeenEnvironment, SeenMember } from './judge.js';

export interface KnownMembers {
  readonly members: readonly MemberEnvironment[];
  /** Set where the registrations cannot be read: the time-out of a member that only a report names. */
  readonly othersTimeoutMinutes?: number;
}

/** Returns the reason instead if the branch cannot be read. */
export async function readEnvironment(
  github: GitHub,
  gitops: RepositoryAddress,
  branch: string,
  known: KnownMembers,
): Promise<SeenEnvironment | string> {
  const commits = new Map<string, Promise<Rendered | undefined>>();
  const renderedAt = async (commit?: string): Promise<Rendered | undefined> =>
    commit ? remembered(commits, commit, () => readRendered(github, gitops, commit)) : undefined;
  const unreadable = `The branch ${branch} of ${fullName(gitops)} is gone, too large to read, or hidden from this token.`;
  const { othersTimeoutMinutes } = known;
  const findsOthers = othersTimeoutMinutes !== undefined;
  const names = known.members.map(({ name }) => name);
  let reported;
  try {
    reported = await readReports(github, gitops, branch, names, { findsOthers });
  } catch (error) {
    if (!isHidden(error)) throw error;
    const head = await unlessHidden(headOf(github, gitops, branch).then(renderedAt));
    const doubt = 'The token may not read commit statuses.';
    return head
      ? { name: branch, head, members: [], doubt, hasPassedEverywhere: false }
      : unreadable;
  }
  const { reports, others, gate } = reported;
  // A member that could not apply a commit still runs an earlier one.
  const stuck = [...reports].filter(([, report]) => !hasApplied(report)).map(([name]) => name);
  const [head, earlier] = await Promise.all([
    renderedAt(reported.head?.commit),
    stuck.length > 0
      ? readReports(github, gitops, branch, stuck, { counts: hasApplied })
      : undefined,
  ]);
  if (!head) return unreadable;

  const found = unregistered(others, branch, othersTimeoutMinutes);
  const reading = [...known.members, ...found].map(async (member): Promise<SeenMember> => {
    const { name, clusterType } = member;
    const report = reports.get(name);
    const last = stuck.includes(name) ? earlier?.reports.get(name) : report;
    const applied = await renderedAt(last?.commit);
    return { name, clusterType, report, applied, isSilent: isSilent(member, reported) };
  });
  const members = await Promise.all(reading);
  const mayLackOne = findsOthers && (members.length === 0 || gate?.state === 'failure');
  return {
    ...{ name: branch, head, members },
    doubt: mayLackOne ? 'The token may not read which members there are.' : undefined,
    hasPassedEverywhere: gate !== undefined && membersFoundHealthy(gate) === members.length,
  };
}
