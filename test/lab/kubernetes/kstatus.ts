import { predicate } from './cel.js';
import type { KubeObject } from './client.js';
import { conditionOf } from './status.js';

export type Status = 'Current' | 'InProgress' | 'Failed' | 'Terminating' | 'NotFound';

const isTrue = (object: KubeObject, type: string) => conditionOf(object, type)?.status === 'True';
const currentIf = (isDone: boolean): Status => (isDone ? 'Current' : 'InProgress');
const allEqual = (wanted: number, ...counts: (number | undefined)[]) =>
  counts.every((count = 0) => count === wanted);

const BY_KIND: Record<string, (object: KubeObject) => Status> = {
  Deployment(object) {
    const { replicas, updatedReplicas, readyReplicas, availableReplicas } = object.status;
    const progress = conditionOf(object, 'Progressing')?.reason;
    if (progress === 'ProgressDeadlineExceeded') return 'Failed';
    return currentIf(
      allEqual(object.spec.replicas, replicas, updatedReplicas, readyReplicas, availableReplicas) &&
        progress === 'NewReplicaSetAvailable' &&
        isTrue(object, 'Available'),
    );
  },
  StatefulSet: ({ spec, status }) =>
    currentIf(
      spec.updateStrategy.type === 'OnDelete' ||
        (allEqual(spec.replicas, status.replicas, status.readyReplicas) &&
          (status.updatedReplicas ?? 0) >=
            spec.replicas - (spec.updateStrategy.rollingUpdate?.partition ?? 0)),
    ),
  DaemonSet: ({ status }) =>
    currentIf(
      status.observedGeneration !== undefined &&
        allEqual(status.desiredNumberScheduled, status.updatedNumberScheduled, status.numberReady),
    ),
  // Flux replaces the rule of kstatus, for which a Job that has started is Current.
  Job: (object) => (isTrue(object, 'Failed') ? 'Failed' : currentIf(isTrue(object, 'Complete'))),
  Pod: (object) =>
    currentIf(['Succeeded', 'Failed'].includes(object.status.phase) || isTrue(object, 'Ready')),
  PersistentVolumeClaim: ({ status }) => currentIf(status.phase === 'Bound'),
  CustomResourceDefinition: (object) => currentIf(isTrue(object, 'Established')),
};

export interface HealthCheckExpr {
  apiVersion: string;
  kind: string;
  current: string;
  inProgress?: string;
  failed?: string;
}

const groupOf = ({ apiVersion }: { apiVersion: string }) => apiVersion.split('/').at(-2);

function statusBy({ inProgress, failed, current }: HealthCheckExpr, object: KubeObject): Status {
  const holds = (expression?: string) => expression && predicate(expression)(object);
  if (holds(inProgress)) return 'InProgress';
  return holds(failed) ? 'Failed' : currentIf(Boolean(holds(current)));
}

/**
 * An object's status by the first of `expressions` for its kind. Without one, the rules are those
 * of kstatus, the library with which Flux checks health. To it, an object with no Ready condition
 * is ready.
 */
export function statusOf(object?: KubeObject, expressions: HealthCheckExpr[] = []): Status {
  if (!object) return 'NotFound';
  const { kind, metadata, status } = object;
  const custom = expressions.find((one) => one.kind === kind && groupOf(one) === groupOf(object));
  if (metadata.deletionTimestamp && !custom) return 'Terminating';
  const { generation } = metadata;
  if (generation && (status?.observedGeneration ?? generation) !== generation) return 'InProgress';
  if (custom) return statusBy(custom, object);
  if (isTrue(object, 'Stalled')) return 'Failed';
  if (isTrue(object, 'Reconciling')) return 'InProgress';
  return (
    BY_KIND[kind]?.(object) ?? currentIf(!conditionOf(object, 'Ready') || isTrue(object, 'Ready'))
  );
}
