import { setTimeout as sleep } from 'node:timers/promises';
import type { Kubernetes } from '../../../services/kubernetes/client.js';
import type { LiveInstallation } from '../../stack/live-installation.js';
import type { ManagedResource } from '../managed-resource.js';

const POLL_MS = 300;
/** Flux reads `main` every ten seconds, and finalizes an object in less. */
const PATIENCE_MS = 40_000;

/** Polls until `holds` does, and returns whether that happened in time. */
export async function until(
  live: LiveInstallation,
  holds: () => Promise<boolean>,
): Promise<boolean> {
  const deadline = Date.now() + PATIENCE_MS;
  while (!(await holds())) {
    if (Date.now() > deadline) return false;
    await sleep(POLL_MS, undefined, { signal: live.installation.io.signal });
  }
  return true;
}

/** The cluster of a resource that is being changed, which must therefore exist. */
export async function clusterOf(
  resource: ManagedResource,
  live: LiveInstallation,
): Promise<Kubernetes> {
  const kubernetes = await live.kubernetes(resource.location.cluster);
  if (!kubernetes) throw new Error(`The cluster of ${resource.name} is gone.`);
  return kubernetes;
}
