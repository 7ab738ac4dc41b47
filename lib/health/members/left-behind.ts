/** The namespaces that stopped workloads have left on a member. Only a person deletes one. */
import { FLUX_NAMESPACE } from '../../../constructs/layout.js';
import { memberRelease } from '../../../constructs/member-layout.js';
import * as kinds from '../../clients/kinds.js';
import { azArguments } from '../../clients/reach-cluster.js';
import { shellWord } from '../../command-line.js';
import type { Member } from '../../config/members.js';
import type { Warning } from '../../io.js';
import { CLAIMS } from '../../resources/cluster/member.js';
import { targetsAmong } from '../../resources/cluster/targets.js';
import { counted } from '../../words.js';
import type { MemberView } from './cluster.js';

/** No context is guessed for an AKS cluster, because another cluster can have the same name. */
export function kubectlFor({ name, kubeContext, aks }: Member): string {
  if (!aks) return `kubectl --context ${shellWord(kubeContext ?? '')}`;
  const subscription = aks.subscriptionId ? ` --subscription ${aks.subscriptionId}` : '';
  const context = `--context ${memberRelease(name)}`;
  return `az aks get-credentials ${azArguments(aks)}${subscription} ${context} --overwrite-existing && kubectl ${context}`;
}

export async function leftBehind(
  { kubernetes, syncs, sources, namespaces }: MemberView,
  member: Member,
): Promise<Warning[]> {
  const left = targetsAmong(namespaces, syncs, sources)
    .filter((target) => target.member === member.name && target.namespace && !target.isSynced)
    // A sync that cannot finish pruning stays, and is being deleted.
    .filter(({ sync }) => !sync || sync.metadata.deletionTimestamp);
  return Promise.all(
    left.map(async ({ name }): Promise<Warning> => {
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
        remedy: `To delete it with all its data, run \`${kubectlFor(member)} --namespace ${FLUX_NAMESPACE} delete --ignore-not-found namespace/${name} serviceaccount/${name}\`.`,
      };
    }),
  );
}
