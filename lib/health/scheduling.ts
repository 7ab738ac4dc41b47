import { openPullRequests } from '../services/github/client.js';
import { unlessAbsent } from '../services/http.js';
import { kalypso } from '../services/kubernetes/kinds.js';
import type { KubeObject } from '../services/kubernetes/client.js';
import type { Config } from '../config/load.js';
import { commandLine } from '../base/command-line.js';
import { counted } from '../base/words.js';
import { restartScheduler, schedulerLogs } from './deployments.js';
import { type Step, stepAt } from './step.js';
import { conditionOf, isFault, judged, latest, ok, type Verdict, worst } from './verdict.js';
import type { View } from './view.js';

type Target = KubeObject<{ environment: string }>;

/** Judges one of the scheduler's objects. Only UpdateFailed is a failure, and gets `remedy`. */
export function judgeScheduled(
  kind: string,
  object: KubeObject,
  home: string,
  remedy?: string,
): Verdict {
  const title = `${kind} ${object.metadata.name}`;
  const logs = schedulerLogs(home);
  const ready = conditionOf(object);
  if (!ready)
    return {
      state: 'waiting',
      message: `The scheduler has not reported on ${title} yet.`,
      remedy: logs,
    };
  if (ready.status === 'True') return ok('ready');
  const hasFailed = ready.reason === 'UpdateFailed';
  return {
    state: hasFailed ? 'failed' : 'pending',
    message: `${title}: ${ready.message ? ready.message : (ready.reason ?? '')}`,
    remedy: (hasFailed && remedy) || logs,
    // The condition stays False from the start of the work to its failure, and through each retry.
    since: latest(ready.lastTransitionTime),
  };
}

/** The first policy or assignment that the scheduler reports as failed, which blocks its environment. */
export async function blockingFault(
  view: View,
  { scheduler }: Config,
  name: string,
): Promise<Verdict | undefined> {
  const kinds = { SchedulingPolicy: 'schedulingpolicies', Assignment: 'assignments' };
  const verdicts = Object.entries(kinds).map(async ([kind, plural]) =>
    (await view.all(kalypso(plural), name)).map((one) =>
      judgeScheduled(kind, one, scheduler.namespace),
    ),
  );
  return (await Promise.all(verdicts)).flat().find(({ state }) => state === 'failed');
}

const UNASSIGNED: Verdict = {
  state: 'waiting',
  message: 'No policy pairs a deployment target with a cluster type, so there are no manifests.',
};

/** The steps from an environment's synced objects to its pull request. */
export function schedulingSteps(view: View, config: Config, environment: string): Promise<Step[]> {
  const stages = [
    ['workloads', judgeWorkloads],
    ['assignments', judgeAssignments],
    ['pull-request', judgePullRequest],
  ] as const;
  return Promise.all(
    stages.map(async ([stage, judge]) =>
      stepAt({ environment, stage }, await judged(judge(view, config, environment))),
    ),
  );
}

async function judgeWorkloads(view: View, { scheduler }: Config, name: string): Promise<Verdict> {
  const [registrations, workloads, targets] = await Promise.all([
    view.all(kalypso('workloadregistrations'), name),
    view.all(kalypso('workloads'), name),
    view.all<Target>(kalypso('deploymenttargets'), name),
  ]);
  const pinned = targets
    .filter(({ spec }) => spec.environment === name)
    .flatMap(({ metadata }) => metadata.labels?.workload ?? []);
  const names = new Set([...workloads.map(({ metadata }) => metadata.name), ...pinned]);
  const syncs = await Promise.all(
    registrations.map((one) => view.sync(`${name}-${one.metadata.name}`, scheduler, one)),
  );
  return worst(
    [
      ...registrations.map((one) =>
        judgeScheduled('WorkloadRegistration', one, scheduler.namespace),
      ),
      ...syncs,
      ...workloads.map((one) => judgeScheduled('Workload', one, scheduler.namespace)),
    ],
    ok(counted(names.size, 'workload')),
  );
}

async function judgeAssignments(view: View, { scheduler }: Config, name: string): Promise<Verdict> {
  const [policies, assignments] = await Promise.all([
    view.all(kalypso('schedulingpolicies'), name),
    view.all(kalypso('assignments'), name),
  ]);
  const remedy = `Correct what it names and push. If \`${commandLine('preview')}\` finds no fault, look for objects in the namespace ${name} that are not in Git.`;
  const judge = (kind: string, objects: KubeObject[]): Verdict[] =>
    objects.map((object) => judgeScheduled(kind, object, scheduler.namespace, remedy));
  return worst(
    [...judge('SchedulingPolicy', policies), ...judge('Assignment', assignments)],
    assignments.length > 0 ? ok(counted(assignments.length, 'assignment')) : UNASSIGNED,
  );
}

async function judgePullRequest(view: View, { scheduler }: Config, name: string): Promise<Verdict> {
  const [target] = await view.all(kalypso('gitopsrepoes'), name);
  if (!target) return UNASSIGNED;
  const home = scheduler.namespace;
  const remedy = `Check that the GitOps branch exists and that the scheduler's token can write to it. To replace that, set KALYPSO_SCHEDULER_TOKEN and run \`${commandLine('up')}\`.`;
  const verdict = judgeScheduled('GitOpsRepo', target, home, remedy);
  if (isFault(verdict)) return verdict;
  const toPropose = conditionOf(target, 'ReadyToPR');
  if (toPropose?.status === 'True') {
    return {
      state: 'pending',
      message: `The scheduler has changes for ${name} that it has not proposed yet.`,
      remedy: `Run ${restartScheduler(home)}.`,
      since: latest(toPropose.lastTransitionTime),
    };
  }
  const { branch } = target.spec as { branch: string };
  const pulls = await unlessAbsent(openPullRequests(view.github, view.repositories.gitops, branch));
  // Not `stopped`, because GitHub may not show a new repository yet.
  if (!pulls) return { state: 'pending', message: 'GitHub does not show the GitOps repository.' };
  const open = pulls.find((pull) => pull.isSchedulers);
  if (open) return { ...ok(open.url), url: open.url };
  return verdict.state === 'ok' ? ok('none open; the next change opens one') : verdict;
}

/** Whether the scheduler is at work on an environment, so that a pull request is worth waiting for. */
export async function isScheduling(view: View, name: string): Promise<boolean> {
  return (await view.all(kalypso('schedulingpolicies'), name)).some((policy) =>
    conditionOf(policy),
  );
}

/** The scheduler opens one pull request at a time, and meanwhile reports on no other environment. */
export async function isProposing(view: View): Promise<boolean> {
  return (await view.all(kalypso('gitopsrepoes'))).some(
    (target) => conditionOf(target)?.reason === 'CreatingPR',
  );
}

/** The scheduler closes its pull request before it opens the next, so for a moment there is none. */
export function isAboutToPropose(target: KubeObject): boolean {
  return conditionOf(target, 'ReadyToPR')?.status === 'True';
}
