/** Words the pull requests of a workload, and puts them in the order in which to merge them. */
import { fullName } from '../../../constructs/github/repository-address.js';
import { previewText } from '../../text/preview.js';
import { isError } from '../../control-plane/finding.js';
import type { EnvironmentPreview } from '../../control-plane/preview/environment.js';
import { code, table } from '../../markdown.js';
import { type BranchAddress, branchKey, type Draft } from '../draft.js';
import { CLUSTER_TYPE_LABEL } from '../objects.js';
import type { Proposal } from '../proposal.js';
import type { WorkloadPlan } from './plan.js';

/** The registration comes last, so that one promotion finds the policies and carries the workload through. */
export async function proposalsOf(draft: Draft, plan: WorkloadPlan): Promise<Proposal[]> {
  const folders = [...plan.folders];
  const bases = new Map(folders.map(([, { base }]) => [branchKey(base), base]));
  const owns = new Map(folders.map(([, { own }]) => [branchKey(own), own]));
  const served = (at: BranchAddress): string[] =>
    folders
      .filter(([, { own, base }]) => [own, base].map(branchKey).includes(branchKey(at)))
      .map(([name]) => name);
  const proposals = [
    draft.proposal(plan.folder, forTeam(plan)),
    ...[...owns]
      .filter(([key]) => !bases.has(key))
      .map(([, own]) => draft.proposal(own, forPolicies(plan, served(own)))),
    ...[...bases.values()].map((base) => draft.proposal(base, forRegistration(plan, served(base)))),
  ];
  return (await Promise.all(proposals)).flat();
}

/** The generated files are only listed. An error that was there before is shown where it blocks. */
export function previewOf(plan: WorkloadPlan, previews: readonly EnvironmentPreview[]): string {
  const environments = previews.map((one) => ({
    ...one,
    files: one.files.map(({ path, change }) => ({ path, change })),
  }));
  const isBlocked = previews.some(({ verdict }) => verdict === 'blocked');
  const findings = [...(isBlocked ? plan.model.findings.filter(isError) : []), ...plan.findings];
  const text = previewText({ exitCode: 0, valid: !isBlocked, findings, environments });
  return `Preview of ${plan.workload.name}, once all is merged and promoted:\n\n${text}`;
}

type Words = Parameters<Draft['proposal']>[1];

function forTeam({ workload, isGenerated, extendedTo }: WorkloadPlan): Words {
  const rows = (workload.spec.deploymentTargets ?? [])
    .filter(({ environment }) => isGenerated || extendedTo.includes(environment))
    .map(({ environment, name, manifests: { branch = 'main', path = '.' } }) =>
      [environment, name, branch, path].map(code),
    );
  const targets = table(['Environment', 'Target', 'Branch', 'Folder'], rows);
  const direct = 'A push to such a branch reaches its clusters at once, with no promotion.';
  if (isGenerated) {
    return {
      title: `Describe ${workload.name} for Kalypso`,
      body: [
        'A Workload tells the Kalypso scheduler which manifests to deploy in each environment.',
        targets,
        direct,
      ],
    };
  }
  return {
    title: `Deploy ${workload.name} to ${extendedTo.join(', ')}`,
    optional: true,
    note: `Without it, ${workload.name} does not reach ${extendedTo.join(', ')}. Check the copied labels and manifests.`,
    body: ["Each new target is a copy of the nearest earlier environment's.", targets, direct],
  };
}

function forPolicies(plan: WorkloadPlan, environments: readonly string[]): Words {
  return {
    title: `Place ${plan.workload.name} in ${environments.join(', ')}`,
    body: [
      "A policy takes effect when it is merged, and selects nothing until the workload's registration has been promoted here.",
      placements(plan, environments),
      `Policies select cluster types by label only, so ${code(CLUSTER_TYPE_LABEL)} repeats each type's name.`,
    ],
  };
}

function forRegistration(plan: WorkloadPlan, environments: readonly string[]): Words {
  const { workload, folder, workspace, isGenerated } = plan;
  return {
    title: `Register ${workload.name}`,
    note: isGenerated
      ? `Merge this only after the pull request in ${fullName(folder.repository)}. Until then the folder does not exist, and its sync fails in every environment.`
      : undefined,
    body: [
      `This registers ${code(folder.path)} on ${code(folder.branch)} of ${code(fullName(folder.repository))}, in the workspace ${code(workspace)}. Promotion carries it to each environment, so do not skip CI when you merge.`,
      placements(plan, environments),
      "Flux applies all that this folder holds, now or later, to the control plane's cluster as an administrator. The scheduler's token must be able to read the repository, and the members' token the manifests.",
    ],
  };
}

function placements({ model, workload }: WorkloadPlan, environments: readonly string[]): string {
  const rows = model.environments
    .filter(({ name }) => environments.includes(name))
    .flatMap(({ name, outcome }) =>
      outcome()
        .schedule.assignments.filter(({ target }) => target.workload === workload.name)
        .map((one) => [name, one.target.name, one.clusterType.name, one.policy.name].map(code)),
    );
  return table(['Environment', 'Target', 'Cluster type', 'Policy'], rows);
}
