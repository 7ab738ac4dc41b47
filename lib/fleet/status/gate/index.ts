/** The link `<env>:gate`: what has become of the pinned commit, and whether it may go on. */
import type { GitHub } from '../../../services/github/client.js';
import { unlessHidden } from '../../../services/http.js';
import { kalypso } from '../../../services/kubernetes/kinds.js';
import type { KubeObject } from '../../../services/kubernetes/client.js';
import {
  damagedRegistration,
  mayServe,
  readRegistrations,
} from '../../../services/github/registrations.js';
import type { Config } from '../../../config/load.js';
import type { Repositories } from '../../../services/github/repositories.js';
import type { Warning } from '../../../base/io.js';
import { promotedCommit } from '../../../health/installation.js';
import { isAboutToPropose } from '../../../health/scheduling.js';
import { type HealthLink, isFault, type Verdict } from '../../../health/verdict.js';
import type { View } from '../../../health/view.js';
import {
  type GateSetup,
  type GateVerdict,
  isOverdue,
  judgeGate,
  judgeInactiveGate,
} from './judge.js';
import { readProgress } from './progress.js';
import { missingStamp } from './stamp.js';
import { judgeUnpinned } from './unpinned.js';
import { explainUnproposed } from './unproposed.js';
import {
  environmentsWithoutGate,
  gateMissingWarning,
  PROOF_MISSING,
  workflowsProveRendering,
} from './workflows.js';

/** Each environment's workflows and members. This needs nothing from the cluster. */
export async function readGates(
  github: GitHub,
  repositories: Repositories,
  chain: readonly string[],
): Promise<{ gates: GateSetup[]; warnings: Warning[] }> {
  const [lacking, provesRendering, members] = await Promise.all([
    environmentsWithoutGate(github, repositories, chain),
    workflowsProveRendering(github, repositories),
    readRegistrations(github, repositories.gitops),
  ]);
  const gates = chain.map((name) => ({
    name,
    isInstalled: !lacking.includes(name),
    provesRendering,
    timeouts: members
      ?.filter((member) => mayServe(member, name))
      .map(({ registration }) => registration?.healthTimeoutMinutes ?? 0),
    damagedMember: members?.find(({ registration }) => !registration)?.name,
  }));
  const exposed = gates.filter(({ isInstalled, timeouts }) => !isInstalled && timeouts?.length);
  const warnings = exposed.length > 0 ? [gateMissingWarning(exposed.map(({ name }) => name))] : [];
  // Without the gate, its link already advises an upgrade.
  if (!provesRendering && gates.some(({ isInstalled }) => isInstalled))
    warnings.push(PROOF_MISSING);
  return { gates, warnings };
}

/**
 * One link for each environment. A broken sync leaves the link to the pull request out of `earlier`,
 * and this one too, unless a stamp is missing. Looks only once, since a gate takes minutes to change.
 */
export async function gateLinks(
  view: View,
  gates: readonly GateSetup[],
  earlier: readonly HealthLink[],
  scheduler: Config['scheduler'],
): Promise<HealthLink[]> {
  const links = gates.map(async (setup, index) => {
    const { name } = setup;
    const pullRequest = earlier.find(({ id }) => id === `${name}:pull-request`);
    const [pinned, unpinned] = await Promise.all([
      judgePin(view, setup, pullRequest, scheduler),
      unlessHidden(judgeUnpinned(view, name, gates[index - 1]?.name)),
    ]);
    const damaged: Verdict | undefined =
      setup.isInstalled && setup.damagedMember !== undefined
        ? {
            state: 'stopped',
            ...damagedRegistration(view.repositories.gitops, setup.damagedMember),
          }
        : undefined;
    const verdict = damaged ?? (pinned && isFault(pinned) ? pinned : (unpinned ?? pinned));
    return verdict ? [{ id: `${name}:gate`, title: `${name}: health gate`, ...verdict }] : [];
  });
  return (await Promise.all(links)).flat();
}

async function judgePin(
  view: View,
  setup: GateSetup,
  pullRequest: HealthLink | undefined,
  scheduler: Config['scheduler'],
): Promise<GateVerdict | undefined> {
  const { name } = setup;
  const { github, repositories } = view;
  const [pin, [target]] = await Promise.all([
    promotedCommit(view, name),
    view.all<KubeObject<{ branch: string }>>(kalypso('gitopsrepoes'), name),
  ]);
  const unknown = (message: string): Verdict | undefined =>
    pullRequest && (judgeInactiveGate(setup) ?? { state: 'waiting', message });
  if (!pin) return unknown('No commit is pinned.');
  const branch = target?.spec.branch ?? name;
  const progress = await unlessHidden(readProgress(github, repositories, { name, branch, pin }));
  if (!progress) return unknown('The token may not read commit statuses.');

  const { request, merge, pinnedAt } = progress;
  const awaitsStamp = request === 'made' && merge?.proof !== 'stamped';
  const missing = awaitsStamp ? await missingStamp(view, { name, pin, scheduler }) : undefined;
  if (!pullRequest && !missing) return undefined;
  const gate = { ...setup, pin, repositories, missing, pullRequest: pullRequest?.url };
  const isUnproposed =
    (awaitsStamp || !merge) &&
    !missing &&
    !gate.pullRequest &&
    !(target && isAboutToPropose(target));
  if (isUnproposed && pinnedAt !== undefined && isOverdue(pinnedAt))
    return explainUnproposed(view, {
      ...gate,
      branch,
      pinnedAt,
      isStamped: awaitsStamp,
      home: scheduler.namespace,
    });
  return judgeGate(gate, progress);
}
