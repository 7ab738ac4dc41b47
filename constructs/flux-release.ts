import type { Release } from '@cdktf/provider-helm/lib/release/index.js';
import type { ChartOptions, ClusterInstaller } from './cluster-installer.js';
import { DEFAULTS } from './defaults.js';
import { FLUX_CHART, FLUX_NAMESPACE, FLUX_RELEASE } from './layout.js';

export interface FluxOptions extends ChartOptions {
  /**
   * Whether to add notification-controller, which a `MemberCluster` on this cluster needs.
   * @default false
   */
  readonly notifications?: boolean;
}

const VALUES = {
  // The chart's CRDs are templates: uninstalling would delete every Flux object in the cluster.
  crds: { annotations: { 'helm.sh/resource-policy': 'keep' } },
  helmController: { create: false },
  imageAutomationController: { create: false },
  imageReflectionController: { create: false },
  notificationController: { create: false },
};

/** Flux 2.7. An older controller refuses to start with a feature gate that it does not know. */
const CANCELS_HEALTH_CHECKS = /^v?2\.1[7-9]\./;

function memberValues(version: string): object {
  // A sync holds one of the four default workers while it waits for the syncs below it.
  const additionalArgs = ['--concurrent=20'];
  // Otherwise a fix waits until the health check of the broken version has timed out.
  if (CANCELS_HEALTH_CHECKS.test(version))
    additionalArgs.push('--feature-gates=CancelHealthCheckOnNewRevision=true');
  return {
    notificationController: { create: true },
    kustomizeController: { container: { additionalArgs } },
  };
}

export function installFlux(
  installer: ClusterInstaller,
  flux: FluxOptions,
  values: object = {},
): Release {
  const version = flux.chartVersion ?? DEFAULTS.flux.chartVersion;
  return installer.install('flux', flux, {
    name: FLUX_RELEASE,
    chart: FLUX_CHART,
    namespace: FLUX_NAMESPACE,
    version,
    repository: flux.chartRepository ?? DEFAULTS.flux.chartRepository,
    values: { ...VALUES, ...(flux.notifications && memberValues(version)), ...values },
  });
}
