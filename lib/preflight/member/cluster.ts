import path from 'node:path';
import { isUrlOf, type RepositoryAddress } from '../../../constructs/github/repository-address.js';
import { FLUX_NAMESPACE, SCHEDULER_SECRET } from '../../../constructs/layout.js';
import { memberRelease, rootSync } from '../../../constructs/member-layout.js';
import { MEMBER_ADDRESS } from '../../../constructs/terraform/state-addresses.js';
import * as kinds from '../../clients/kinds.js';
import type { Kubernetes } from '../../clients/kubernetes.js';
import { commandLine } from '../../command-line.js';
import { memberOf } from '../../config/member-settings.js';
import { revisionsOf } from '../../resources/cluster/helm-records.js';
import { checkBroughtAks } from '../azure/aks.js';
import { enterCluster } from '../cluster/enter.js';
import { settleFlux } from '../cluster/flux.js';
import { checkClusterOwnership, findDeletedObjects } from '../cluster/releases.js';
import type { GitHubFacts } from '../github/index.js';
import { isOurs } from '../ownership.js';
import type { CheckContext } from '../result.js';
import { checkMemberFlux } from './flux.js';
import { checkSampleIsReadable } from './github.js';
import type { ControlPlaneFacts } from './index.js';

export async function checkMemberCluster(
  context: CheckContext,
  repositories: GitHubFacts['repositories'] | undefined,
  { awaitsNotifications }: ControlPlaneFacts,
): Promise<void> {
  const { config, result } = context;
  checkClusterType(context);
  const access = config.cluster.kubeContext ? config.cluster : await checkBroughtAks(context);
  const reached = access && (await enterCluster(context, access));
  if (!reached) return;
  const { kubernetes } = reached;
  result.crds = (await kubernetes.metadata(kinds.CRDS)).map(({ name }) => name);
  await checkClusterOwnership(context, kubernetes);
  const brought = await settleFlux(context, reached, 'A member');
  if (brought && !awaitsNotifications) checkMemberFlux(context, brought);
  await checkNamesAreFree(context, kubernetes);
  await findDeletedObjects(context, kubernetes, MEMBER_ADDRESS.release);
  const fetchesWithOwnToken = await settleWorkloadsSecret(context, kubernetes);
  if (!repositories) return;
  if (fetchesWithOwnToken) await checkSampleIsReadable(context, repositories.controlPlane);
  await checkOtherSyncs(context, kubernetes, repositories.gitops);
}

function checkClusterType({ config, state, result, allowDestroy }: CheckContext): void {
  const { name, clusterType } = memberOf(config);
  const synced = state.record(MEMBER_ADDRESS.source)?.cluster_type;
  if (typeof synced !== 'string' || synced === clusterType || allowDestroy) return;
  result.refuse(
    'DESTROY_REFUSED',
    `This member has the cluster type ${synced}. Changing it to ${clusterType} makes Flux delete its workloads' namespaces, with all that they hold.`,
    `To keep them, run \`${commandLine(`member remove ${name}`)}\` and add it again. To lose them, add --allow-destroy.`,
  );
}

async function checkNamesAreFree(context: CheckContext, kubernetes: Kubernetes): Promise<void> {
  const name = memberRelease(memberOf(context.config).name);
  const [revisions, secret] = await Promise.all([
    revisionsOf(kubernetes, FLUX_NAMESPACE, name),
    kubernetes.get(kinds.SECRETS, FLUX_NAMESPACE, name),
  ]);
  const taken = [
    ...(revisions.length > 0 && !isOurs(context, MEMBER_ADDRESS.release) ? ['Helm release'] : []),
    ...(secret && !isOurs(context, MEMBER_ADDRESS.secret) ? ['Secret'] : []),
  ];
  if (taken.length === 0) return;
  context.result.refuse(
    'MEMBER_TAKEN',
    `The cluster has the ${taken.join(' and ')} ${name} in ${FLUX_NAMESPACE}, and nothing proves that this state made it.`,
    `Pick another name, or run this where that member was added. If that state is lost, run \`helm uninstall ${name} --namespace ${FLUX_NAMESPACE} --ignore-not-found\` and delete the Secret. Its workloads go on running.`,
  );
}

async function settleWorkloadsSecret(
  context: CheckContext,
  kubernetes: Kubernetes,
): Promise<boolean> {
  const { config, result, tokens, state } = context;
  const member = memberOf(config);
  const createSecret =
    isOurs(context, MEMBER_ADDRESS.workloadsSecret) ||
    !(await kubernetes.get(kinds.SECRETS, FLUX_NAMESPACE, SCHEDULER_SECRET));
  if (createSecret !== (member.createSecret ?? true))
    result.settings.members = [{ ...member, createSecret }];
  if (createSecret || tokens.member?.value === state.memberToken) return createSecret;
  result.warn(
    'TOKEN_NOT_STORED',
    `The cluster has the Secret ${SCHEDULER_SECRET} already, and workloads fetch their manifests with the token in that.`,
    "Make sure that it can read them. On the control plane's cluster, it is the scheduler's token.",
  );
  return false;
}

/** Two syncs of one folder would take its objects from each other, and one could prune them. */
async function checkOtherSyncs(
  context: CheckContext,
  kubernetes: Kubernetes,
  gitops: RepositoryAddress,
): Promise<void> {
  const { name, environments, clusterType } = memberOf(context.config);
  const [sources, syncs] = await Promise.all([
    kubernetes.list<kinds.GitRepository>(kinds.GIT_REPOSITORIES),
    kubernetes.list<kinds.Kustomization>(kinds.KUSTOMIZATIONS),
  ]);
  for (const { metadata, spec } of syncs) {
    const { name: sourceName, namespace = metadata.namespace } = spec.sourceRef;
    const { url = '', ref } =
      sources.find(
        (one) => one.metadata.name === sourceName && one.metadata.namespace === namespace,
      )?.spec ?? {};
    const environment = environments.find((one) => one === ref?.branch);
    const isSameFolder = path.posix.join('/', spec.path ?? '', '/') === `/${clusterType}/`;
    if (!environment || !isSameFolder || !isUrlOf(url, gitops)) continue;
    if (metadata.name === rootSync(name, environment)) continue;
    const kubectl = `kubectl --namespace ${metadata.namespace ?? ''}`;
    context.result.refuse(
      'MEMBER_TAKEN',
      `The Kustomization ${metadata.name} already syncs ${clusterType} of ${environment} on this cluster.`,
      `If it is another member's, remove that member. Otherwise keep its workloads with \`${kubectl} patch kustomization ${metadata.name} --type merge --patch '{"spec":{"prune":false,"deletionPolicy":"Orphan"}}'\`, and then run \`${kubectl} delete kustomization ${metadata.name}\`.`,
    );
  }
}
