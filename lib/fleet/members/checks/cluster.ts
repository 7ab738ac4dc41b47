import { FLUX_NAMESPACE, SCHEDULER_SECRET } from '../../../../constructs/layout.js';
import { memberRelease } from '../../../../constructs/member-layout.js';
import { MEMBER_ADDRESS } from '../../../../constructs/terraform/state-addresses.js';
import * as kinds from '../../../services/kubernetes/kinds.js';
import type { Kubernetes } from '../../../services/kubernetes/client.js';
import { commandLine } from '../../../base/command-line.js';
import { memberOf } from '../../../config/member-settings.js';
import { revisionsOf } from '../../../bootstrap/resources/cluster/helm-records.js';
import { describeTarget, readTargets } from '../resources/targets.js';
import { someOf } from '../../../base/words.js';
import { checkBroughtAks } from '../../../bootstrap/preflight/azure/aks.js';
import { enterCluster } from '../../../bootstrap/preflight/cluster/enter.js';
import { settleFlux } from '../../../bootstrap/preflight/cluster/flux.js';
import {
  checkClusterOwnership,
  findDeletedObjects,
} from '../../../bootstrap/preflight/cluster/releases.js';
import type { GitHubFacts } from '../../../bootstrap/preflight/github/index.js';
import { isOurs } from '../../../bootstrap/preflight/ownership.js';
import type { CheckContext } from '../../../bootstrap/preflight/result.js';
import { checkMemberFlux, checkMemberVersion } from './flux.js';
import { checkSampleIsReadable } from './github.js';
import type { ControlPlaneFacts } from './index.js';
import { checkTargetNames } from './names.js';

export async function checkMemberCluster(
  context: CheckContext,
  repositories: GitHubFacts['repositories'] | undefined,
  { awaitsNotifications, stateOf }: ControlPlaneFacts,
): Promise<void> {
  const { config, result } = context;
  checkClusterType(context);
  const access = config.cluster.kubeContext ? config.cluster : await checkBroughtAks(context);
  const reached = access && (await enterCluster(context, access));
  if (!reached) return;
  const { kubernetes, version } = reached;
  checkMemberVersion(context, version);
  result.crds = (await kubernetes.metadata(kinds.CRDS)).map(({ name }) => name);
  await checkClusterOwnership(context, kubernetes);
  const brought = await settleFlux(context, reached, 'A member');
  if (brought && !awaitsNotifications) checkMemberFlux(context, brought);
  await checkNamesAreFree(context, kubernetes);
  await findDeletedObjects(context, kubernetes, MEMBER_ADDRESS.release);
  await settleWorkloadsSecret(context, kubernetes);
  if (!repositories) return;
  await checkSampleIsReadable(context, repositories.controlPlane);
  await checkTargetNames(context, kubernetes, repositories.gitops, stateOf);
}

function checkClusterType({ config, state, result, allowDestroy }: CheckContext): void {
  const { name, clusterType } = memberOf(config);
  const synced = state.record(MEMBER_ADDRESS.source)?.cluster_type;
  if (typeof synced !== 'string' || synced === clusterType || allowDestroy) return;
  result.refuse(
    'DESTROY_REFUSED',
    `This member has the cluster type ${synced}. Changing it to ${clusterType} makes Flux stop its workloads. Their namespaces and data stay.`,
    `To keep them running, run \`${commandLine(`member remove ${name}`)}\` and add it again. To stop them, add --allow-destroy.`,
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

async function settleWorkloadsSecret(context: CheckContext, kubernetes: Kubernetes): Promise<void> {
  const { config, result, tokens, state } = context;
  const member = memberOf(config);
  const createSecret =
    isOurs(context, MEMBER_ADDRESS.workloadsSecret) ||
    !(await kubernetes.get(kinds.SECRETS, FLUX_NAMESPACE, SCHEDULER_SECRET));
  if (createSecret !== (member.createSecret ?? true))
    result.settings.members = [{ ...member, createSecret }];
  if (createSecret || tokens.member?.value === state.memberToken) return;
  // The seeded templates have workloads fetch with the member's own Secret.
  const users = (await readTargets(kubernetes))
    .filter((one) => one.member === member.name)
    .filter(({ source }) => source?.spec.secretRef?.name === SCHEDULER_SECRET)
    .map(describeTarget);
  const lead = `The Secret ${SCHEDULER_SECRET} is not this member's, and keeps its own token. That is used by the`;
  const message = someOf(lead, users);
  if (!message) return;
  result.warn(
    'TOKEN_NOT_STORED',
    `${message}.`,
    `Run \`${commandLine('upgrade')}\`, whose templates use the member's token. On the control plane's cluster, that Secret holds the scheduler's.`,
  );
}
