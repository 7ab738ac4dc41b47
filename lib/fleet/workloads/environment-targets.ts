/** Gives a new environment a target for each workload that its neighbour has on main. */
import { commandLine } from '../../base/command-line.js';
import { describeFinding } from '../../scheduler/model/finding.js';
import { refuse } from '../../base/errors.js';
import { code, table } from '../../base/markdown.js';
import { type Draft, newErrors } from '../proposals/draft.js';
import type { Proposal } from '../proposals/proposal.js';
import { pinsOf, pinTargets, requireBuildable, requireRendered } from './pins.js';
import { addTargets, type DeploymentTarget, readTargets, targetsLike } from './target-file.js';

/** `chain` includes the new environment. There is no proposal if it lacks no target. */
export async function proposeTargets(
  draft: Draft,
  name: string,
  chain: readonly string[],
): Promise<Proposal[]> {
  const folder = { ...draft.main, path: '.' };
  const all = await readTargets(draft, folder);
  const place = chain.indexOf(name);
  const neighbour = [...chain.slice(0, place).reverse(), ...chain.slice(place + 1)].find((one) =>
    all.some(({ environment }) => environment === one),
  );
  const of = (workload: string, environment?: string): DeploymentTarget[] =>
    all.filter((one) => one.labels.workload === workload && one.environment === environment);
  const lacking = [...new Set(all.flatMap(({ labels }) => labels.workload ?? []))].filter(
    (workload) => of(workload, neighbour).length > 0 && of(workload, name).length === 0,
  );
  if (lacking.length === 0) return [];

  const before = await draft.model('promoted');
  const added: DeploymentTarget[] = [];
  for (const workload of lacking) {
    const copies = await targetsLike(draft, of(workload, neighbour), name, [...all, ...added]);
    const following = copies.filter(({ manifests }) => !manifests.commit);
    // The new environment is pinned even if its neighbour follows a branch.
    const kept = pinsOf(chain.flatMap((environment) => of(workload, environment)));
    const newlyPinned = await pinTargets(draft, following, { kept });
    await requireBuildable(draft, newlyPinned);
    const targets = [...copies.filter((one) => !following.includes(one)), ...newlyPinned];
    await addTargets(draft, folder, targets);
    added.push(...targets);
  }
  const after = await draft.model('promoted');
  for (const workload of lacking) requireRendered(after, workload);
  const [error] = newErrors(before, after);
  if (error) refuse('WORKLOAD_UNUSABLE', describeFinding(error), error.fix);

  const rows = added.map(({ name: target, manifests: { path = '.', commit = '' } }) =>
    [target, path, commit].map(code),
  );
  return draft.proposal(draft.main, {
    title: `Deploy to ${name} what ${neighbour ?? ''} runs`,
    note: `Until this is merged and promoted, ${name} runs none of ${lacking.join(', ')}, so a release passes it untested.`,
    body: [
      table(['Target', 'Path', 'Commit'], rows),
      `If a release is merged first, run ${code(commandLine(`env add ${name}`))} again to bring this up to date.`,
    ],
  });
}
