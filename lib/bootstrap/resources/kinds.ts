import { fullName } from '../../../constructs/github/repository-address.js';
import { aksCluster, resourceGroup } from './azure.js';
import {
  admissionPolicy,
  admissionPolicyBinding,
} from '../../fleet/members/resources/admission-policies.js';
import { crd, namespace } from './cluster/namespaces-and-crds.js';
import { helmRelease } from './cluster/helm-release.js';
import {
  runningSync,
  workloadClaim,
  workloadNamespace,
  workloads,
} from '../../fleet/members/resources/workloads.js';
import { environmentSyncs, schedulerPods } from './cluster/scheduler.js';
import { clusterSecret } from './cluster/secret.js';
import { gateBranch } from './github/gate-branches.js';
import { branch, file } from './github/git.js';
import { repository } from './github/repository.js';
import { githubEnvironment, label, secret, variable } from './github/settings.js';
import { type ManagedResource, meaningOf } from './managed-resource.js';
import type { ResourceKind } from './resource-kind.js';

/**
 * Every kind, in the order of deletion. The scheduler stops first, so that it does not act on what
 * disappears around it. Flux objects go while Flux still runs, and containers after their content.
 */
export const KINDS: Readonly<Record<string, ResourceKind>> = {
  scheduler_pods: schedulerPods,
  github_repository_file: file,
  environment_syncs: environmentSyncs,
  running_sync: runningSync,
  workloads,
  workload_claim: workloadClaim,
  workload_namespace: workloadNamespace,
  helm_release: helmRelease,
  admission_policy_binding: admissionPolicyBinding,
  admission_policy: admissionPolicy,
  kubernetes_secret_v1: clusterSecret,
  kubernetes_namespace_v1: namespace,
  crd,
  github_actions_variable: variable,
  github_actions_environment_variable: variable,
  github_actions_secret: secret,
  github_issue_label: label,
  github_repository_environment: githubEnvironment,
  gate_branch: gateBranch,
  github_branch: branch,
  github_repository: repository,
  azurerm_kubernetes_cluster: aksCluster,
  azurerm_resource_group: resourceGroup,
};

export function kindOf({ kind }: ManagedResource): ResourceKind {
  const found = KINDS[kind];
  if (!found) throw new Error(`A later release has recorded a resource of the kind ${kind}.`);
  return found;
}

export function inDeletionOrder(resources: readonly ManagedResource[]): ManagedResource[] {
  const rank = ({ kind }: ManagedResource): number => Object.keys(KINDS).indexOf(kind);
  const order = (resource: ManagedResource): number => meaningOf(resource).order ?? 1000;
  return resources.toSorted((one, other) => rank(one) - rank(other) || order(other) - order(one));
}

/** Whether deleting `container` deletes `other` too. */
export function holds(container: ManagedResource, other: ManagedResource): boolean {
  return container !== other && kindOf(container).holds?.(container, other) === true;
}

export function describe(resource: ManagedResource): string {
  const { repository: home, branch: on, githubEnvironment: of } = resource.location;
  const { noun } = kindOf(resource);
  if (home && resource.kind === 'github_repository') return `${noun} ${fullName(home)}`;
  if (resource.kind === 'workload_claim')
    return `${noun} ${resource.name} in ${resource.location.namespace ?? ''}`;
  return [noun, resource.name, on && `on ${on}`, of && `of ${of}`, home && `in ${fullName(home)}`]
    .filter(Boolean)
    .join(' ');
}
