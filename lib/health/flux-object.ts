/** Judges one Flux source or Kustomization by its conditions, on any cluster. */
import { FLUX_NAMESPACE } from '../../constructs/layout.js';
import type { GitRepository, Kustomization } from '../services/kubernetes/kinds.js';
import { changedAt, conditionOf, latest, ok, type Verdict } from './verdict.js';

export const KUBECTL = `kubectl --namespace ${FLUX_NAMESPACE}`;

export interface FluxObjectName {
  readonly kind: string;
  readonly name: string;
  /** @default - Flux's own */
  readonly namespace?: string;
  /** Whether the suggested commands must be run against a member's cluster. */
  readonly isOnMember?: boolean;
}

function kubectl(verb: string, which: FluxObjectName, flags = ''): string {
  const { kind, name, namespace = FLUX_NAMESPACE, isOnMember } = which;
  const command = `\`kubectl --namespace ${namespace} ${verb} ${kind.toLowerCase()} ${name}${flags}\``;
  return isOnMember ? `${command} on the member` : command;
}

export function suspended(which: FluxObjectName): Verdict {
  const resume = kubectl('patch', which, ` --type merge --patch '{"spec":{"suspend":false}}'`);
  const message = `${which.kind} ${which.name} is suspended.`;
  return { state: 'stopped', message, remedy: `Run ${resume}.` };
}

/** `remedy` is for a failure that Flux reports. */
export function judgeFluxObject(
  which: FluxObjectName,
  object: GitRepository | Kustomization,
  remedy: string,
): Verdict {
  if (object.spec.suspend) return suspended(which);
  const {
    status,
    lastTransitionTime,
    message = 'Flux has not looked at it yet.',
    observedGeneration = object.status?.observedGeneration,
  } = conditionOf(object) ?? {};
  const isCurrent = observedGeneration === object.metadata.generation;
  if (isCurrent && status === 'True') return ok('healthy');
  // A Kustomization reports this reason until its source has been fetched once.
  const hasFailed = isCurrent && status === 'False' && !/artifact not found/i.test(message);
  const see = `See ${kubectl('describe', which)}.`;
  return {
    state: hasFailed ? 'failed' : 'pending',
    message: `${which.kind} ${which.name}: ${status === 'True' ? 'Flux has not looked at its change yet.' : message}`,
    remedy: hasFailed ? `${remedy} ${see}` : see,
    since: isCurrent ? latest(lastTransitionTime) : changedAt(object),
  };
}
