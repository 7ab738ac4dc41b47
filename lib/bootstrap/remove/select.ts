/** Opening an installation for a removal, and what a removal takes along. */
import { fullName, sameRepository } from '../../../constructs/github/repository-address.js';
import {
  ADDRESS,
  MEMBER_ADDRESS,
  type StateAddress,
} from '../../../constructs/terraform/state-addresses.js';
import { memberOf } from '../../config/member-settings.js';
import { repositoryOf } from '../../config/stack-props.js';
import { KalypsoError, refuse } from '../../base/errors.js';
import type { Installation } from '../stack/installation.js';
import { repositoriesOf } from '../../services/github/repositories.js';
import { policiesOf } from '../../fleet/members/resources/admission-policies.js';
import { memberResources } from '../../fleet/members/resources/workloads.js';
import { schedulerResources } from '../resources/cluster/scheduler.js';
import { gateBranches } from '../resources/github/gate-branches.js';
import { KINDS } from '../resources/kinds.js';
import { LiveInstallation } from '../stack/live-installation.js';
import { type ManagedResource, meaningOf } from '../resources/managed-resource.js';
import type { State } from '../../services/terraform/state.js';

export async function openForRemoval(
  installation: Installation,
  state: State,
): Promise<LiveInstallation> {
  const { missingPrerequisites, services, journal } = installation;
  if (missingPrerequisites.length > 0) throw new KalypsoError(missingPrerequisites);
  const open = (): LiveInstallation => new LiveInstallation(installation, state, journal.record);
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

/**
 * Adds the gate's branches for each GitOps branch, and what a scheduler's or a member's release has
 * brought about, if the release is proven ours.
 */
export async function withDependents(
  live: LiveInstallation,
  resources: readonly ManagedResource[],
  { deleteWorkloads = false } = {},
): Promise<ManagedResource[]> {
  const dependents: Record<string, (release: ManagedResource) => Promise<ManagedResource[]>> = {
    [ADDRESS.scheduler]: (release) => schedulerResources(live, release),
    [MEMBER_ADDRESS.release]: (release) => memberResources(live, release, deleteWorkloads),
  };
  const environments = resources
    .filter((one) => one.kind === 'github_branch' && meaningOf(one).role === 'gitops')
    .flatMap(({ environment }) => environment ?? []);
  const all = [...resources, ...(await gateBranches(live, environments))];
  for (const release of resources) {
    const find = dependents[release.address ?? ''];
    if (!find) continue;
    // A cluster that cannot be reached stays so for this command, and the removal reports it.
    const isInReach = await live.kubernetes(release.location.cluster).then(Boolean, () => false);
    const ownership = isInReach ? await live.look(release) : undefined;
    if (ownership?.is === 'ours') all.push(...(await find(release)));
    // Helm also leaves the policies when it undoes a first install that failed.
    if (release.address === MEMBER_ADDRESS.release && ownership && ownership.is !== 'theirs')
      all.push(...(await policiesOf(live, memberOf(live.config).name, release.location.cluster)));
  }
  return all;
}

/** The state without some resources, and without those records that nothing needs and `mayGo`. */
export function stateWithout(
  live: LiveInstallation,
  shouldLeaveState: (resource: ManagedResource) => boolean,
  mayGo: (record: StateAddress) => boolean,
): State {
  const over = live.inState.filter(shouldLeaveState).flatMap(({ address }) => address ?? []);
  const rest = live.state.addresses.filter(({ address }) => !over.includes(address));
  const resources = rest.filter(({ type }) => type in KINDS);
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
  const idle = rest
    .filter(
      (record) =>
        !resources.includes(record) && !resources.some((resource) => needs(resource, record)),
    )
    .filter((record) => over.includes(record.recordOf ?? '') || mayGo(record));
  return live.state.without([...over, ...idle.map(({ address }) => address)]);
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
