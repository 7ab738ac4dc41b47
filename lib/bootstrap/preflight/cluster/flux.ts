import * as layout from '../../../../constructs/layout.js';
import * as kinds from '../../../services/kubernetes/kinds.js';
import type { Reached } from '../../../services/kubernetes/reach-cluster.js';
import { addressesOf, type CheckContext } from '../result.js';
import { ownsRelease, settleNamespace } from './releases.js';

/** What Flux 2.7 needs. */
const OLDEST_MINOR = 32;

export function isOlderThan(kubernetesVersion: string, minor: number): boolean {
  return Number(/^v1\.(\d+)/.exec(kubernetesVersion)?.[1]) < minor;
}

/** A Flux that someone else has installed, and that runs its source and kustomize controllers. */
export interface BroughtFlux {
  readonly deployments: readonly kinds.Deployment[];
  /** In the order of `FLUX_CRDS`. */
  readonly crds: readonly (kinds.Crd | undefined)[];
}

/** The schema of a Kustomization's spec, by which Flux's releases can be told apart. */
export function syncFieldsOf({ crds }: BroughtFlux): kinds.JsonSchema | undefined {
  return crds[1]?.spec.versions.find(({ name }) => name === 'v1')?.schema?.openAPIV3Schema
    .properties?.spec;
}

/** Settles whether Flux is ours to install. `user` is who needs it, to start a sentence. */
export async function settleFlux(
  context: CheckContext,
  { kubernetes, version }: Reached,
  user: string,
): Promise<BroughtFlux | undefined> {
  const { result, config, state } = context;
  const { flux: address } = addressesOf(context);
  const [isOurs, deployments, crds] = await Promise.all([
    ownsRelease(context, kubernetes, address, layout.FLUX_NAMESPACE, layout.FLUX_RELEASE),
    kubernetes.list<kinds.Deployment>(kinds.DEPLOYMENTS),
    Promise.all(
      kinds.FLUX_CRDS.map((name) => kubernetes.get<kinds.Crd>(kinds.CRDS, undefined, name)),
    ),
  ]);
  const missing = kinds.FLUX_CONTROLLERS.filter(
    (name) => !deployments.some(({ metadata }) => metadata.name === name),
  );
  const runsNone = missing.length === kinds.FLUX_CONTROLLERS.length;
  const install = isOurs || (runsNone && config.flux.install !== false);
  result.settings['flux.install'] = install;
  await settleNamespace(context, kubernetes, 'flux', layout.FLUX_NAMESPACE, true);
  if (!install && missing.length === 0) return { deployments, crds };

  const foreign = crds.find(
    (crd) => crd && crd.metadata.annotations?.['meta.helm.sh/release-name'] !== layout.FLUX_RELEASE,
  );
  if (!install) {
    result.refuse(
      'FLUX_INCOMPATIBLE',
      `${user} needs Flux's ${missing.join(' and ')}, which the cluster does not run.`,
      runsNone
        ? 'Remove flux.install: false to have Flux installed.'
        : 'Add it to your Flux installation.',
    );
  } else if (foreign && !isOurs) {
    result.refuse(
      'FLUX_INCOMPATIBLE',
      `The cluster runs no Flux, but has the CRD ${foreign.metadata.name} of an earlier one, which Helm will not take over.`,
      'Reinstall that Flux at 2.7, or remove what is left of it with `flux uninstall`.',
    );
  }
  if (install && !state.has(address) && isOlderThan(version, OLDEST_MINOR)) {
    result.refuse(
      'CLUSTER_TOO_OLD',
      `The cluster runs Kubernetes ${version}, too old for Flux 2.7, which needs 1.${OLDEST_MINOR}.`,
      'Upgrade the cluster.',
    );
  }
  return undefined;
}
