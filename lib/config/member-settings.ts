/** A member's stack is checked and applied by the installation's code, so it gets settings of the same shape. */
import { isDeepStrictEqual } from 'node:util';
import type { MemberStackProps } from '../../constructs/member-stack.js';
import type { KalypsoStackProps } from '../../constructs/index.js';
import { amend, type Config, type LoadedConfig } from './load.js';
import type { Member } from './members.js';

/** The keys that describe the control plane's cluster, and say nothing of a member's. */
const OF_CONTROL_PLANE = /^(cluster\.|flux\.(install|createNamespace|notifications)$)/;

/** The settings with the member's cluster as `cluster`, its Flux as `flux`, and no other member. */
export function memberSettings(loaded: LoadedConfig, member: Member): LoadedConfig {
  const { kubeContext, aks, flux } = member;
  const shared = Object.entries(loaded.given).filter(([path]) => !OF_CONTROL_PLANE.test(path));
  const given = { ...Object.fromEntries(shared), members: [member] };
  return amend(
    { ...loaded, given },
    {
      'cluster.kubeContext': kubeContext,
      'cluster.name': aks?.name,
      'cluster.resourceGroup': aks?.resourceGroup,
      'cluster.subscriptionId': aks && (aks.subscriptionId ?? loaded.config.cluster.subscriptionId),
      'cluster.auth': aks?.auth,
      'flux.install': flux?.install,
      'flux.createNamespace': flux?.createNamespace,
    },
  );
}

/** The member that such settings describe, with whatever the checks have found out. */
export function memberOf({ members: [member], cluster, flux }: Config): Member {
  if (!member) throw new Error("These are not a member's settings.");
  const { install = true, createNamespace = install } = flux;
  const { subscriptionId, auth } = cluster;
  const found = {
    ...(!install && { install }),
    ...(createNamespace !== install && { createNamespace }),
  };
  const entry: Member = {
    ...member,
    aks: member.aks && { ...member.aks, subscriptionId, auth },
    flux: Object.keys(found).length > 0 ? found : member.flux && { install },
  };
  // This drops the keys that have no value.
  return JSON.parse(JSON.stringify(entry)) as Member;
}

/** The list as it is now, with the keys that this run has changed in one entry. */
export function withMember(
  listed: readonly Member[],
  before: Member | undefined,
  after: Member,
): Member[] {
  const isListed = listed.some(({ name }) => name === after.name);
  // Someone may have taken it out of the file during the run.
  if (!isListed) return before ? [...listed] : [...listed, after];
  const changes = Object.entries(after).filter(
    ([key, value]) => !isDeepStrictEqual(before?.[key as keyof Member], value),
  );
  return listed.map((one) =>
    one.name === after.name ? { ...one, ...Object.fromEntries(changes) } : one,
  );
}

/** `props` are those of the stack that the member's settings would otherwise describe. */
export function memberStackProps(config: Config, props: KalypsoStackProps): MemberStackProps {
  const { name, environments, clusterType, createSecret } = memberOf(config);
  const { cluster, gitops, flux, state, writeDelayMs, allowDestroy } = props;
  return {
    ...{ name, environments, clusterType, createSecret },
    ...{ cluster, gitops, flux, state, writeDelayMs, allowDestroy },
    healthTimeoutMinutes: config.promotion.healthTimeoutMinutes,
    timeoutMinutes: config.scheduler.timeoutMinutes,
  };
}
