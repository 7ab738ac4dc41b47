/** Words the pull requests of an upgrade. */
import { sameRepository } from '../../../constructs/github/repository-address.js';
import { commandLine } from '../../command-line.js';
import { code, table } from '../../markdown.js';
import { branchKey, type Draft } from '../draft.js';
import type { Proposal } from '../proposal.js';
import type { Correction } from './addresses.js';
import { type BranchUpgrade, RECORD_FILE } from './branch.js';
import { confinement } from './tenants.js';

const DONE = {
  add: 'new',
  replace: 'replaced, as nobody had edited it',
  merge: 'merged with your edits',
};
const CLOSED_BY_SCHEDULER = `The scheduler closes this when it opens a pull request of its own. If it does, run \`${commandLine('upgrade')}\` again.`;

/** main of the control plane is last: its promotion makes the scheduler close the GitOps pull requests. */
export async function proposalsOf(
  draft: Draft,
  upgrades: readonly BranchUpgrade[],
  corrections: readonly Correction[],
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
    const notes = [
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
        ...(isMain && confined ? confined.paragraphs : []),
      ],
    });
  });
  return (await Promise.all(proposals)).flat();
}
