import * as layout from '../../../constructs/layout.js';
import type { RepositoryAddress } from '../../../constructs/github/repository-address.js';
import { isUrlOf } from '../../../constructs/github/repository-address.js';
import * as kinds from '../../clients/kinds.js';
import type { Kubernetes } from '../../clients/kubernetes.js';
import { ADDRESS } from '../../../constructs/terraform/state-addresses.js';
import { revisionsOf } from '../../resources/cluster/helm-records.js';
import { stillTerminating } from '../../resources/cluster/terminating.js';
import { clusterKey, type ManagedResource, meaningOf } from '../../resources/managed-resource.js';
import { checkFluxReach } from './flux-reach.js';
import { checkOwnership, ours } from '../ownership.js';
import type { CheckContext } from '../result.js';

const FLUX_API = 'v1beta2';

/** Finds Flux and the scheduler, and settles whether each is ours to install. */
export async function checkInstalled(
  context: CheckContext,
  kubernetes: Kubernetes,
  controlPlane: RepositoryAddress | undefined,
): Promise<void> {
  const { live, config } = context;
  // An untracked resource may be from a run whose settings named another cluster or namespace.
  const isHere = (resource: ManagedResource): boolean => {
    const { cluster, namespace = resource.name } = resource.location;
    if (!cluster || clusterKey(cluster) !== clusterKey(live.cluster)) return false;
    if (cluster.uid !== undefined && cluster.uid !== context.result.clusterUid) return false;
    return meaningOf(resource).part !== 'scheduler' || namespace === config.scheduler.namespace;
  };
  await checkOwnership(context, [
    ...live.inState.filter(({ location }) => location.cluster),
    ...live.untracked.filter(isHere),
  ]);
  for (const release of ours(context).filter(({ kind }) => kind === 'helm_release'))
    await checkRevisions(context, kubernetes, release);
  await Promise.all([
    checkFlux(context, kubernetes),
    checkScheduler(context, kubernetes, controlPlane),
  ]);
}

async function checkFlux(context: CheckContext, kubernetes: Kubernetes): Promise<void> {
  const { result, config } = context;
  const [isOurs, deployments, crds] = await Promise.all([
    ownsRelease(context, kubernetes, ADDRESS.flux, layout.FLUX_NAMESPACE, layout.FLUX_RELEASE),
    kubernetes.list<kinds.Deployment>(kinds.DEPLOYMENTS),
    Promise.all(
      kinds.FLUX_CRDS.map((name) => kubernetes.get<kinds.Crd>(kinds.CRDS, undefined, name)),
    ),
  ]);
  const running = kinds.FLUX_CONTROLLERS.filter((name) =>
    deployments.some(({ metadata }) => metadata.name === name),
  );
  const install = isOurs || (running.length === 0 && config.flux.install !== false);
  result.settings['flux.install'] = install;
  await settleNamespace(context, kubernetes, 'flux', layout.FLUX_NAMESPACE, true);
  if (isOurs) return;

  const refuse = (why: string, remedy: string): void =>
    result.refuse('FLUX_INCOMPATIBLE', why, remedy);
  if (install) {
    const foreign = crds.find(
      (crd) =>
        crd && crd.metadata.annotations?.['meta.helm.sh/release-name'] !== layout.FLUX_RELEASE,
    );
    if (!foreign) return;
    refuse(
      `The cluster runs no Flux, but has the CRD ${foreign.metadata.name} of an earlier one, which Helm will not take over.`,
      'Reinstall that Flux at 2.7, or remove what is left of it with `flux uninstall`.',
    );
  } else if (running.length < kinds.FLUX_CONTROLLERS.length) {
    const missing = kinds.FLUX_CONTROLLERS.filter((name) => !running.includes(name));
    refuse(
      `The scheduler needs Flux's ${missing.join(' and ')}, which the cluster does not run.`,
      running.length > 0
        ? 'Add it to your Flux installation.'
        : 'Remove flux.install: false to have Flux installed.',
    );
  } else if (
    !crds.every((crd) => crd?.spec.versions.some(({ name, served }) => name === FLUX_API && served))
  ) {
    refuse(
      `The cluster's Flux does not serve ${FLUX_API}, which the scheduler and its chart use. Flux 2.8 removed it.`,
      'Use a cluster with Flux 2.7 or older, or with no Flux.',
    );
  } else if (!context.state.has(ADDRESS.scheduler)) {
    await checkFluxReach(context, kubernetes, deployments);
  }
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
      'Remove that key to have it installed.',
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

/** Only a revision that our own run left unfinished may be given up. */
async function checkRevisions(
  { live, result }: CheckContext,
  kubernetes: Kubernetes,
  release: ManagedResource,
): Promise<void> {
  const {
    name,
    address,
    location: { namespace = '' },
  } = release;
  const all = await revisionsOf(kubernetes, namespace, name);
  const isUntracked = result.imports.includes(release);
  const revisions = all.filter(({ status }) => status.startsWith('pending-'));
  if (revisions.length === 0) return;
  if (
    isUntracked ||
    live.record?.changes.some(
      (one) => one.resource?.address === address && one.status !== 'planned',
    )
  )
    result.unfinishedReleases.push({ release, revisions });
  else {
    result.refuse(
      address === ADDRESS.flux ? 'FLUX_INCOMPATIBLE' : 'SCHEDULER_CONFLICT',
      `The Helm release ${name} in ${namespace} is being changed, and not by a run from this folder.`,
      `Wait for that to end. If it was killed, run \`helm rollback ${name} --namespace ${namespace}\`.`,
    );
  }
}

/** Whether the release is ours. Someone else's must be whole. */
async function ownsRelease(
  context: CheckContext,
  kubernetes: Kubernetes,
  address: string,
  namespace: string,
  name: string,
): Promise<boolean> {
  if (ours(context).some((one) => one.address === address)) return true;
  const status = (await revisionsOf(kubernetes, namespace, name)).at(-1)?.status ?? 'deployed';
  if (status !== 'deployed') {
    context.result.refuse(
      address === ADDRESS.flux ? 'FLUX_INCOMPATIBLE' : 'SCHEDULER_CONFLICT',
      `The Helm release ${name} in ${namespace} is ${status}, and nothing proves that this installation began it.`,
      `Finish it, or remove it with \`helm uninstall ${name} --namespace ${namespace}\`.`,
    );
  }
  return false;
}

async function settleNamespace(
  context: CheckContext,
  kubernetes: Kubernetes,
  key: 'flux' | 'scheduler',
  name: string,
  needed: boolean,
): Promise<void> {
  const { result, config } = context;
  const address = ADDRESS[`${key}Namespace`];
  const found = await kubernetes.get(kinds.NAMESPACES, undefined, name);
  if (found?.metadata.deletionTimestamp) {
    const { code, message, remedy } = stillTerminating(found);
    result.refuse(code, message, remedy);
  }
  const isOurs = ours(context).some((one) => one.address === address && one.name === name);
  const create = isOurs || (needed && !found);
  const assumed = config[key].createNamespace ?? result.effective(config, `${key}.install`) ?? true;
  if (create !== assumed) result.settings[`${key}.createNamespace`] = create;
}
