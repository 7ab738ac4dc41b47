import { fullName } from '../../constructs/github/repository-address.js';
import {
  type EnvironmentPreview,
  previewEnvironment,
} from '../scheduler/model/preview/environment.js';
import { LABEL_RULE, LABEL_VALUE } from '../scheduler/model/read/schemas.js';
import { refuse } from '../base/errors.js';
import type { CommonOptions, Invocation } from '../base/invocation.js';
import { rightsOf } from '../fleet/proposals/target-rights.js';
import { openDraft } from '../fleet/proposals/open.js';
import type { ProposedPullRequest } from '../fleet/proposals/proposal.js';
import { propose } from '../fleet/proposals/propose.js';
import {
  cautionOfOtherRepositories,
  otherRepositories,
} from '../fleet/workloads/other-repositories.js';
import { warningsAbout, type Unreached, unreachedBy } from '../fleet/workloads/warnings.js';
import { openTeamBranch } from '../fleet/workloads/find.js';
import { inheritedData, requireOwnTopic, topicOf } from '../fleet/workloads/same-name.js';
import { planWorkload } from '../fleet/workloads/plan.js';
import type { WorkloadPlan } from '../fleet/workloads/request.js';
import { previewOf, proposalsOf } from '../fleet/workloads/pull-requests.js';
import { requireRefName } from '../fleet/workloads/refs.js';
import type { TargetVersion } from '../fleet/workloads/release.js';
import { wouldPublish } from '../fleet/workloads/other-repositories.js';

/** Names, as an array or one comma-separated string. */
type List = string | readonly string[];

export interface AddWorkloadOptions extends CommonOptions {
  /** The folder of its Workload, or of its manifests. @default - found by looking */
  readonly path?: string;
  /** @default - the repository's default branch */
  readonly branch?: string;
  /** The team that it belongs to. @default - the Workload's name */
  readonly workspace?: string;
  /** The cluster types that run it. @default - the only one in each environment */
  readonly clusterType?: List;
  /** The tag or commit to pin. @default - the head of each target's branch */
  readonly ref?: string;
  /** The environments that get a target. @default - all */
  readonly env?: List;
  /** The environments in which it follows its branch, with no promotion. @default - none */
  readonly follow?: List;
  /** Has the control plane's cluster apply the team's Workload, and pins nothing. @default false */
  readonly register?: boolean;
}

export interface AddWorkloadResult {
  readonly workload: string;
  readonly workspace: string;
  /** With `branch` and `path`, where the Workload is, or else the manifests. */
  readonly repository: string;
  readonly branch: string;
  readonly path: string;
  /** Whether a registration brings its targets. */
  readonly registered: boolean;
  /** Each target, with the commit that it is pinned to once all is merged. */
  readonly targets: readonly TargetVersion[];
  /** The pull requests, in the order in which to merge them. Empty when all is merged. */
  readonly pullRequests: readonly ProposedPullRequest[];
  /** The environments of the chain in which it will not run. */
  readonly unreached: readonly Unreached[];
  /** Its preview, as it will be once all is merged and promoted. */
  readonly environments: readonly EnvironmentPreview[];
}

export async function addWorkload(
  invocation: Invocation<AddWorkloadOptions>,
  repository: string,
): Promise<AddWorkloadResult> {
  const { io, options } = invocation;
  const { path, branch, workspace, ref, register = false } = options;
  if (workspace !== undefined && (workspace === '' || !LABEL_VALUE.test(workspace)))
    refuse('USAGE', 'That workspace cannot be the value of a label.', `Use ${LABEL_RULE}.`);
  if (register && (ref ?? options.env ?? options.follow) !== undefined) {
    const message = "With --register, the team's Workload decides what runs in each environment.";
    refuse('USAGE', message, 'Leave out --register, or else --ref, --env and --follow.');
  }
  if (ref !== undefined) requireRefName(ref);
  const lists = {
    clusterTypes: namesIn(options.clusterType),
    environments: options.env === undefined ? undefined : namesIn(options.env),
    follow: namesIn(options.follow),
  };
  if (lists.environments?.length === 0)
    refuse('USAGE', '--env names no environment.', 'Name some, or leave it out.');

  const { draft, chain } = await openDraft(invocation);
  const team = await openTeamBranch(draft, repository, branch);
  const plan = await planWorkload(draft, {
    ...{ team, chain, path, workspace, ref, register, ...lists },
    isBranchGiven: branch !== undefined,
    prompts: io.prompts,
  });
  const { name } = plan.workload;
  if (!draft.isEmpty) await requireOwnTopic(draft, plan);
  if (workspace === undefined && !draft.isEmpty) requireNamedWorkspace(plan);
  const cautions = [
    await cautionOfOtherRepositories(draft, plan),
    await inheritedData(draft, plan),
  ];
  const warnings = await warningsAbout(draft, plan.model, name);
  for (const warning of warnings) io.tell({ type: 'warning', ...warning });
  for (const message of plan.remarks) io.tell({ type: 'info', message, essential: true });

  const environments = await Promise.all(
    plan.model.environments.map((one) => previewEnvironment(one, name)),
  );
  const isBrief = await wouldPublish(draft, [team.repository, ...otherRepositories(plan)]);
  const pullRequests = await propose(invocation, draft.github, {
    topic: topicOf(name),
    proposals: await proposalsOf(draft, plan, isBrief ? [] : warnings),
    preview: previewOf(plan, environments),
    caution: cautions.filter(Boolean).join(' ') || undefined,
  });
  return {
    workload: name,
    workspace: plan.workspace,
    repository: fullName(team.repository),
    branch: team.branch,
    path: plan.folder.path,
    registered: plan.isRegistered,
    targets: plan.model.environments
      .flatMap(({ outcome }) => outcome().schedule.targets)
      .filter(({ workload }) => workload === name)
      .map((one) => ({
        name: one.name,
        environment: one.environment,
        commit: one.manifests.commit,
      })),
    pullRequests,
    unreached: unreachedBy(plan, chain),
    environments,
  };
}

function namesIn(list: List = []): string[] {
  return [list].flat().flatMap((one) => one.match(/[^\s,]+/g) ?? []);
}

/** The team chooses its Workload's name, and must not get a platform service's rights by it. */
function requireNamedWorkspace({ model, workload, workspace }: WorkloadPlan): void {
  const isAdministrator = model.environments.some(({ outcome }) => {
    const { schedule } = outcome();
    return schedule.assignments.some(
      (one) => one.target.workload === workload.name && rightsOf(schedule, one).isAdministrator,
    );
  });
  if (!isAdministrator) return;
  refuse(
    'USAGE',
    `In the workspace ${workspace}, ${workload.name} would get rights over whole clusters.`,
    `If that is meant, give --workspace ${workspace}. Otherwise name another.`,
  );
}
