/** Opens a stack for a removal, and makes sure after a prompt that it is still the same. */
import { fullName, sameRepository } from '../../../constructs/github/repository-address.js';
import { KalypsoError, refuse } from '../../base/errors.js';
import { repositoryOf } from '../../config/stack-props.js';
import { repositoriesOf } from '../../services/github/repositories.js';
import type { State } from '../../services/terraform/state.js';
import type { Kinds } from '../resources/kinds.js';
import type { Installation } from '../stack/installation.js';
import { LiveInstallation } from '../stack/live-installation.js';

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

/** A repository may have been replaced, or the state written, while the user read the plan. */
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
