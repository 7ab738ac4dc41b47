/** Each member's health as GitHub has it, with no look at any cluster. */
import type { RepositoryAddress } from '../../../../constructs/github/repository-address.js';
import type { Warning } from '../../../base/io.js';
import type { Config } from '../../../config/load.js';
import { type Step, stepAt } from '../../../health/step.js';
import { orUnread, type Verdict } from '../../../health/verdict.js';
import { at, type GitHub } from '../../../services/github/client.js';
import {
  readRegistrations,
  type RegisteredMember,
} from '../../../services/github/registrations.js';
import { unlessAbsent } from '../../../services/http.js';
import { readProof } from '../../status/gate/proof.js';
import { judgeReport, type MemberEnvironment } from './judge.js';
import { hasApplied, readReports } from './reports.js';

export interface MemberHealth extends Pick<Verdict, 'state' | 'message' | 'remedy'> {
  readonly name: string;
  readonly environment: string;
  /** Empty where its registration cannot be read. */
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
export function servedBy(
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

/** The members that only their reports name. */
export function unregistered(
  names: readonly string[],
  environment: string,
  healthTimeoutMinutes = 0,
): MemberEnvironment[] {
  return names.map((name) => ({ name, environment, clusterType: '', healthTimeoutMinutes }));
}

export interface Reported extends MemberHealth, Pick<Verdict, 'refusal'> {
  /** The object that failed the health check, as `Kind/namespace/name`. */
  readonly cause?: string;
  /** Whether it has applied the commit that it reported on. */
  readonly isApplied: boolean;
}

export const UNREAD_REGISTRATIONS: Warning = {
  code: 'ACCESS_UNKNOWN',
  message:
    "The token may not read the members' registrations. So members are known by their reports, and one that has not reported may be missing.",
  remedy: 'Use a token with Variables read on the GitOps repository.',
};

interface AllReported {
  readonly reported: Reported[];
  /** Missing where the token may not read them. */
  readonly registered?: RegisteredMember[];
  /** A step for each environment of which not even the members' names could be read. */
  readonly unnamed: Step[];
}

/** What GitHub alone says of each member. With `findsOthers`, reports stand in for hidden registrations. */
export async function readReported(
  github: GitHub,
  gitops: RepositoryAddress,
  config: Config,
  findsOthers: boolean,
): Promise<AllReported> {
  const registered = await readRegistrations(github, gitops);
  const served = servedBy(config, registered);
  const othersTimeout =
    findsOthers && !registered ? config.promotion.healthTimeoutMinutes : undefined;
  const names = [
    ...config.environments.map(({ name }) => name),
    ...served.map((one) => one.environment),
  ];
  const unnamed: Step[] = [];
  const inEach = [...new Set(names)].map(async (environment) => {
    const members = served.filter((one) => one.environment === environment);
    if (members.length === 0 && othersTimeout === undefined) return [];
    return orUnread(reportedIn(github, gitops, environment, members, othersTimeout), (unknown) => {
      if (members.length === 0) unnamed.push(stepAt({ environment, stage: 'member' }, unknown));
      return members.map((one) => unreadable(one, unknown.refusal));
    });
  });
  return { reported: (await Promise.all(inEach)).flat(), registered, unnamed };
}

async function reportedIn(
  github: GitHub,
  gitops: RepositoryAddress,
  environment: string,
  known: readonly MemberEnvironment[],
  othersTimeout?: number,
): Promise<Reported[]> {
  const names = known.map(({ name }) => name);
  const findsOthers = othersTimeout !== undefined;
  const branch = await readReports(github, gitops, environment, names, { findsOthers });
  const members = [...known, ...unregistered(branch.others, environment, othersTimeout)];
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
    const hasFolder =
      !clusterType || !tree || tree.data.tree.some(({ path }) => path === clusterType);
    return {
      ...{ name, environment, clusterType, ...judgeReport(served, branch, hasFolder) },
      commit: report?.commit ?? null,
      // Before its stamp, a commit can have the new id and the old manifests.
      promotedCommit: proof === 'unstamped' ? null : (tracked ?? null),
      reportedAt: report?.time ?? null,
      reached: false,
      isApplied: report !== undefined && hasApplied(report),
      cause: report?.commit === head?.commit ? report?.cause : undefined,
    };
  });
}

function unreadable(
  { name, environment, clusterType }: MemberEnvironment,
  refusal: Error,
): Reported {
  return {
    ...{ name, environment, clusterType, commit: null, promotedCommit: null, reportedAt: null },
    ...{ reached: false, isApplied: false, refusal },
    state: 'pending',
    message: 'Its health is not known, because the token may not read commit statuses.',
    remedy: 'Give the token Commit statuses read on the GitOps repository.',
  };
}
