/** The health of each member in each of its environments. It needs neither Terraform nor state. */
import type { RepositoryAddress } from '../../../../constructs/github/repository-address.js';
import { unlessHidden } from '../../../services/http.js';
import {
  damagedRegistration,
  mayServe,
  type RegisteredMember,
  unregister,
} from '../../../services/github/registrations.js';
import { commandLine } from '../../../base/command-line.js';
import type { Config, LoadedConfig } from '../../../config/load.js';
import type { Connection } from '../../../services/connect.js';
import type { Invocation } from '../../../base/invocation.js';
import { removedMembers, removedWarning } from '../removed-members.js';
import type { Warning } from '../../../base/io.js';
import { type Step, stepAt } from '../../../health/step.js';
import { isFault, uncheckedWarning, type Verdict } from '../../../health/verdict.js';
import { judgeWithCluster } from './judge.js';
import { lookAtMembers } from './look.js';
import { type MemberHealth, readReported, UNREAD_REGISTRATIONS } from './reported.js';
import { versionReader } from './version.js';

export type { MemberHealth };

/** Why the health gate does not wait for a member. `registered` is missing where it cannot be read. */
function registrationFault(
  { name, environment }: Pick<MemberHealth, 'name' | 'environment'>,
  gitops: RepositoryAddress,
  registered: readonly RegisteredMember[] | undefined,
): Verdict | undefined {
  const own = registered?.find((one) => one.name === name);
  if (own && !own.registration) return { state: 'stopped', ...damagedRegistration(gitops, name) };
  if (!registered || (own && mayServe(own, environment))) return undefined;
  return {
    state: 'stopped',
    message: 'It is not registered, so promotion does not wait for it.',
    remedy: `Run \`${commandLine(`up --member ${name}`)}\`.`,
  };
}

/** The registered members that the file lacks. */
export function unlistedWarnings(
  { members }: Config,
  gitops: RepositoryAddress,
  registered: readonly RegisteredMember[] = [],
): Warning[] {
  return registered
    .filter(({ name }) => !members.some((one) => one.name === name))
    .map(({ name }) => ({
      code: 'MEMBER_UNLISTED',
      message: `Promotion waits for the member ${name}, which the configuration file does not list.`,
      remedy: `List it again, so that \`${commandLine(`member remove ${name}`)}\` can reach its cluster. If that is gone for good, run \`${unregister(gitops, name)}\`.`,
    }));
}

interface Fleet {
  readonly members: MemberHealth[];
  /** The same, as `status` has them. */
  readonly steps: Step[];
  /** Whether the registrations could be read, so that no member is missing. */
  readonly isComplete: boolean;
  readonly warnings: Warning[];
}

/**
 * With `allowsRollout`, a workload may fail for a moment after a merge, unless the member reports that.
 * `isDiscovered` says that there is no file which should list the members.
 */
export async function readMembers(
  invocation: Invocation,
  loaded: LoadedConfig,
  connection: Connection,
  gitops: RepositoryAddress,
  { allowsRollout = false, isDiscovered = false } = {},
): Promise<Fleet> {
  const { config } = loaded;
  const { github } = connection.services;
  const { reported, registered, unnamed } = await readReported(
    github,
    gitops,
    config,
    isDiscovered,
  );
  const faulty = new Set(reported.filter(isFault).map(({ name }) => name));
  const inOrder = config.members.toSorted(
    (one, other) => Number(faulty.has(other.name)) - Number(faulty.has(one.name)),
  );
  const seen = await lookAtMembers({ invocation, loaded, connection }, inOrder);

  const versionOf = versionReader(github, gitops);
  const judging = reported.map(async (member): Promise<[MemberHealth, Step]> => {
    const { name, environment, clusterType, commit, promotedCommit, reportedAt, cause } = member;
    const sync = seen.syncs.get(`${name}/${environment}`);
    const hasReported = commit !== null;
    const judged = sync ? judgeWithCluster(member, sync, { hasReported, allowsRollout }) : member;
    const { state, message, remedy, refusal } =
      registrationFault(member, gitops, registered) ?? judged;
    const failing =
      judged === member ? cause?.split('/').at(-1) : judged === sync?.workloads && sync.target;
    const version =
      state === 'failed' && failing && (await unlessHidden(versionOf(member, failing)));
    const verdict = { state, message: version ? `${version} fails. ${message}` : message, remedy };
    const report = { commit, promotedCommit, reportedAt, reached: sync !== undefined };
    return [
      { name, environment, clusterType, ...verdict, ...report },
      stepAt({ environment, stage: 'member', member: name }, { ...verdict, refusal }),
    ];
  });
  const judgements = await Promise.all(judging);
  const members = judgements.map(([member]) => member);
  // A stale file can call a member removed that has been attached again.
  const removed = removedMembers(loaded).filter(
    ({ name }) => !registered?.some((one) => one.name === name),
  );
  const unread = members.length > 0 ? [uncheckedWarning("The members' registrations")] : [];
  const warnings = [
    ...(registered ? [] : isDiscovered ? [UNREAD_REGISTRATIONS] : unread),
    ...(isDiscovered ? [] : unlistedWarnings(config, gitops, registered)),
    ...removed.map(removedWarning),
    ...seen.warnings,
  ];
  const steps = [...judgements.map(([, step]) => step), ...unnamed];
  return { members, steps, isComplete: registered !== undefined, warnings };
}
