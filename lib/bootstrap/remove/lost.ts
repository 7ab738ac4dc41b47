import { EXIT, KalypsoError } from '../../base/errors.js';
import { holds } from '../resources/kinds.js';
import type { LiveInstallation } from '../stack/live-installation.js';
import type { ManagedResource } from '../resources/managed-resource.js';
import type { Removal } from './remove.js';

/** Refuses to start without a cluster or repository, unless --allow-destroy lets go of the cluster's contents. */
export function letGoOfLost(live: LiveInstallation, removal: Removal): ManagedResource[] {
  const going = removal.changes.flatMap(({ resource }) => resource ?? []);
  return [...removal.outcomes].flatMap(([resource, { error }]) => {
    if (!(error instanceof KalypsoError) || error.exitCode !== EXIT.checkFailed) return [];
    if (going.some((container) => holds(container, resource))) return [];
    if (!resource.location.cluster) throw error;
    requireMayLetGo(live, error);
    removal.outcomes.set(resource, { is: 'kept', reason: 'its cluster is out of reach' });
    return resource;
  });
}

/** Throws `error`, which says why a cluster is out of reach, unless --allow-destroy is given. */
export function requireMayLetGo(live: LiveInstallation, error: unknown): void {
  if (!(error instanceof KalypsoError) || error.exitCode !== EXIT.checkFailed) throw error;
  if (live.installation.invocation.options.allowDestroy) return;
  const otherwise =
    'If the cluster is gone for good, add --allow-destroy to let go of what was on it.';
  throw new KalypsoError(
    error.problems.map((one) => ({ ...one, remedy: `${one.remedy} ${otherwise}` })),
  );
}
