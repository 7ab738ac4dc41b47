/** What goes along with a resource: the resources that exist because of it, and its records in state. */
import { ADDRESS, type StateAddress } from '../../../constructs/terraform/state-addresses.js';
import type { State } from '../../services/terraform/state.js';
import { gateBranches } from '../resources/github/gate-branches.js';
import { branch } from '../resources/github/git.js';
import type { LiveResources } from '../resources/live-resources.js';
import { type ManagedResource, meaningOf } from '../resources/managed-resource.js';
import { ofKind } from '../resources/resource-kind.js';

/** Adds the gate's branches for each GitOps branch, and the dependents that each kind names. */
export async function withDependents(
  live: LiveResources,
  resources: readonly ManagedResource[],
): Promise<ManagedResource[]> {
  const environments = ofKind(resources, branch)
    .filter((one) => meaningOf(one).role === 'gitops')
    .flatMap(({ environment }) => environment ?? []);
  const all = [...resources, ...(await gateBranches(live, environments))];
  for (const resource of resources)
    all.push(...((await live.kinds.of(resource).dependents?.(resource, live)) ?? []));
  return all;
}

/**
 * The state without some resources and their ownership records. Any other record or setting leaves
 * too if no remaining resource needs it and `mayGo` agrees.
 */
export function stateWithout(
  live: LiveResources,
  shouldLeaveState: (resource: ManagedResource) => boolean,
  mayGo: (record: StateAddress) => boolean,
): State {
  const leaving = live.inState.filter(shouldLeaveState).flatMap(({ address }) => address ?? []);
  const rest = live.state.addresses.filter(({ address }) => !leaving.includes(address));
  const resources = rest.filter(({ type }) => live.kinds.named(type));
  const needs = (
    resource: StateAddress,
    { recordOf, environment, role, part }: StateAddress,
  ): boolean => {
    if (recordOf) return resource.address === recordOf;
    if (environment) return resource.environment === environment;
    if (role) return resource.role === role;
    return part === 'scheduler'
      ? resource.address === ADDRESS.scheduler
      : !resource.role && resource.address !== ADDRESS.group;
  };
  const unneeded = rest
    .filter(
      (record) =>
        !resources.includes(record) && !resources.some((resource) => needs(resource, record)),
    )
    .filter((record) => leaving.some((address) => address === record.recordOf) || mayGo(record));
  return live.state.without([...leaving, ...unneeded.map(({ address }) => address)]);
}
