/** Where an installation's resources are. State wins, because the file may have been edited. */
import { fullName, parseRepositoryAddress } from '../../../constructs/github/repository-address.js';
import {
  ADDRESS,
  repositoryRecord,
  type Role,
} from '../../../constructs/terraform/state-addresses.js';
import { clusterAt } from '../../services/azure/paths.js';
import { NAMESPACES } from '../../services/kubernetes/kinds.js';
import type { Kubernetes } from '../../services/kubernetes/client.js';
import type { SuggestedCommands } from '../../base/command-line.js';
import type { Config } from '../../config/load.js';
import { repositoryOf, type StackCluster } from '../../config/stack-props.js';
import { withSubscription } from '../../services/credentials/azure-login.js';
import { KalypsoError, type Problem, refuse } from '../../base/errors.js';
import type { State } from '../../services/terraform/state.js';
import type { ClusterLocation, RepositoryLocation } from './managed-resource.js';
import { markInHomepage } from '../../../constructs/marks.js';

export function repositoryLocation(state: State, config: Config, role: Role): RepositoryLocation {
  const created = state.attributes(ADDRESS[role]);
  const recorded = state.record(repositoryRecord(role, 'address'))?.repository;
  const known = created.full_name ?? recorded;
  const { owner = '', name } = repositoryOf(config, role);
  // The record is in lower case, so the file's spelling is the better one where they agree.
  const isAsNamed = typeof known !== 'string' || known === `${owner}/${name}`.toLowerCase();
  // A plain `terraform apply` refreshes `repo_id` from whatever has the name, but not the record.
  const id = state.record(repositoryRecord(role, 'id'))?.id ?? created.repo_id;
  return {
    ...(isAsNamed ? { owner, name } : parseRepositoryAddress(known)),
    id: typeof id === 'number' ? id : undefined,
    // A create that failed halfway is in state without an id.
    mark: state.has(ADDRESS[role]) && !id ? markInHomepage(created.homepage_url) : undefined,
  };
}

export function clusterLocation(
  state: State,
  settings: StackCluster,
  env: NodeJS.ProcessEnv,
): ClusterLocation {
  const { id } = state.attributes(ADDRESS.cluster);
  if (typeof id === 'string') return clusterAt(id);
  const recorded = (state.record(ADDRESS.clusterIdentity) ?? {}) as { name?: string; uid?: string };
  const { kubeContext, subscriptionId } = withSubscription(settings, env);
  const [resourceGroup = settings.resourceGroup, name = settings.name] =
    recorded.name?.split('/') ?? [];
  const context = recorded.name === undefined ? kubeContext : undefined;
  return { name, resourceGroup, subscriptionId, kubeContext: context, uid: recorded.uid };
}

export async function clusterUid(kubernetes: Kubernetes): Promise<string | undefined> {
  return (await kubernetes.get(NAMESPACES, undefined, 'kube-system'))?.metadata.uid;
}

/** On another cluster everything of ours would look absent, and be forgotten as if it were gone. */
export async function requireSameCluster(
  cluster: ClusterLocation,
  kubernetes: Kubernetes | undefined,
  commands: SuggestedCommands,
): Promise<void> {
  if (cluster.uid === undefined) return;
  if (!kubernetes) {
    const message = `There is no AKS cluster ${cluster.name} in ${cluster.resourceGroup}.`;
    refuse('CLUSTER_NOT_FOUND', message, 'Restore the cluster settings.');
  }
  if (cluster.uid !== (await clusterUid(kubernetes)))
    throw new KalypsoError(clusterChanged(cluster, commands));
}

export function repositoryChanged(
  repository: RepositoryLocation,
  commands: SuggestedCommands,
): Problem {
  return {
    code: 'REPOSITORY_CHANGED',
    message: `${fullName(repository)} is not the repository that this installation was made with. Only its name is the same.`,
    remedy: `Give the earlier one its name back. To let go of that one and bring this one, run \`${commands.onStack('up', '--allow-destroy')}\`.`,
  };
}

export function clusterChanged(
  { kubeContext, name }: ClusterLocation,
  commands: SuggestedCommands,
): Problem {
  return {
    code: 'CLUSTER_CHANGED',
    message: `${kubeContext ?? name} is not the cluster that this installation was made on.`,
    remedy: `Restore the cluster settings. To move on and let go of the earlier one, run \`${commands.onStack('up', '--allow-destroy')}\`.`,
  };
}
