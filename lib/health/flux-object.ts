/** Judges one Flux source, Kustomization or HelmRelease by its conditions, on any cluster. */
import { FLUX_NAMESPACE } from '../../constructs/layout.js';
import type { GitRepository, HelmRelease, Kustomization } from '../services/kubernetes/kinds.js';
import { changedAt, conditionOf, latest, ok, type Verdict } from './verdict.js';

export const KUBECTL = `kubectl --namespace ${FLUX_NAMESPACE}`;
/** What a Kustomization and a HelmRelease report until their source has been fetched. */
const AWAITS_SOURCE =
  /artifact not found|no artifact available|is not ready: (latest generation|does not have an artifact|building|packaged)/i;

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
  object: GitRepository | Kustomization | HelmRelease,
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
  const hasFailed = isCurrent && status === 'False' && !AWAITS_SOURCE.test(message);
  const see = `See ${kubectl('describe', which)}.`;
  return {
    state: hasFailed ? 'failed' : 'pending',
    message: `${which.kind} ${which.name}: ${status === 'True' ? 'Flux has not looked at its change yet.' : message}`,
    remedy: hasFailed ? `${remedy} ${see}` : see,
    since: isCurrent ? latest(lastTransitionTime) : changedAt(object),
  };
}
