import { EXIT, KalypsoError } from '../../base/errors.js';
import type { LiveResources } from '../resources/live-resources.js';
import type { ManagedResource } from '../resources/managed-resource.js';
import type { Removal } from './remove.js';

/**
 * Refuses a removal whose cluster or repository is out of reach. With --allow-destroy it goes on
 * without the cluster, and this returns the resources there, which must then leave the state.
 */
export function abandonUnreachable(live: LiveResources, removal: Removal): ManagedResource[] {
  const going = removal.changes.flatMap(({ resource }) => resource ?? []);
  return [...removal.outcomes].flatMap(([resource, { error }]) => {
    if (!(error instanceof KalypsoError) || error.exitCode !== EXIT.checkFailed) return [];
    if (going.some((container) => live.kinds.holds(container, resource))) return [];
    if (!resource.location.cluster) throw error;
    requireMayAbandon(live, error);
    removal.outcomes.set(resource, { is: 'kept', reason: 'its cluster is out of reach' });
    return resource;
  });
}

/** Throws `error`, which says why a cluster is out of reach, unless --allow-destroy is given. */
export function requireMayAbandon(live: LiveResources, error: unknown): void {
  if (!(error instanceof KalypsoError) || error.exitCode !== EXIT.checkFailed) throw error;
  if (live.installation.invocation.options.allowDestroy) return;
  const otherwise =
    'If the cluster is gone for good, add --allow-destroy to let go of what was on it.';
  throw new KalypsoError(
    error.problems.map((one) => ({ ...one, remedy: `${one.remedy} ${otherwise}` })),
  );
}
