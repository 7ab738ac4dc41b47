/** The steps inside the control plane's cluster. */
import { fullName, isUrlOf } from '../../constructs/github/repository-address.js';
import * as layout from '../../constructs/layout.js';
import * as kinds from '../services/kubernetes/kinds.js';
import type { KubeObject } from '../services/kubernetes/client.js';
import type { Config } from '../config/load.js';
import { commandLine } from '../base/command-line.js';
import { judgeDeployment } from './deployments.js';
import { judgeScheduled, schedulingSteps } from './scheduling.js';
import { type Step, stepAt } from './step.js';
import {
  changedAt,
  conditionOf,
  isBroken,
  isFault,
  judged,
  ok,
  type Verdict,
  worst,
} from './verdict.js';
import type { View } from './view.js';

type BaseRepo = KubeObject<{ commit?: string }>;
type GitOpsRepo = KubeObject<{ repo: string; branch: string }>;

/** The steps that make an installation work, in order. */
export async function installationSteps(view: View, config: Config): Promise<Step[]> {
  const environments = config.environments.map(({ name }) => syncStep(view, config, name));
  return (await Promise.all([sharedSteps(view, config), ...environments])).flat();
}

/** The installation's steps, and those from each environment's sync to its pull request. */
export async function allSteps(view: View, config: Config): Promise<Step[]> {
  const environments = config.environments.map(async ({ name }) => {
    const sync = await syncStep(view, config, name);
    return isBroken(sync) ? [sync] : [sync, ...(await schedulingSteps(view, config, name))];
  });
  return (await Promise.all([sharedSteps(view, config), ...environments])).flat();
}

/** What every environment relies on: Flux, the scheduler, and the sync of `main`. */
async function sharedSteps(view: View, { scheduler }: Config): Promise<Step[]> {
  const [flux, operator, sync] = await Promise.all([
    judgeProgram(view, undefined, kinds.FLUX_CONTROLLERS, kinds.FLUX_CRDS),
    // Older charts, which a brought scheduler may be from, lack the newest kind.
    judgeProgram(
      view,
      scheduler.namespace,
      [layout.SCHEDULER_DEPLOYMENT],
      kinds.KALYPSO_CRDS.filter(
        (name) => scheduler.install !== false || !name.startsWith('configschemas'),
      ),
    ),
    judged(view.sync(layout.CONTROL_PLANE_SOURCE, scheduler)),
  ]);
  return [
    { id: 'flux', title: 'Flux', ...flux },
    { id: 'scheduler', title: 'Scheduler', ...operator },
    { id: 'control-plane', title: 'Control-plane sync', ...sync },
  ];
}

async function judgeProgram(
  view: View,
  namespace: string | undefined,
  deployments: readonly string[],
  crds: readonly string[],
): Promise<Verdict> {
  const { kubernetes } = view;
  const judging = [
    ...deployments.map(async (name) =>
      judgeDeployment(
        kubernetes,
        name,
        await view.one<kinds.Deployment>(kinds.DEPLOYMENTS, namespace, name),
      ),
    ),
    ...crds.map(async (name): Promise<Verdict> => {
      const crd = await kubernetes.get(kinds.CRDS, undefined, name);
      if (crd && conditionOf(crd, 'Established')?.status === 'True') return ok('established');
      const remedy = `Uninstall the Helm release that brings it, and run \`${commandLine('up')}\`.`;
      return {
        state: crd ? 'pending' : 'stopped',
        message: `The CRD ${name} is not established.`,
        remedy,
      };
    }),
  ];
  return worst(await Promise.all(judging.map(judged)), ok('running'));
}

async function syncStep(view: View, config: Config, environment: string): Promise<Step> {
  const verdict = await judged(judgeEnvironment(view, config, environment));
  return stepAt({ environment, stage: 'sync' }, verdict);
}

/** The Environment is Ready and synced, and writes to its own GitOps branch. */
async function judgeEnvironment(view: View, config: Config, name: string): Promise<Verdict> {
  const { scheduler } = config;
  const environment = await view.one(kinds.kalypso('environments'), scheduler.namespace, name);
  if (!environment) {
    const remedy = `Restore ${layout.declarationPath(name)} on main, or run \`${commandLine(`env remove ${name}`)}\`.`;
    return { state: 'failed', message: `The cluster has no Environment ${name}.`, remedy };
  }
  const declared = judgeScheduled('Environment', environment, scheduler.namespace);
  if (declared.state !== 'ok')
    return isFault(declared)
      ? declared
      : { ...declared, state: 'pending', since: changedAt(environment) };
  const bases = await view.all<BaseRepo>(kinds.kalypso('baserepoes'), name);
  const [own, ...shared] = await Promise.all([
    view.sync(name, scheduler),
    ...bases.map((base) => view.sync(`${name}-${base.metadata.name}`, scheduler, base)),
  ]);
  const synced = worst([own, ...shared], own);
  if (isFault(synced)) return synced;
  return worst([await judgeDestination(view, config, name)], synced);
}

/** An environment must write to its own branch of the GitOps repository, and no other's. */
async function judgeDestination(
  view: View,
  { environments }: Config,
  name: string,
): Promise<Verdict> {
  const all = await view.all<GitOpsRepo>(kinds.kalypso('gitopsrepoes'));
  const { gitops } = view.repositories;
  const isBrought = environments.some((one) => one.name === name && one.brought);
  const isOwn = ({ spec: { repo, branch } }: GitOpsRepo): boolean =>
    isUrlOf(repo, gitops) &&
    (branch === name ||
      (isBrought &&
        !all.some(
          ({ metadata, spec }) =>
            metadata.namespace !== name && spec.repo === repo && spec.branch === branch,
        )));
  const own = all.filter(({ metadata }) => metadata.namespace === name);
  const wrong = own.find((one) => !isOwn(one))?.spec;
  if (own.length > 0 && !wrong) return ok('its own GitOps branch');
  return {
    state: 'stopped',
    message: wrong
      ? `${name} sends its manifests to the branch ${wrong.branch} of ${wrong.repo}.`
      : `${name} has no GitOpsRepo, so the scheduler has nowhere to write.`,
    remedy: `In gitops-repo.yaml on the branch ${name}, name the branch ${name} of ${fullName(gitops)}.`,
  };
}

/** The commit of `main` that an environment is pinned to. */
export async function promotedCommit(view: View, name: string): Promise<string | undefined> {
  return (await view.one<BaseRepo>(kinds.kalypso('baserepoes'), name, layout.MAIN_BRANCH))?.spec
    .commit;
}
