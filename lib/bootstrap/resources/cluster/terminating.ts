import type { KubeObject } from '../../../services/kubernetes/client.js';
import type { Problem } from '../../../base/errors.js';

/** A namespace that is being deleted, with the reasons that its controller gives for the wait. */
export function stillTerminating({ metadata: { name }, status }: KubeObject): Problem {
  const holding = (status?.conditions ?? []).filter((condition) => condition.status === 'True');
  const has = (type: string): boolean => holding.some((condition) => condition.type === type);
  const wait = `until \`kubectl get namespace ${name}\` no longer shows it.`;
  const first = has('NamespaceDeletionDiscoveryFailure')
    ? 'Repair or delete that API, which `kubectl get apiservices` lists, and wait'
    : has('NamespaceFinalizersRemaining')
      ? 'Start the controller of those finalizers, or take them off the objects, and wait'
      : 'Wait';
  const reasons = holding.map(({ message }) => ` ${message ?? ''}.`).join('');
  return {
    code: 'NAMESPACE_TAKEN',
    message: `The namespace ${name} is being deleted.${reasons}`,
    remedy: `${first} ${wait}`,
  };
}
