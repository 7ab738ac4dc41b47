/** Writes the text of an upgrade's pull requests. */
import { sameRepository } from '../../../constructs/github/repository-address.js';
import { commandLine } from '../../base/command-line.js';
import { code, table } from '../../base/markdown.js';
import { branchKey, type Draft } from '../proposals/draft.js';
import type { Proposal } from '../proposals/proposal.js';
import type { Correction } from './addresses.js';
import { type BranchUpgrade, RECORD_FILE } from './branch.js';
import type { Replaced } from './registrations.js';
import { confinement, FLUX_TEMPLATE } from './tenants.js';

const DONE = {
  add: 'new',
  replace: 'replaced, as nobody had edited it',
  merge: 'merged with your edits',
};
const CLOSED_BY_SCHEDULER = `The scheduler closes this when it opens a pull request of its own. If it does, run \`${commandLine('upgrade')}\` again.`;

const NEEDS_FLUX = `The new cd.yaml needs Flux 2.7 on the control plane's cluster, so merge this only if \`${commandLine('check')}\` does not warn of Flux.`;
const RESTARTS = `The new ${FLUX_TEMPLATE} puts a hash of each target's configuration on its pods, so those pods are replaced once, by a rolling update, as this reaches each environment.`;

/** main of the control plane is last: its promotion makes the scheduler close the GitOps pull requests. */
export async function proposalsOf(
  draft: Draft,
  upgrades: readonly BranchUpgrade[],
  corrections: readonly Correction[],
  replaced: readonly Replaced[],
): Promise<Proposal[]> {
  const confined = await confinement(draft);
  const { environments } = await draft.model('promoted');
  const proposals = upgrades.map(({ at, entries }) => {
    const isControlPlane = sameRepository(at.repository, draft.controlPlane);
    const isMain = branchKey(at) === branchKey(draft.main);
    const isWritten =
      !isControlPlane && environments.some(({ gitops }) => gitops?.branch === at.branch);
    const rows = entries.flatMap(({ file, decision }) =>
      'text' in decision ? [[code(file.path), DONE[decision.action]]] : [],
    );
    const edits = corrections.filter((one) => one.isDrafted && branchKey(one.at) === branchKey(at));
    const addsPreview = entries.some(
      ({ file, decision }) =>
        decision.action === 'add' && file.current.text.includes('vars.KALYPSO_PACKAGE'),
    );
    const pinned = isMain ? replaced : [];
    const notes = [
      ...(isMain && adds(draft, '.github/workflows/cd.yaml', 'readyExpr') ? [NEEDS_FLUX] : []),
      ...(isMain && adds(draft, FLUX_TEMPLATE, 'kalypso-bootstrap/config:') ? [RESTARTS] : []),
      ...(pinned.length > 0 ? [pinnedNote(pinned)] : []),
      ...(isMain && confined ? [confined.note] : []),
      ...(addsPreview
        ? [`The preview workflow needs the variable KALYPSO_PACKAGE, set to your ci.package.`]
        : []),
      ...(isWritten ? [CLOSED_BY_SCHEDULER] : []),
      ...(edits.some(({ isPin }) => isPin)
        ? ['This moves the pin to the head of its branch, with no promotion.']
        : []),
    ];
    return draft.proposal(at, {
      title:
        rows.length > 0
          ? `Upgrade Kalypso's starter files on ${at.branch}`
          : pinned.length > 0
            ? 'Pin the registered workloads'
            : `Correct Kalypso's references on ${at.branch}`,
      note: notes.join(' ') || undefined,
      body: [
        ...(rows.length > 0
          ? [
              table(['File', 'Change'], rows),
              `Keep ${code(RECORD_FILE)}, also if you edit this pull request. It tells the next upgrade which version each file is based on.`,
            ]
          : []),
        ...edits.map(({ description }) => `- ${code(description)}`),
        ...(pinned.length > 0 ? pinnedParagraphs(pinned) : []),
        ...(isMain && confined ? confined.paragraphs : []),
      ],
    });
  });
  return (await Promise.all(proposals)).flat();
}

/** Whether a file of main gains a text that it did not have. */
function adds(draft: Draft, path: string, text: string): boolean {
  const { before = '', after = '' } =
    draft.filesOn(draft.main).find((one) => one.path === path) ?? {};
  return after.includes(text) && !before.includes(text);
}

function pinnedNote(replaced: readonly Replaced[]): string {
  return [
    `It pins ${replaced.map(({ workload }) => workload).join(', ')} at the commits that run now.`,
    `A team's push then deploys nothing until \`${commandLine('workload release')}\`.`,
    `If a team pushes before you merge, run \`${commandLine('upgrade')}\` again, or this takes its push back.`,
  ].join(' ');
}

function pinnedParagraphs(replaced: readonly Replaced[]): string[] {
  const rows = replaced.flatMap(({ path, targets }) =>
    targets.map(({ name, environment, manifests: { branch = 'main', commit } }) =>
      [path, name, environment, branch, commit].map(code),
    ),
  );
  return [
    table(['Registration', 'Target', 'Environment', 'Branch', 'Commit'], rows),
    "Each target keeps its name and namespace, and goes on running. The Workload in the team's repository is not read once this has reached the last environment, and can be deleted then. To keep a registration, take its file out of this pull request, and delete that file's first line on main.",
  ];
}
