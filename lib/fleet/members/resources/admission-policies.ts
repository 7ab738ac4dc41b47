/** A member's admission policies outlive its release, so that the workloads that stay are confined. */
import { FLUX_NAMESPACE } from '../../../../constructs/layout.js';
import { memberRelease } from '../../../../constructs/member-layout.js';
import type { Kind, KubeObject } from '../../../services/kubernetes/client.js';
import { someOf } from '../../../base/words.js';
import type { LiveInstallation } from '../../../bootstrap/stack/live-installation.js';
import type {
  ClusterLocation,
  ManagedResource,
} from '../../../bootstrap/resources/managed-resource.js';
import type { ResourceKind } from '../../../bootstrap/resources/resource-kind.js';
import { revisionsOf } from '../../../bootstrap/resources/cluster/helm-records.js';
import { clusterObject } from '../../../bootstrap/resources/cluster/namespaces-and-crds.js';
import { POLICIES, POLICY_BINDINGS } from '../../../bootstrap/resources/cluster/release-objects.js';
import { readTargets } from './targets.js';
import { clusterOf } from '../../../bootstrap/resources/cluster/waiting.js';

const PATHS: Readonly<Record<string, Kind>> = {
  admission_policy_binding: POLICY_BINDINGS,
  admission_policy: POLICIES,
};

function policyKind(noun: string, path: Kind): ResourceKind<KubeObject> {
  return {
    ...clusterObject(path),
    noun,
    isOurs: ({ identity }, { metadata }) => identity.id === metadata.uid,
    async othersContent(resource, live, toDelete) {
      const kubernetes = await clusterOf(resource, live);
      const { value: release = '' } = resource.identity;
      const isGoing = toDelete.some((one) => one.kind === 'helm_release' && one.name === release);
      if (!isGoing && (await revisionsOf(kubernetes, FLUX_NAMESPACE, release)).length > 0)
        return `it is part of the Helm release ${release}`;
      const going = await live.partsOf(toDelete);
      const goes = (kind: string, name?: string): boolean =>
        going.some((one) => one.kind === kind && one.name === name);
      const confined = (await readTargets(kubernetes))
        .filter(({ name, namespace }) => namespace && !goes('Namespace', name))
        // A member that stays has policies of its own.
        .filter(({ member, root, isSynced }) => !member || !isSynced || goes('Kustomization', root))
        .map(({ name }) => name);
      return someOf('it applies to the namespace', confined);
    },
  };
}

export const admissionPolicy = policyKind('admission policy', POLICIES);
export const admissionPolicyBinding = policyKind('admission policy binding', POLICY_BINDINGS);

export function isAdmissionPolicy({ kind }: ManagedResource): boolean {
  return kind in PATHS;
}

/** The policies and bindings that Helm has made for a member's release, which may be gone by now. */
export async function policiesOf(
  live: LiveInstallation,
  member: string,
  cluster: ClusterLocation = live.cluster,
): Promise<ManagedResource[]> {
  const kubernetes = await live.kubernetes(cluster);
  const release = memberRelease(member);
  const lists = Object.entries(PATHS).map(async ([kind, path]) =>
    ((await kubernetes?.metadata(path)) ?? [])
      .filter(
        ({ annotations }) =>
          annotations?.['meta.helm.sh/release-name'] === release &&
          annotations['meta.helm.sh/release-namespace'] === FLUX_NAMESPACE,
      )
      .map(({ name, uid }) => ({
        kind,
        name,
        location: { cluster },
        identity: { id: uid, value: release },
      })),
  );
  return (await Promise.all(lists)).flat();
}
