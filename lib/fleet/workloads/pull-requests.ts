/** Writes the text of a workload's pull requests, and puts them in merge order. */
import { fullName } from '../../../constructs/github/repository-address.js';
import { isPlatformService } from '../../scheduler/model/read/target-manifests.js';
import { printable } from '../../scheduler/text/findings.js';
import { repositoryName } from '../../scheduler/model/read/addresses.js';
import { referenceOf } from '../../scheduler/model/read/target-manifests.js';
import type { Warning } from '../../base/io.js';
import { counted } from '../../base/words.js';
import { code, table } from '../../base/markdown.js';
import { type BranchAddress, branchKey, type Draft } from '../proposals/draft.js';
import { CLUSTER_TYPE_LABEL } from '../proposals/objects.js';
import type { Proposal } from '../proposals/proposal.js';
import { otherRepositories } from './other-repositories.js';
import type { WorkloadPlan } from './request.js';
import { describeVersion, versionAt } from './revision.js';
import type { DeploymentTarget } from './target-file.js';
import { valuesOf } from './targets.js';

const MOST_WARNINGS = 10;

/** Main comes last, so that one promotion finds the policies and carries the workload through. */
export async function proposalsOf(
  draft: Draft,
  plan: WorkloadPlan,
  { warnings, isBrief }: { readonly warnings: readonly Warning[]; readonly isBrief: boolean },
): Promise<Proposal[]> {
  const folders = [...plan.folders];
  const bases = new Map(folders.map(([, { base }]) => [branchKey(base), base]));
  const owns = new Map(folders.map(([, { own }]) => [branchKey(own), own]));
  const served = (at: BranchAddress): string[] =>
    folders
      .filter(([, { own, base }]) => [own, base].map(branchKey).includes(branchKey(at)))
      .map(([name]) => name);
  const listed =
    isBrief && warnings.length > 0
      ? [
          `${counted(warnings.length, 'warning')} left out, because this repository is public and the team's is not.`,
        ]
      : warningsParagraph(warnings);
  const changes = [
    ...(plan.isRegistered ? [{ at: plan.folder, words: forTeam(plan) }] : []),
    ...[...owns]
      .filter(([key]) => !bases.has(key))
      .map(([, at]) => ({ at, words: forPolicies(plan, served(at)) })),
    ...[...bases.values()].map((at) => ({
      at,
      words: (plan.isRegistered ? forRegistration : forTargets)(plan, served(at)),
    })),
  ].filter(({ at }) => draft.filesOn(at).length > 0);
  // Merging the last one is what starts the workload.
  const proposals = changes.map(({ at, words }, index) =>
    draft.proposal(
      at,
      index === changes.length - 1 ? { ...words, body: [...words.body, ...listed] } : words,
    ),
  );
  return (await Promise.all(proposals)).flat();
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
      'A policy takes effect when it is merged, and selects nothing until the workload has been promoted here.',
      placements(plan, environments),
      `Policies select cluster types by label only, so ${code(CLUSTER_TYPE_LABEL)} repeats each type's name.`,
    ],
  };
}

function forRegistration(plan: WorkloadPlan, environments: readonly string[]): Words {
  const { workload, folder, workspace, isGenerated } = plan;
  return {
    title: `Register ${workload.name}`,
    note: [
      ...(isGenerated
        ? [
            `Merge this only after the pull request in ${fullName(folder.repository)}. Until then the folder does not exist, and its sync fails in every environment.`,
          ]
        : []),
      `Registering gives up two things. A push to a branch that a target names reaches its clusters at once, with no promotion. And whoever can push to ${fullName(folder.repository)} can administer the control plane's cluster.`,
    ].join(' '),
    body: [
      `This registers ${code(folder.path)} on ${code(folder.branch)} of ${code(fullName(folder.repository))}, in the workspace ${code(workspace)}. Promotion carries it to each environment, so do not skip CI when you merge.`,
      placements(plan, environments),
      "Flux applies all that this folder holds, now or later, to the control plane's cluster as an administrator. The scheduler's token must be able to read the repository, and the members' token the manifests.",
    ],
  };
}

function forTargets(plan: WorkloadPlan, environments: readonly string[]): Words {
  const { workload, folder, workspace, isGenerated, isNew } = plan;
  const added = plan.added.filter(({ environment }) => environments.includes(environment));
  const environmentsOf = (targets: readonly DeploymentTarget[]): string =>
    [...new Set(targets.map(({ environment }) => environment))].join(', ');
  const following = environmentsOf(added.filter(({ manifests }) => !manifests.commit));
  const copied = environmentsOf(
    added.filter(({ environment }) => plan.extendedTo.includes(environment)),
  );
  const others = otherRepositories(plan).map(fullName).join(', ');
  const granted = environmentsOf(added.filter(isPlatformService));
  const notes = [
    granted &&
      `This makes ${workload.name} a cluster administrator in ${granted}: its manifests, and those of every later release, can read every Secret and change anything on the members that run it, with no Pod Security.`,
    following &&
      `In ${following}, ${workload.name} follows its branch: a push runs there at once, with no promotion and no health gate.`,
    copied &&
      `The Workload has no target for ${copied}, so an earlier environment's is copied. Check its labels and manifests, or choose with --env.`,
    others &&
      `It deploys from ${others}, which is not the repository that was added. Members read that with their own token.`,
  ];
  const rows = added.map(({ environment, name, manifests }) => {
    const { repo = '', branch = '', path = '', commit } = referenceOf(manifests) ?? {};
    return [
      ...[environment, name, repositoryName(repo), branch].map(code),
      [path, ...valuesOf(manifests)].map(code).join(' + '),
      commit ? code(describeVersion(versionAt(commit, manifests.revision))) : 'follows the branch',
    ];
  });
  return {
    title: isNew
      ? `Add ${workload.name}${granted && ' as a platform service'}`
      : `Add ${workload.name} to ${environmentsOf(added) || environments.join(', ')}`,
    note: notes.filter(Boolean).join(' ') || undefined,
    body: [
      `This adds ${code(fullName(folder.repository))} in the workspace ${code(workspace)}. Promotion carries it to each environment, so do not skip CI when you merge.`,
      table(['Environment', 'Target', 'Repository', 'Branch', 'Deploys', 'Version'], rows),
      placements(plan, environments),
      `${isGenerated ? '' : "The targets are a copy of the team's Workload, and later changes to that have no effect. "}A pinned target changes only with ${code(`workload release ${workload.name}`)}. The members' token must be able to read the manifests.`,
    ],
  };
}

/** Warnings quote a team's files, so they are formatted as code. */
export function warningsParagraph(warnings: readonly Warning[]): string[] {
  const lines = warnings.slice(0, MOST_WARNINGS).map(({ message, remedy }) =>
    [message, remedy ?? []]
      .flat()
      .map((text, at) => `${at === 0 ? '-' : '  Next:'} ${code(oneLine(text, 1000))}`)
      .join('\n'),
  );
  const more =
    warnings.length > lines.length ? [`- and ${warnings.length - lines.length} more`] : [];
  const heading = `${counted(warnings.length, 'warning')}:`;
  return lines.length > 0 ? [[heading, ...lines, ...more].join('\n')] : [];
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

/** A team's text, such as a commit message, as one short line without control characters. */
export function oneLine(text: string, most = 100): string {
  const characters = Array.from(printable(text.replace(/\s+/g, ' ').trim()));
  return characters.length > most
    ? `${characters.slice(0, most - 1).join('')}…`
    : characters.join('');
}
