import { poll } from '../../../base/poll.js';
import type { Kubernetes } from '../../../services/kubernetes/client.js';
import type { ClusterResource } from '../managed-resource.js';
import type { ResourceContext } from '../resource-kind.js';

const POLL_MS = 300;
/** Flux reads `main` every ten seconds, and finalizes an object in less. */
const PATIENCE_MS = 40_000;

/** Polls until `holds` does, and returns whether that happened in time. */
export function until(live: ResourceContext, holds: () => Promise<boolean>): Promise<boolean> {
  const { signal } = live.installation.io;
  return poll(holds, { until: Boolean, intervalMs: POLL_MS, timeoutMs: PATIENCE_MS, signal });
}

/** The cluster of a resource that is being changed, which must therefore exist. */
export async function clusterOf(
  resource: ClusterResource,
  live: ResourceContext,
): Promise<Kubernetes> {
  const kubernetes = await live.kubernetes(resource.location.cluster);
  if (!kubernetes) throw new Error(`The cluster of ${resource.name} is gone.`);
  return kubernetes;
}
