/** The namespaces that stopped workloads have left on a member. Only a person deletes one. */
import { FLUX_NAMESPACE } from '../../../constructs/layout.js';
import { rootSync } from '../../../constructs/member-layout.js';
import * as kinds from '../../clients/kinds.js';
import type { KubeObject } from '../../clients/kubernetes.js';
import type { Warning } from '../../io.js';
import { appliedWith } from '../../resources/cluster/contents.js';
import { inventoryOf } from '../../resources/cluster/flux.js';
import { counted } from '../../words.js';
import type { MemberView } from './cluster.js';

/** `kubectl` is that command, with the flags that reach this member. */
export async function leftBehind(
  { kubernetes, syncs, namespaces }: MemberView,
  member: string,
  kubectl: string,
): Promise<Warning[]> {
  const inUse = syncs.flatMap((sync) => [
    ...(sync.metadata.deletionTimestamp ? [] : [sync.spec.targetNamespace]),
    ...inventoryOf(sync).flatMap(({ kind, name }) => (kind === 'Namespace' ? name : [])),
  ]);
  // An environment's name has no hyphen, so the sync of a member `east-1` is not that of `east`.
  const isOurs = (namespace: KubeObject['metadata']): boolean => {
    const root = appliedWith(namespace) ?? '';
    return root === rootSync(member, root.slice(root.lastIndexOf('-') + 1));
  };
  const left = namespaces.filter(
    (one) => isOurs(one) && !one.deletionTimestamp && !inUse.includes(one.name),
  );
  return Promise.all(
    left.map(async ({ name }): Promise<Warning> => {
      const [claims, pods] = await Promise.all([
        kubernetes.metadata(['v1', 'persistentvolumeclaims'], name),
        kubernetes.metadata(kinds.PODS, name),
      ]);
      const held = [
        counted(claims.length, 'volume claim'),
        ...(pods.length > 0 ? [`${counted(pods.length, 'pod')} that Flux has not stopped`] : []),
      ];
      return {
        code: 'NAMESPACE_LEFT',
        message: `On ${member}, the namespace ${name} is left from a target that is gone, with ${held.join(' and ')}.`,
        remedy: `To delete it with all its data, run \`${kubectl} --namespace ${FLUX_NAMESPACE} delete --ignore-not-found namespace/${name} serviceaccount/${name}\`.`,
      };
    }),
  );
}
