/** The health of each member in each of its environments. It needs neither Terraform nor state. */
import type { RepositoryAddress } from '../../../../constructs/github/repository-address.js';
import { at, type GitHub } from '../../../services/github/client.js';
import { isHidden, unlessAbsent, unlessHidden } from '../../../services/http.js';
import {
  damagedRegistration,
  mayServe,
  readRegistrations,
  type RegisteredMember,
  unregister,
} from '../../../services/github/registrations.js';
import { commandLine } from '../../../base/command-line.js';
import type { Config, LoadedConfig } from '../../../config/load.js';
import type { Connection } from '../../../services/connect.js';
import type { Invocation } from '../../../base/invocation.js';
import { removedMembers, removedWarning } from '../removed-members.js';
import type { Warning } from '../../../base/io.js';
import { readProof } from '../../status/gate/proof.js';
import { isFault, uncheckedWarning, type Verdict } from '../../../health/verdict.js';
import { judgeReport, judgeWithCluster, type MemberEnvironment } from './judge.js';
import { lookAtMembers } from './look.js';
import { readReports } from './reports.js';
import { versionReader } from './version.js';

export interface MemberHealth extends Pick<Verdict, 'state' | 'message' | 'remedy'> {
  readonly name: string;
  readonly environment: string;
  readonly clusterType: string;
  /** The GitOps commit that it last reported on. */
  readonly commit: string | null;
  /** The commit of the control plane's `main` behind that one, unless that still lacks its stamp. */
  readonly promotedCommit: string | null;
  readonly reportedAt: string | null;
  /** Whether the cluster itself was read too. */
  readonly reached: boolean;
}

/** The file's members and the registered ones, which a teammate's file may not have yet. */
function servedBy(
  config: Config,
  registered: readonly RegisteredMember[] = [],
): MemberEnvironment[] {
  const listed = config.members.map((one) => ({ ...one, ...config.promotion }));
  const readable = registered.flatMap(({ name, registration }) =>
    registration ? [{ name, ...registration }] : [],
  );
  const pairs = [...listed, ...readable].flatMap(
    ({ name, environments, clusterType, healthTimeoutMinutes }) =>
      environments.map((environment) => {
        const served = { name, environment, clusterType, healthTimeoutMinutes };
        return [`${name}/${environment}`, served] as const;
      }),
  );
  return [...new Map(pairs).values()];
}

/** `cause` is the object that failed the health check, as `Kind/namespace/name`. */
type Reported = MemberHealth & { readonly cause?: string };

async function reportedIn(
  github: GitHub,
  gitops: RepositoryAddress,
  environment: string,
  members: readonly MemberEnvironment[],
): Promise<Reported[]> {
  const names = members.map(({ name }) => name);
  const branch = await readReports(github, gitops, environment, names);
  const { head, reports } = branch;
  const tree =
    head && (await unlessAbsent(github.git.getTree({ ...at(gitops), tree_sha: head.commit })));
  const proofs = new Map<string, Awaited<ReturnType<typeof readProof>>>();
  for (const { commit } of reports.values())
    if (!proofs.has(commit))
      proofs.set(commit, await readProof(github, gitops, commit, environment));
  return members.map((served) => {
    const { name, clusterType } = served;
    const report = reports.get(name);
    const { tracked, proof } = (report && proofs.get(report.commit)) ?? {};
    const hasFolder = tree?.data.tree.some(({ path }) => path === clusterType) ?? true;
    return {
      ...{ name, environment, clusterType, ...judgeReport(served, branch, hasFolder) },
      commit: report?.commit ?? null,
      // Before its stamp, a commit can have the new id and the old manifests.
      promotedCommit: proof === 'unstamped' ? null : (tracked ?? null),
      reportedAt: report?.time ?? null,
      reached: false,
      cause: report?.commit === head?.commit ? report?.cause : undefined,
    };
  });
}

function unreadable({ name, environment, clusterType }: MemberEnvironment): Reported {
  return {
    ...{ name, environment, clusterType, commit: null, promotedCommit: null, reportedAt: null },
    reached: false,
    state: 'pending',
    message: 'Its health is not known, because the token may not read commit statuses.',
    remedy: 'Give the token Commit statuses read on the GitOps repository.',
  };
}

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

/** With `allowsRollout`, a workload may fail for a moment after a merge, unless the member reports that. */
export async function readMembers(
  invocation: Invocation,
  loaded: LoadedConfig,
  connection: Connection,
  gitops: RepositoryAddress,
  { allowsRollout = false } = {},
): Promise<{ members: MemberHealth[]; warnings: Warning[] }> {
  const { config } = loaded;
  const { github } = connection.services;
  const registered = await readRegistrations(github, gitops);
  const served = servedBy(config, registered);
  const names = [
    ...config.environments.map(({ name }) => name),
    ...served.map((one) => one.environment),
  ];
  const inEach = [...new Set(names)].map(async (environment) => {
    const members = served.filter((one) => one.environment === environment);
    if (members.length === 0) return [];
    return reportedIn(github, gitops, environment, members).catch((error: unknown) => {
      if (!isHidden(error)) throw error;
      return members.map(unreadable);
    });
  });
  const reported = (await Promise.all(inEach)).flat();
  const faulty = new Set(reported.filter(isFault).map(({ name }) => name));
  const inOrder = config.members.toSorted(
    (one, other) => Number(faulty.has(other.name)) - Number(faulty.has(one.name)),
  );
  const seen = await lookAtMembers({ invocation, loaded, connection }, inOrder);

  const versionOf = versionReader(github, gitops);
  const judging = reported.map(async ({ cause, ...member }): Promise<MemberHealth> => {
    const { name, environment } = member;
    const sync = seen.syncs.get(`${name}/${environment}`);
    const hasReported = member.commit !== null;
    const judged = sync ? judgeWithCluster(member, sync, { hasReported, allowsRollout }) : member;
    const { state, message, remedy } = registrationFault(member, gitops, registered) ?? judged;
    const failing =
      judged === member ? cause?.split('/').at(-1) : judged === sync?.workloads && sync.target;
    const version =
      state === 'failed' && failing && (await unlessHidden(versionOf(member, failing)));
    return {
      ...member,
      state,
      message: version ? `${version} fails. ${message}` : message,
      remedy,
      reached: sync !== undefined,
    };
  });
  const members = await Promise.all(judging);
  // A stale file can call a member removed that has been attached again.
  const removed = removedMembers(loaded).filter(
    ({ name }) => !registered?.some((one) => one.name === name),
  );
  const warnings = [
    ...(registered || members.length === 0 ? [] : [uncheckedWarning("The members' registrations")]),
    ...unlistedWarnings(config, gitops, registered),
    ...removed.map(removedWarning),
    ...seen.warnings,
  ];
  return { members, warnings };
}
