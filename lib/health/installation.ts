import * as layout from '../../constructs/layout.js';
import * as kinds from '../services/kubernetes/kinds.js';
import type { KubeObject } from '../services/kubernetes/client.js';
import type { Config } from '../config/load.js';
import { commandLine } from '../base/command-line.js';
import { judgeDeployment } from './deployments.js';
import { judgeScheduled } from './scheduling.js';
import {
  changedAt,
  conditionOf,
  type HealthLink,
  isFault,
  ok,
  type Verdict,
  worst,
} from './verdict.js';
import type { View } from './view.js';
import { judgeDestination } from './destination.js';

type BaseRepo = KubeObject<{ commit?: string }>;

/** What every environment relies on: Flux, the scheduler, and the sync of `main`. */
export async function sharedLinks(view: View, { scheduler }: Config): Promise<HealthLink[]> {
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
    view.sync(layout.CONTROL_PLANE_SOURCE, scheduler),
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
  const verdicts = await Promise.all([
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
  ]);
  return worst(verdicts, ok('running'));
}

/** The Environment is Ready and synced, and writes to its own GitOps branch. */
export async function environmentLink(
  view: View,
  config: Config,
  name: string,
): Promise<HealthLink> {
  const { scheduler } = config;
  const link = { id: `${name}:sync`, title: `${name}: sync` };
  const environment = await view.one(kinds.kalypso('environments'), scheduler.namespace, name);
  if (!environment) {
    const remedy = `Restore ${layout.declarationPath(name)} on main, or run \`${commandLine(`env remove ${name}`)}\`.`;
    return { ...link, state: 'failed', message: `The cluster has no Environment ${name}.`, remedy };
  }
  const declared = judgeScheduled('Environment', environment, scheduler.namespace);
  if (declared.state !== 'ok')
    return isFault(declared)
      ? { ...link, ...declared }
      : { ...link, ...declared, state: 'pending', since: changedAt(environment) };
  const bases = await view.all<BaseRepo>(kinds.kalypso('baserepoes'), name);
  const [own, ...shared] = await Promise.all([
    view.sync(name, scheduler),
    ...bases.map((base) => view.sync(`${name}-${base.metadata.name}`, scheduler, base)),
  ]);
  const synced = worst([own, ...shared], own);
  if (isFault(synced)) return { ...link, ...synced };
  return { ...link, ...worst([await judgeDestination(view, config, name)], synced) };
}

/** The commit of `main` that an environment is pinned to. */
export async function promotedCommit(view: View, name: string): Promise<string | undefined> {
  return (await view.one<BaseRepo>(kinds.kalypso('baserepoes'), name, layout.MAIN_BRANCH))?.spec
    .commit;
}
