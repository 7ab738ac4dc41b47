import * as layout from '../../../../constructs/layout.js';
import type { RepositoryAddress } from '../../../../constructs/github/repository-address.js';
import { isUrlOf } from '../../../../constructs/github/repository-address.js';
import * as kinds from '../../../services/kubernetes/kinds.js';
import type { Kubernetes } from '../../../services/kubernetes/client.js';
import type { Reached } from '../../../services/kubernetes/reach-cluster.js';
import { hasNotifications } from '../../../config/stack-props.js';
import { ADDRESS } from '../../../../constructs/terraform/state-addresses.js';
import type { CheckContext } from '../result.js';
import { checkFluxReach } from './flux-reach.js';
import { obstaclesInFlux, reportStampObstacles } from './flux-stamp.js';
import { settleFlux } from './flux.js';
import {
  checkClusterOwnership,
  findDeletedObjects,
  ownsRelease,
  settleNamespace,
} from './releases.js';

const FLUX_API = 'v1beta2';

/** Finds Flux and the scheduler, and settles whether each is ours to install. */
export async function checkInstalled(
  context: CheckContext,
  reached: Reached,
  controlPlane: RepositoryAddress | undefined,
): Promise<void> {
  await checkClusterOwnership(context, reached.kubernetes);
  await Promise.all([
    checkFlux(context, reached),
    checkScheduler(context, reached.kubernetes, controlPlane),
  ]);
}

async function checkFlux(context: CheckContext, reached: Reached): Promise<void> {
  const { result, config, state } = context;
  const brought = await settleFlux(context, reached, 'The scheduler');
  // Saved, so that removing the member leaves no change to Flux pending.
  if (!brought && hasNotifications(config)) result.settings['flux.notifications'] = true;
  if (!brought) return;
  const serves = (crd?: kinds.Crd): boolean | undefined =>
    crd?.spec.versions.some(({ name, served }) => name === FLUX_API && served);
  if (!brought.crds.every(serves)) {
    result.refuse(
      'FLUX_INCOMPATIBLE',
      `The cluster's Flux does not serve ${FLUX_API}, which the scheduler and its chart use. Flux 2.8 removed it.`,
      'Use a cluster with Flux 2.7, or with no Flux.',
    );
    return;
  }
  const { kubernetes } = reached;
  if (!state.has(ADDRESS.scheduler)) await checkFluxReach(context, kubernetes, brought.deployments);
  const chain = config.environments.filter(({ ephemeral }) => !ephemeral).map(({ name }) => name);
  reportStampObstacles(context, await obstaclesInFlux(kubernetes, brought, chain));
}

async function checkScheduler(
  context: CheckContext,
  kubernetes: Kubernetes,
  controlPlane: RepositoryAddress | undefined,
): Promise<void> {
  const { result, config } = context;
  const { namespace } = config.scheduler;
  const [isOurs, source, sync] = await Promise.all([
    ownsRelease(context, kubernetes, ADDRESS.scheduler, namespace, layout.SCHEDULER_RELEASE),
    kubernetes.get<kinds.GitRepository>(
      kinds.GIT_REPOSITORIES,
      layout.FLUX_NAMESPACE,
      layout.CONTROL_PLANE_SOURCE,
    ),
    kubernetes.get<kinds.Kustomization>(
      kinds.KUSTOMIZATIONS,
      layout.FLUX_NAMESPACE,
      layout.CONTROL_PLANE_SOURCE,
    ),
  ]);
  if (!source || !sync) await findDeletedObjects(context, kubernetes, ADDRESS.scheduler);
  const install = isOurs || (!source && config.scheduler.install !== false);
  if (install !== (config.scheduler.install ?? true))
    result.settings['scheduler.install'] = install;
  await settleNamespace(context, kubernetes, 'scheduler', namespace, install);
  if (install || !controlPlane) return;

  const refuse = (why: string, remedy: string): void =>
    result.refuse('SCHEDULER_CONFLICT', why, remedy);
  const home = sync?.spec.targetNamespace;
  if (!source) {
    refuse(
      'scheduler.install is false, but the cluster runs no scheduler.',
      `Remove that key to have it installed. If only its GitRepository ${layout.CONTROL_PLANE_SOURCE} was deleted, upgrade its Helm release, which restores that.`,
    );
  } else if (!isUrlOf(source.spec.url, controlPlane)) {
    refuse(
      `The cluster already syncs the control plane ${source.spec.url}, and can hold only one scheduler.`,
      `Use another cluster, bring that repository with --control-plane-repo, or uninstall it with \`helm uninstall ${layout.SCHEDULER_RELEASE} --namespace ${home ?? namespace}\`.`,
    );
  } else if (home && home !== namespace) {
    result.settings['scheduler.namespace'] = home;
    result.settings['scheduler.createNamespace'] = false;
  }
}
