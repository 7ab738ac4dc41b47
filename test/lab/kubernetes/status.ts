import { isDeepStrictEqual } from 'node:util';
import { KUSTOMIZATIONS, pathIn, type KubeObject, type KubernetesApi } from './client.js';

const FLUX_FINALIZER = 'finalizers.fluxcd.io';

export const now = () => new Date().toISOString().replace(/\.\d+/, '');

/** A failure that belongs in an object's Ready condition. */
export class NotReady extends Error {
  constructor(
    readonly reason: string,
    message: string,
  ) {
    super(message);
  }
}

export interface Condition {
  type: string;
  status: 'True' | 'False' | 'Unknown';
  reason: string;
  message: string;
}

export interface Outcome {
  /** Left out while it is unknown. */
  ready?: boolean;
  reason: string;
  message: string;
  /** Conditions other than Ready. */
  conditions?: Condition[];
  /** Other fields of the status. */
  fields?: Record<string, unknown>;
}

export const conditionOf = ({ status }: KubeObject, type: string): Condition | undefined =>
  status?.conditions?.find((condition: Condition) => condition.type === type);

export function failure(error: unknown, reason: string): Outcome {
  const { message } = error as Error;
  return { ready: false, reason: error instanceof NotReady ? error.reason : reason, message };
}

/** Returns the new status. It is written only when it differs, so that an idle cluster stays idle. */
export async function report(
  api: KubernetesApi,
  collection: string,
  object: KubeObject,
  { ready, reason, message, conditions: others = [], fields = {} }: Outcome,
): Promise<object> {
  const { metadata, status = {} } = object;
  const state = ready === undefined ? 'Unknown' : ready ? 'True' : 'False';
  const conditions = [{ type: 'Ready', status: state, reason, message }, ...others].map((next) => {
    const previous: any = conditionOf(object, next.type);
    return {
      ...next,
      lastTransitionTime: previous?.status === next.status ? previous.lastTransitionTime : now(),
      // The scheduler, unlike Flux, does not say which generation it saw.
      ...(collection.includes('fluxcd') && { observedGeneration: metadata.generation }),
    };
  });
  // Flux lists Reconciling before Ready.
  conditions.sort((a, b) => Number(b.type === 'Reconciling') - Number(a.type === 'Reconciling'));
  const changes = { ...fields, conditions };
  const isSame = Object.entries(changes).every(([key, value]) => same(status[key], value));
  if (!isSame) await api.patch(`${pathIn(collection, metadata)}/status`, { status: changes });
  return { ...status, ...changes };
}

/** Compared as JSON, since objects from two realms (Jest has its own) are never strictly equal. */
const same = (left: unknown = null, right: unknown = null) =>
  isDeepStrictEqual(JSON.parse(JSON.stringify(left)), JSON.parse(JSON.stringify(right)));

/**
 * Keeps Flux's finalizer on a live object, and lifts it from a deleted one after `finalize`. As in
 * Flux, a suspended object is marked as seen: a source always, and a sync if it was Ready.
 */
export async function shouldReconcile(
  api: KubernetesApi,
  collection: string,
  object: KubeObject,
  finalize?: () => Promise<void>,
): Promise<boolean> {
  const { metadata, spec, status } = object;
  const { finalizers = [], deletionTimestamp, resourceVersion, generation } = metadata;
  const setFinalizers = (finalizers: string[]) =>
    api.patch(pathIn(collection, metadata), { metadata: { finalizers, resourceVersion } });
  const isHeld = finalizers.includes(FLUX_FINALIZER);
  if (deletionTimestamp && isHeld) {
    await finalize?.();
    await setFinalizers(finalizers.filter((name: string) => name !== FLUX_FINALIZER));
  }
  if (!deletionTimestamp && !isHeld) await setFinalizers([...finalizers, FLUX_FINALIZER]);
  const isSeen = collection !== KUSTOMIZATIONS || conditionOf(object, 'Ready')?.status === 'True';
  if (spec.suspend && isSeen && status?.observedGeneration !== generation) {
    const seen = { status: { observedGeneration: generation } };
    await api.patch(`${pathIn(collection, metadata)}/status`, seen);
  }
  return !deletionTimestamp && !spec.suspend;
}

/** Echoes the annotation with which `flux reconcile` asks for a run. */
export function handledRequest({ metadata }: KubeObject) {
  const requestedAt = metadata.annotations?.['reconcile.fluxcd.io/requestedAt'];
  return requestedAt ? { lastHandledReconcileAt: requestedAt as string } : {};
}
