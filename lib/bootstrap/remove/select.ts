/** Opening an installation for a removal, and what a removal takes along. */
import { fullName, sameRepository } from '../../../constructs/github/repository-address.js';
import { ADDRESS, type StateAddress } from '../../../constructs/terraform/state-addresses.js';
import { repositoryOf } from '../../config/stack-props.js';
import { KalypsoError, refuse } from '../../base/errors.js';
import type { Installation } from '../stack/installation.js';
import { repositoriesOf } from '../../services/github/repositories.js';
import { gateBranches } from '../resources/github/gate-branches.js';
import { LiveInstallation } from '../stack/live-installation.js';
import { type ManagedResource, meaningOf } from '../resources/managed-resource.js';
import type { State } from '../../services/terraform/state.js';
import type { Kinds } from '../resources/kinds.js';
import { branch } from '../resources/github/git.js';
import { ofKind } from '../resources/resource-kind.js';
import type { LiveResources } from '../resources/live-resources.js';

/** `kinds` is for a removal that must also know the resources of other stacks. */
export async function openForRemoval(
  installation: Installation,
  state: State,
  kinds?: Kinds,
): Promise<LiveInstallation> {
  const { missingPrerequisites, services, journal } = installation;
  if (missingPrerequisites.length > 0) throw new KalypsoError(missingPrerequisites);
  const open = (): LiveInstallation =>
    new LiveInstallation(installation, state, journal.record, kinds);
  if (open().repository('controlPlane').owner === '' || open().repository('gitops').owner === '') {
    const { controlPlane, gitops } = await repositoriesOf(installation.config, services.github);
    const isUnnamed = repositoryOf(installation.config, 'controlPlane').owner === undefined;
    installation.amend({ 'github.user': (isUnnamed ? controlPlane : gitops).owner });
  }
  const live = open();
  const known = live.repository('controlPlane');
  const { owner = known.owner, name } = repositoryOf(installation.config, 'controlPlane');
  // Two installations that point at one state must not take each other down.
  if (!sameRepository({ owner, name }, known)) {
    refuse(
      'REPOSITORY_CHANGED',
      `This state is that of ${fullName(known)}, and the settings name the control plane ${owner}/${name}.`,
      "Check `state`. If it is this installation's, restore the name.",
    );
  }
  return live;
}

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

/** While a person read the plan, a repository or the state may have become another. */
export async function recheckAfterPrompt(live: LiveInstallation): Promise<void> {
  const { installation, state } = live;
  live.refresh();
  if ((await installation.stack.idleState()).revision === state.revision) return;
  refuse(
    'NOT_CONFIRMED',
    'Another run has changed the state since this plan.',
    'Run the same command again.',
  );
}
