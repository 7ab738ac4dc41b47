/** Follows a pin through the control plane's cluster to its stamp, and names the first step that is missing. */
import { FLUX_NAMESPACE, MAIN_BRANCH } from '../../../../constructs/layout.js';
import * as names from '../../../../constructs/promotion-layout.js';
import { kalypso, type Kustomization, KUSTOMIZATIONS } from '../../../services/kubernetes/kinds.js';
import type { KubeObject } from '../../../services/kubernetes/client.js';
import { commandLine } from '../../../base/command-line.js';
import type { Config } from '../../../config/load.js';
import { restartScheduler, schedulerLogs } from '../../../health/deployments.js';
import { judgeFluxObject } from '../../../health/flux-object.js';
import { conditionOf, type Obstacle, type Verdict } from '../../../health/verdict.js';
import type { View } from '../../../health/view.js';
import { requests } from './proof.js';

type Package = KubeObject<{ reconcilerManifests?: string[] }>;

export interface Pinned {
  readonly name: string;
  readonly pin: string;
  readonly scheduler: Config['scheduler'];
}

/**
 * Undefined once the cluster has the stamp. The probe's and the stamp's syncs fail for as long as
 * they wait, so the verdict is `stopped` only for what cannot pass by itself, and else `pending`.
 */
export async function missingStamp(
  view: View,
  { name, pin, scheduler }: Pinned,
): Promise<Verdict | undefined> {
  const [packages, probe, stamp] = await Promise.all([
    view.all<Package>(kalypso('assignmentpackages'), name),
    view.one<Kustomization>(KUSTOMIZATIONS, name, names.PROBE_SYNC),
    view.one<Kustomization>(KUSTOMIZATIONS, name, names.STAMP_SYNC),
  ]);
  const textsOf = (target: string): string[] =>
    packages
      .filter(({ metadata }) => metadata.labels?.['cluster-type'] === names.PROMOTION_FOLDER)
      .filter(({ metadata }) => metadata.labels?.['deployment-target'] === target)
      .map(({ spec }) => spec.reconcilerManifests?.join('') ?? '');
  const request = textsOf(names.REQUESTED).find((text) => requests(text, pin, name));
  if (request && textsOf(names.RENDERED).includes(request)) return undefined;
  if (!request || !probe || !stamp) return { state: 'pending', ...notApplied(name) };
  const own = [probe, stamp].map(judgeOwnSync);
  const stuck = own.find(({ state }) => state === 'stopped');
  if (stuck) return stuck;
  if (own[0]?.state === 'ok')
    return {
      ...own[1],
      state: 'pending',
      message: `Flux has not applied the stamp.${wordsOf(stamp)}`,
    };

  for (const { name: sync } of probe.spec.dependsOn ?? []) {
    const { state, message, remedy } = await view.sync(sync, scheduler);
    const isMain = sync === `${name}-${MAIN_BRANCH}`;
    const applied = (await view.one<Kustomization>(KUSTOMIZATIONS, FLUX_NAMESPACE, sync))?.status;
    if (state === 'ok' && (!isMain || applied?.lastAppliedRevision?.endsWith(pin))) continue;
    const registration = `The registration ${sync.slice(name.length + 1)}`;
    const lead = isMain
      ? 'Flux has not applied the commit.'
      : `${registration} ${state === 'failed' ? 'cannot be read' : 'has not been read'}.`;
    // Only the scheduler moves a source to the pin.
    if (state === 'ok')
      return { state: 'pending', message: lead, remedy: schedulerLogs(scheduler.namespace) };
    return {
      state: state === 'stopped' ? state : 'pending',
      message: `${lead} ${message}`,
      remedy,
    };
  }
  const isApplied = ['HealthCheckFailed', 'Progressing'].includes(conditionOf(probe)?.reason ?? '');
  if (!isApplied)
    return {
      ...own[0],
      state: 'pending',
      message: `Flux has not applied the probe.${wordsOf(probe)}`,
    };
  return {
    state: 'pending',
    message: 'The scheduler has not rendered the probe.',
    remedy: `${schedulerLogs(scheduler.namespace)} If that names no fault, run ${restartScheduler(scheduler.namespace)}.`,
  };
}

export function notApplied(environment: string): Obstacle {
  return {
    message: `Flux has not applied ${names.PROMOTION_FILE}.`,
    remedy: `On the control plane's branch ${environment}, list it in kustomization.yaml, and keep it out of .sourceignore.`,
  };
}

function judgeOwnSync(sync: Kustomization): Verdict {
  const { name, namespace } = sync.metadata;
  const remedy = `\`${commandLine('check')}\` says whether this Flux can give a stamp.`;
  const verdict = judgeFluxObject({ kind: 'Kustomization', name, namespace }, sync, remedy);
  const isStalled = verdict.state === 'failed' && conditionOf(sync, 'Stalled')?.status === 'True';
  return isStalled ? { ...verdict, state: 'stopped' } : verdict;
}

/** The reason that Flux gives, unless the sync is only waiting for a dependency. */
function wordsOf(sync: Kustomization): string {
  const { status, reason, message } = conditionOf(sync) ?? {};
  return status === 'False' && reason !== 'DependencyNotReady' && message ? ` ${message}` : '';
}
