import * as kinds from '../../clients/kinds.js';
import type { Kind, KubeObject, Kubernetes } from '../../clients/kubernetes.js';
import type { LiveInstallation } from '../live-installation.js';
import { until } from './waiting.js';

export type FluxObject = readonly [Kind, KubeObject['metadata']];

/** Deletes Flux objects in order. Where Flux does not finalize one, its finalizers are removed. */
export async function deleteFluxObjects(
  live: LiveInstallation,
  kubernetes: Kubernetes,
  objects: readonly FluxObject[],
): Promise<void> {
  const deployments = await kubernetes.list<kinds.Deployment>(kinds.DEPLOYMENTS);
  const fluxRuns = kinds.FLUX_CONTROLLERS.every((name) =>
    deployments.some((one) => one.metadata.name === name && one.status?.availableReplicas),
  );
  for (const [kind, metadata] of objects) {
    const { namespace, name, uid } = metadata;
    const isGone = async (): Promise<boolean> =>
      (await kubernetes.get(kind, namespace, name))?.metadata.uid !== uid;
    await kubernetes.delete(kind, metadata);
    if (await (fluxRuns ? until(live, isGone) : isGone())) continue;
    await kubernetes.patch(kind, namespace, name, { metadata: { uid, finalizers: null } });
  }
}
