import { fullName } from '../../constructs/github/repository-address.js';
import type { LoadedConfig } from '../config/load.js';
import {
  type EnvironmentPreview,
  previewEnvironment,
} from '../control-plane/preview/environment.js';
import { LABEL_RULE, LABEL_VALUE } from '../control-plane/read/schemas.js';
import { refuse } from '../errors.js';
import type { CommonOptions, Invocation } from '../installation/invocation.js';
import { inChainOrder } from '../preflight/github/chain.js';
import type { Draft } from '../propose/draft.js';
import { rightsOf } from '../propose/manifests.js';
import { openDraft } from '../propose/open.js';
import type { ProposedPullRequest } from '../propose/proposal.js';
import { propose } from '../propose/propose.js';
import { doubtsAbout, type Unreached, unreachedBy } from '../propose/workload/doubts.js';
import { openTeamBranch } from '../propose/workload/find.js';
import { inheritedData, requireOwnTopic } from '../propose/workload/namesakes.js';
import { planWorkload, type WorkloadPlan } from '../propose/workload/plan.js';
import { previewOf, proposalsOf } from '../propose/workload/pull-requests.js';

export interface AddWorkloadOptions extends CommonOptions {
  /** The folder of its Workload, or of its manifests. @default - found by looking */
  readonly path?: string;
  /** @default - the repository's default branch */
  readonly branch?: string;
  /** The team that it belongs to. @default - the Workload's name */
  readonly workspace?: string;
  /** The cluster types that run it. @default - the only one in each environment */
  readonly clusterType?: string | readonly string[];
}

export interface AddWorkloadResult {
  readonly workload: string;
  readonly workspace: string;
  /** With `branch` and `path`, where the Workload is. */
  readonly repository: string;
  readonly branch: string;
  readonly path: string;
  /** In the order in which to merge them. Empty when all is merged. */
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
  const { path, branch, workspace } = options;
  if (workspace !== undefined && (workspace === '' || !LABEL_VALUE.test(workspace)))
    refuse('USAGE', 'That workspace cannot be the value of a label.', `Use ${LABEL_RULE}.`);
  const clusterTypes = [options.clusterType ?? []]
    .flat()
    .flatMap((list) => list.match(/[^\s,]+/g) ?? []);

  const { draft, loaded } = await openDraft(invocation);
  const team = await openTeamBranch(draft, repository, branch);
  const chain = await chainOf(draft, loaded);
  const request = { team, chain, path, workspace, clusterTypes, prompts: io.prompts };
  const plan = await planWorkload(draft, request);
  const { name } = plan.workload;
  const proposals = await proposalsOf(draft, plan);
  const topic = `workload-${name}`;
  if (proposals.length > 0) await requireOwnTopic(draft, topic, plan);
  if (workspace === undefined && proposals.length > 0) requireNamedWorkspace(plan);
  for (const warning of await doubtsAbout(draft, plan)) io.tell({ type: 'warning', ...warning });

  const environments = await Promise.all(
    plan.model.environments.map((one) => previewEnvironment(one, name)),
  );
  const pullRequests = await propose(invocation, draft.github, {
    topic,
    proposals,
    preview: previewOf(plan, environments),
    caution: await inheritedData(draft, plan),
  });
  return {
    workload: name,
    workspace: plan.workspace,
    repository: fullName(team.repository),
    branch: team.branch,
    path: plan.folder.path,
    pullRequests,
    unreached: unreachedBy(plan, chain),
    environments,
  };
}

/** The declared environments that a commit is promoted through, in order. */
async function chainOf(draft: Draft, { config, given }: LoadedConfig): Promise<string[]> {
  const declared = (await draft.declarations()).map(({ name }) => name);
  if (!('environments' in given)) return inChainOrder(draft.github, draft.controlPlane, declared);
  return config.environments
    .filter(({ name, ephemeral }) => !ephemeral && declared.includes(name))
    .map(({ name }) => name);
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
