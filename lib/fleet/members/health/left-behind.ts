/** What targets that are gone have left on a member. Only a person deletes it. */
import { FLUX_NAMESPACE } from '../../../../constructs/layout.js';
import { memberRelease, rootSync } from '../../../../constructs/member-layout.js';
import * as kinds from '../../../services/kubernetes/kinds.js';
import { azArguments } from '../../../services/kubernetes/reach-cluster.js';
import { shellWord } from '../../../base/command-line.js';
import type { Member } from '../../../config/members.js';
import type { Warning } from '../../../base/io.js';
import { CLAIMS } from '../resources/workloads.js';
import { kindOf, type Target, targetsAmong } from '../resources/targets.js';
import { counted } from '../../../base/words.js';
import type { MemberView } from './cluster.js';

/** No context is guessed for an AKS cluster, because another cluster can have the same name. */
export function kubectlFor({ name, kubeContext, aks }: Member): string {
  if (!aks) return `kubectl --context ${shellWord(kubeContext ?? '')}`;
  const subscription = aks.subscriptionId ? ` --subscription ${aks.subscriptionId}` : '';
  const context = `--context ${memberRelease(name)}`;
  return `az aks get-credentials ${azArguments(aks)}${subscription} ${context} --overwrite-existing && kubectl ${context}`;
}

export async function leftBehind(
  { kubernetes, syncs, sources, namespaces, releases }: MemberView,
  member: Member,
): Promise<Warning[]> {
  const kubectl = `${kubectlFor(member)} --namespace ${FLUX_NAMESPACE} delete`;
  // The member may have had another name when it applied them.
  const environmentOf = ({ name }: Target): string | undefined =>
    member.environments.find((one) => name.startsWith(`${one}-${member.clusterType}-`));
  const left = targetsAmong(namespaces, syncs, sources, releases).filter(
    (target) => !target.isSynced && (target.member === member.name || environmentOf(target)),
  );
  // A sync that cannot finish pruning stays, and is being deleted.
  const runs = ({ sync }: Target): boolean =>
    sync !== undefined && !sync.metadata.deletionTimestamp;
  // A root sync prunes only what it has applied itself, so not what went while the member was away.
  const isMissed = (target: Target): boolean =>
    syncs.some(
      ({ metadata, status }) =>
        metadata.name === rootSync(member.name, environmentOf(target) ?? '') &&
        status?.conditions?.some((one) => one.type === 'Ready' && one.status === 'True'),
    );

  const stillRunning = ({ name, sync, source }: Target): Warning => ({
    code: 'NAMESPACE_LEFT',
    message: `On ${member.name}, the workload ${name} still runs, although its target is gone.`,
    remedy: `To stop it and keep its data, run \`${kubectl} ${sync ? kindOf(sync).toLowerCase() : ''}/${name}${source ? ` gitrepository/${source.metadata.name}` : ''}\`.`,
  });
  const stopped = async ({ name }: Target): Promise<Warning> => {
    const [claims, pods] = await Promise.all([
      kubernetes.metadata(CLAIMS, name),
      kubernetes.metadata(kinds.PODS, name),
    ]);
    const held = [
      counted(claims.length, 'volume claim'),
      ...(pods.length > 0 ? [`${counted(pods.length, 'pod')} that Flux has not stopped`] : []),
    ];
    return {
      code: 'NAMESPACE_LEFT',
      message: `On ${member.name}, the namespace ${name} is left from a target that is gone, with ${held.join(' and ')}.`,
      remedy: `To delete it with all its data, run \`${kubectl} --ignore-not-found namespace/${name} serviceaccount/${name}\`.`,
    };
  };
  return [
    ...left.filter((one) => runs(one) && isMissed(one)).map(stillRunning),
    ...(await Promise.all(left.filter((one) => !runs(one) && one.namespace).map(stopped))),
  ];
}
