/**
 * The scheduler opens a pull request when a policy, an assignment or a new package wakes it, all
 * policies and assignments are Ready, and its output differs from what it last proposed.
 */
import { PROMOTION_ANNOTATION, PROMOTION_FILE } from '../../../../constructs/promotion-layout.js';
import { shortId } from '../../../base/words.js';
import { at, readFile } from '../../../services/github/client.js';
import { kalypso } from '../../../services/kubernetes/kinds.js';
import type { KubeObject } from '../../../services/kubernetes/client.js';
import { restartScheduler, schedulerLogs } from '../../../health/deployments.js';
import { conditionOf, type Obstacle, type Verdict } from '../../../health/verdict.js';
import type { View } from '../../../health/view.js';
import { type Gate, PATIENCE_MINUTES, promoteAgain } from './judge.js';
import { notApplied } from './stamp.js';

export interface Unproposed extends Gate {
  readonly branch: string;
  readonly pinnedAt: number;
  /** Whether the cluster has the pin's stamp. An older cd.yaml makes none. */
  readonly isStamped: boolean;
  /** The scheduler's namespace. */
  readonly home: string;
}

const ONLY_IN_CLUSTER: Obstacle = {
  message: "Only the control plane's cluster shows why.",
  remedy: 'Ask someone who can reach that cluster to run status.',
};

/** The fault for a pin that has had no pull request for too long, with its likely cause. */
export async function explainUnproposed(
  view: View | undefined,
  pinned: Unproposed,
): Promise<Verdict> {
  const { message, remedy } = view ? await likelyCause(view, pinned) : ONLY_IN_CLUSTER;
  const lead = `${shortId(pinned.pin)} was pinned over ${PATIENCE_MINUTES} minutes ago and has no pull request.`;
  return { state: 'stopped', message: `${lead} ${message}`, remedy };
}

async function likelyCause(view: View, pinned: Unproposed): Promise<Obstacle> {
  const { name, branch, pinnedAt, home, repositories } = pinned;
  const [policies, assignments, [target], { data: closed }] = await Promise.all([
    view.all(kalypso('schedulingpolicies'), name),
    view.all(kalypso('assignments'), name),
    view.all(kalypso('gitopsrepoes'), name),
    view.github.pulls.list({
      ...at(repositories.gitops),
      base: branch,
      state: 'closed',
      per_page: 30,
    }),
  ]);
  const restart = restartScheduler(home);
  const forget = `\`kubectl --namespace ${name} patch gitopsrepo ${target?.metadata.name ?? name} --subresource status --type merge --patch '{"status":{"repoContentHash":null}}'\``;
  const proposeAgain = `${forget}, and then ${restart}`;

  const unready = [...policies, ...assignments].find((one) => conditionOf(one)?.status !== 'True');
  if (unready) {
    return {
      message: `The scheduler waits for every policy and assignment to be Ready, and ${unready.metadata.name} is not.`,
      remedy: `${schedulerLogs(home)} If that names no fault, run ${restart}.`,
    };
  }
  const last = closed.find(({ head }) => head.ref.startsWith('deployment/'));
  if (last && !last.merged_at && Date.parse(last.created_at) >= pinnedAt) {
    return {
      message: `${last.html_url} was closed, and the scheduler does not propose the same files twice.`,
      remedy: `Reopen it. Or run ${proposeAgain}.`,
    };
  }
  return (
    (pinned.isStamped ? undefined : await missedWakeUp(view, pinned, policies)) ?? {
      message: 'The scheduler has either missed the pin, or takes it for proposed already.',
      remedy: `Run ${proposeAgain}.`,
    }
  );
}

/** An older cd.yaml wakes the scheduler with a policy, in a second commit. */
async function missedWakeUp(
  { github }: View,
  pinned: Unproposed,
  policies: readonly KubeObject[],
): Promise<Obstacle | undefined> {
  const { name, pin, repositories } = pinned;
  const wakeUp = await readFile(github, repositories.controlPlane, name, PROMOTION_FILE);
  if (!wakeUp?.text.includes(pin)) {
    return {
      message: 'cd.yaml did not wake the scheduler, so its run was probably cancelled or failed.',
      remedy: `Run ${promoteAgain(pinned)}.`,
    };
  }
  const isApplied = policies.some(({ metadata }) =>
    metadata.annotations?.[PROMOTION_ANNOTATION]?.includes(pin),
  );
  return isApplied ? undefined : notApplied(name);
}
