import { HELM_CONTROLLER, NOTIFICATION_CONTROLLER } from '../../../services/kubernetes/kinds.js';
import { commandLine } from '../../../base/command-line.js';
import { flagOf, requireWatching } from '../../../bootstrap/preflight/cluster/flux-reach.js';
import {
  type BroughtFlux,
  isOlderThan,
  syncFieldsOf,
} from '../../../bootstrap/preflight/cluster/flux.js';
import { problem, type SyncCheck, warning } from '../../../bootstrap/preflight/check.js';

/** The first minor version with ValidatingAdmissionPolicy. */
const OLDEST_MINOR = 30;

export function* checkMemberVersion(version: string): SyncCheck {
  if (!isOlderThan(version, OLDEST_MINOR)) return;
  yield problem(
    'CLUSTER_TOO_OLD',
    `The cluster runs Kubernetes ${version}. A member needs 1.${OLDEST_MINOR}, for the admission policies that confine tenants and keep their data.`,
    'Upgrade the cluster.',
  );
}

/** Someone else's Flux must be able to report, and to delete a root sync without its workloads. */
export function* checkMemberFlux(flux: BroughtFlux): SyncCheck {
  const { deployments } = flux;
  yield* requireWatching(deployments, 'source-controller');
  const kustomize = yield* requireWatching(deployments, 'kustomize-controller');
  const spec = syncFieldsOf(flux);
  if (!spec || (spec.properties && !('deletionPolicy' in spec.properties))) {
    yield problem(
      'FLUX_INCOMPATIBLE',
      "The cluster's Flux is older than 2.5, so deleting a root sync would delete its workloads.",
      'Upgrade that Flux.',
    );
  }
  if (!deployments.some(({ metadata }) => metadata.name === NOTIFICATION_CONTROLLER)) {
    yield problem(
      'FLUX_INCOMPATIBLE',
      `The cluster's Flux has no ${NOTIFICATION_CONTROLLER}, which reports a member's health.`,
      `Add it to your Flux installation. If this is the control plane's Flux, set flux.notifications: true and run \`${commandLine('up')}\`.`,
    );
  } else if (kustomize.some((one) => !flagOf(one, 'events-addr'))) {
    yield problem(
      'FLUX_INCOMPATIBLE',
      `The cluster's kustomize-controller sends ${NOTIFICATION_CONTROLLER} no events.`,
      'Run it with --events-addr.',
    );
  }
  if (!deployments.some(({ metadata }) => metadata.name === HELM_CONTROLLER)) {
    yield warning(
      'HELM_CONTROLLER_MISSING',
      `The cluster's Flux has no ${HELM_CONTROLLER}. Once a workload there is a Helm chart, this member applies nothing new of that environment.`,
      `Add it to your Flux installation. If this is the control plane's Flux, \`${commandLine('up')}\` adds it.`,
    );
  }
}
