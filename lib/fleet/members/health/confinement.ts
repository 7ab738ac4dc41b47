/** Where a member lets tenants out of their namespaces: through a Flux or templates that are older, or not ours. */
import { CONTROL_PLANE_SOURCE, SCHEDULER_SECRET } from '../../../../constructs/layout.js';
import * as names from '../../../../constructs/member-layout.js';
import type { AksCluster } from '../../../services/azure/client.js';
import * as kinds from '../../../services/kubernetes/kinds.js';
import type { KubeObject } from '../../../services/kubernetes/client.js';
import { azArguments } from '../../../services/kubernetes/reach-cluster.js';
import { commandLine, shellWord } from '../../../base/command-line.js';
import type { Member } from '../../../config/members.js';
import type { Warning } from '../../../base/io.js';
import { appliedWith } from '../../../bootstrap/resources/cluster/contents.js';
import { inventoryOf } from '../../../bootstrap/resources/cluster/flux.js';
import { CLUSTER_ROLE_BINDINGS } from '../../../bootstrap/resources/cluster/release-objects.js';
import { someOf } from '../../../base/words.js';
import type { MemberView } from './cluster.js';

const EVENT_PORT = 9090;
const FOR_FLUX = `If this tool installed that Flux, run \`${commandLine('up')}\`. Otherwise`;
const FOR_TEMPLATES = `Run \`${commandLine('upgrade')}\`, and merge and promote its templates. If it leaves yours alone,`;

interface Peer {
  readonly namespaceSelector?: object;
  readonly ipBlock?: object;
}

export type NetworkPolicy = KubeObject<{
  podSelector: { matchLabels?: Record<string, string> };
  policyTypes?: string[];
  ingress?: { from?: Peer[]; ports?: { port?: number | string; endPort?: number }[] }[];
}>;

/** Policies only add up, so one open rule is enough. So is having none. */
export function opensEventPort(policies: readonly NetworkPolicy[]): boolean {
  const applying = policies.filter(
    ({ spec: { podSelector, policyTypes = ['Ingress'] } }) =>
      policyTypes.includes('Ingress') &&
      [undefined, kinds.NOTIFICATION_CONTROLLER].includes(podSelector.matchLabels?.app),
  );
  const isEveryone = ({ namespaceSelector, ipBlock }: Peer): boolean =>
    ipBlock !== undefined || JSON.stringify(namespaceSelector) === '{}';
  const isEventPort = ({
    port = 'http',
    endPort,
  }: {
    port?: number | string;
    endPort?: number;
  }): boolean =>
    typeof port === 'string'
      ? port === 'http'
      : port <= EVENT_PORT && EVENT_PORT <= (endPort ?? port);
  return (
    applying.length === 0 ||
    applying
      .flatMap(({ spec }) => spec.ingress ?? [])
      .some(
        ({ from = [], ports = [] }) =>
          (from.length === 0 || from.some(isEveryone)) &&
          (ports.length === 0 || ports.some(isEventPort)),
      )
  );
}

function fetchesRemoteBases({ spec }: kinds.Deployment): boolean {
  return !spec.template.spec.containers
    .flatMap(({ args = [] }) => args)
    .some((arg) => /^--no-remote-bases(=true)?$/.test(arg));
}

/** An AKS cluster accepts a NetworkPolicy whether or not anything enforces it. */
export function unenforcedPolicies(
  { name: member, aks: place }: Member,
  aks?: AksCluster,
): Warning[] {
  if (!place || !aks || (aks.properties.networkProfile?.networkPolicy ?? 'none') !== 'none')
    return [];
  return [
    {
      code: 'TENANTS_UNCONFINED',
      message: `On ${member}, nothing enforces network policies, so any pod can forge a health report.`,
      remedy: `Turn on a policy engine with \`az aks update ${azArguments(place)} --network-policy calico\`. That replaces its nodes, so this tool does not do it.`,
    },
  ];
}

export async function confinementGaps(
  { kubernetes, deployments, syncs, sources, namespaces }: MemberView,
  member: string,
  environments: readonly string[],
): Promise<Warning[]> {
  const [kustomize, notification] = ['kustomize-controller', kinds.NOTIFICATION_CONTROLLER].map(
    (name) => deployments.find(({ metadata }) => metadata.name === name),
  );
  const policies =
    notification &&
    (await kubernetes.list<NetworkPolicy>(
      ['networking.k8s.io/v1', 'networkpolicies'],
      notification.metadata.namespace,
    ));
  const applied = syncs
    .filter(({ metadata }) =>
      environments.some((one) => names.rootSync(member, one) === metadata.name),
    )
    .flatMap(inventoryOf);
  const isApplied = (kind: string, name: string): boolean =>
    applied.some((one) => one.kind === kind && one.name === name);
  const open = namespaces
    .filter(({ name }) => isApplied('Namespace', name))
    .filter(
      ({ labels = {} }) => !labels[names.POD_SECURITY_LABEL] && !labels[names.PLATFORM_LABEL],
    );
  const isControlPlane = sources.some(({ metadata }) => metadata.name === CONTROL_PLANE_SOURCE);
  const borrowing = sources
    .filter(({ spec }) => isControlPlane && spec.secretRef?.name === SCHEDULER_SECRET)
    .filter(({ metadata }) => isApplied('GitRepository', metadata.name));

  const tenants = namespaces
    .filter(
      ({ name, labels = {} }) => isApplied('Namespace', name) && labels[names.POD_SECURITY_LABEL],
    )
    .map(({ name }) => name);
  // A sync that has lost its rights can no longer prune what it granted with them.
  const grants = (tenants.length > 0 ? await kubernetes.metadata(CLUSTER_ROLE_BINDINGS) : [])
    .filter((binding) => tenants.includes(appliedWith(binding) ?? ''))
    .map(({ name }) => name);

  const gaps: [message: string | false | undefined, remedy: string][] = [
    [
      kustomize && fetchesRemoteBases(kustomize) && 'Flux fetches remote bases',
      `${FOR_FLUX} run kustomize-controller with --no-remote-bases=true.`,
    ],
    [
      policies && opensEventPort(policies) && 'any pod can forge a health report',
      `${FOR_FLUX} let no other namespace reach port ${EVENT_PORT} of ${kinds.NOTIFICATION_CONTROLLER}: limit its NetworkPolicy allow-webhooks to port 9292.`,
    ],
    [
      someOf(
        'Pod Security is not enforced in',
        open.map(({ name }) => name),
      ),
      `${FOR_TEMPLATES} give tenants' namespaces the label ${names.POD_SECURITY_LABEL}: baseline.`,
    ],
    [
      someOf(
        "the scheduler's token fetches",
        borrowing.map(({ metadata }) => metadata.name),
      ),
      `${FOR_TEMPLATES} give each GitRepository on github.com the label kalypso-bootstrap/token: member.`,
    ],
    [
      someOf('a former platform service still has the ClusterRoleBinding', grants),
      `On that cluster, run \`kubectl delete clusterrolebinding ${grants.map(shellWord).join(' ')}\`.`,
    ],
  ];
  return gaps.flatMap(([message, remedy]) =>
    message ? { code: 'TENANTS_UNCONFINED', message: `On ${member}, ${message}.`, remedy } : [],
  );
}
