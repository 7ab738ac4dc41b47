/**
 * The scheduler opens a pull request when a policy or assignment wakes it, all of them are Ready,
 * and its output differs from what it last proposed. It needs no assignment for that.
 */
import { fullName } from '../../../constructs/github/repository-address.js';
import { SCHEDULER_DEPLOYMENT } from '../../../constructs/layout.js';
import { at, readFile } from '../../clients/github.js';
import { kalypso } from '../../clients/kinds.js';
import { restartScheduler } from '../deployments.js';
import { conditionOf, type Obstacle, type Verdict } from '../verdict.js';
import type { View } from '../view.js';
import { PATIENCE_MINUTES } from './judge.js';

export interface Unproposed {
  readonly name: string;
  readonly branch: string;
  readonly pin: string;
  readonly pinnedAt: number;
  /** The scheduler's namespace. */
  readonly home: string;
}

/** The fault for a pin that has had no pull request for too long, with its likely cause. */
export async function explainUnproposed(view: View, pinned: Unproposed): Promise<Verdict> {
  const { message, remedy } = await likelyCause(view, pinned);
  const lead = `${pinned.pin.slice(0, 7)} was pinned over ${PATIENCE_MINUTES} minutes ago and has no pull request.`;
  return { state: 'stopped', message: `${lead} ${message}`, remedy };
}

async function likelyCause(
  view: View,
  { name, branch, pin, pinnedAt, home }: Unproposed,
): Promise<Obstacle> {
  const { github, repositories } = view;
  const { controlPlane, gitops } = repositories;
  const [policies, assignments, [target], wakeUp, { data: closed }] = await Promise.all([
    view.all(kalypso('schedulingpolicies'), name),
    view.all(kalypso('assignments'), name),
    view.all(kalypso('gitopsrepoes'), name),
    readFile(github, controlPlane, name, 'promotion.yaml'),
    github.pulls.list({ ...at(gitops), base: branch, state: 'closed', per_page: 30 }),
  ]);
  const restart = restartScheduler(home);
  const forget = `\`kubectl --namespace ${name} patch gitopsrepo ${target?.metadata.name ?? name} --subresource status --type merge --patch '{"status":{"repoContentHash":null}}'\``;
  const proposeAgain = `${forget}, and then ${restart}`;

  const unready = [...policies, ...assignments].find((one) => conditionOf(one)?.status !== 'True');
  if (unready) {
    return {
      message: `The scheduler waits for every policy and assignment to be Ready, and ${unready.metadata.name} is not.`,
      remedy: `See \`kubectl --namespace ${home} logs deployment/${SCHEDULER_DEPLOYMENT}\`. If that names no fault, run ${restart}.`,
    };
  }
  const last = closed.find(({ head }) => head.ref.startsWith('deployment/'));
  if (last && !last.merged_at && Date.parse(last.created_at) >= pinnedAt) {
    return {
      message: `${last.html_url} was closed, and the scheduler does not propose the same files twice.`,
      remedy: `Reopen it. Or run ${proposeAgain}.`,
    };
  }
  if (!wakeUp?.text.includes(pin)) {
    return {
      message: 'cd.yaml did not wake the scheduler, so its run was probably cancelled or failed.',
      remedy: `Run \`gh workflow run cd.yaml --repo ${fullName(controlPlane)} -f environment=${name} -f promoted_commit_id=${pin}\`.`,
    };
  }
  if (
    !policies.some(({ metadata }) => metadata.annotations?.['kalypso.io/promotion']?.includes(pin))
  ) {
    return {
      message: 'Flux has not applied promotion.yaml, which wakes the scheduler.',
      remedy: `On the control plane's branch ${name}, list it in kustomization.yaml, and keep it out of .sourceignore.`,
    };
  }
  return {
    message: 'The scheduler has either missed the pin, or takes it for proposed already.',
    remedy: `Run ${proposeAgain}.`,
  };
}
