/** The link `<env>:gate`: what has become of the pinned commit, and whether it may go on. */
import type { GitHub } from '../../clients/github.js';
import { unlessHidden } from '../../clients/http.js';
import { kalypso } from '../../clients/kinds.js';
import type { KubeObject } from '../../clients/kubernetes.js';
import { readRegistrations } from '../../clients/registrations.js';
import type { Repositories } from '../../installation/repositories.js';
import type { Warning } from '../../io.js';
import { promotedCommit } from '../links.js';
import type { HealthLink, Verdict } from '../verdict.js';
import type { View } from '../view.js';
import { type GateSetup, isOverdue, judgeGate, judgeInactiveGate } from './judge.js';
import { readProgress } from './progress.js';
import { explainUnproposed } from './unproposed.js';
import { environmentsWithoutGate, gateMissingWarning } from './workflows.js';

/** Each environment's workflows and members. This needs nothing from the cluster. */
export async function readGates(
  github: GitHub,
  repositories: Repositories,
  chain: readonly string[],
): Promise<{ gates: GateSetup[]; warnings: Warning[] }> {
  const [lacking, members] = await Promise.all([
    environmentsWithoutGate(github, repositories, chain),
    readRegistrations(github, repositories.gitops),
  ]);
  const gates = chain.map((name) => ({
    name,
    isInstalled: !lacking.includes(name),
    // A damaged registration could be for any environment, so it holds them all.
    timeouts: members
      ?.filter(({ environments, isDamaged }) => isDamaged === true || environments.includes(name))
      .map(({ healthTimeoutMinutes }) => healthTimeoutMinutes),
  }));
  const exposed = gates.filter(({ isInstalled, timeouts }) => !isInstalled && timeouts?.length);
  const warnings = exposed.length > 0 ? [gateMissingWarning(exposed.map(({ name }) => name))] : [];
  return { gates, warnings };
}

/**
 * One link for each environment that has a link to its pull request among `earlier`, which a broken
 * sync leaves out. Looks only once, since a gate takes minutes to change.
 */
export function gateLinks(
  view: View,
  gates: readonly GateSetup[],
  earlier: readonly HealthLink[],
  home: string,
): Promise<HealthLink[]> {
  const links = gates.flatMap((setup) => {
    const { name } = setup;
    const pullRequest = earlier.find(({ id }) => id === `${name}:pull-request`);
    if (!pullRequest) return [];
    const link = { id: `${name}:gate`, title: `${name}: health gate` };
    const judging = judgePin(view, setup, pullRequest.url !== undefined, home);
    return [judging.then((verdict) => ({ ...link, ...verdict }))];
  });
  return Promise.all(links);
}

async function judgePin(
  view: View,
  setup: GateSetup,
  isProposed: boolean,
  home: string,
): Promise<Verdict> {
  const { name } = setup;
  const { github, repositories } = view;
  const [pin, [target]] = await Promise.all([
    promotedCommit(view, name),
    view.all<KubeObject<{ branch: string }>>(kalypso('gitopsrepoes'), name),
  ]);
  if (!pin)
    return judgeInactiveGate(setup) ?? { state: 'waiting', message: 'No commit is pinned.' };
  const pinned = { name, pin, branch: target?.spec.branch ?? name };
  const progress = await unlessHidden(readProgress(github, repositories, pinned));
  if (!progress) {
    const message = 'The token may not read commit statuses.';
    return judgeInactiveGate(setup) ?? { state: 'waiting', message };
  }
  const { pinnedAt } = progress;
  if (!isProposed && pinnedAt !== undefined && isOverdue(pinnedAt))
    return explainUnproposed(view, { ...pinned, pinnedAt, home });
  return judgeGate({ ...setup, pin, repositories }, progress);
}
