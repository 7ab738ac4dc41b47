import { fullName } from '../../../../constructs/github/repository-address.js';
import { ADDRESS } from '../../../../constructs/terraform/state-addresses.js';
import { actionsFaults } from '../../../health/checks/actions.js';
import { missingSecrets } from '../../../health/promotion/secrets.js';
import type { CheckContext } from '../result.js';
import type { Declarations } from './control-plane.js';
import type { FoundRepositories } from './index.js';

/** Both repositories let the workflows run, and the scheduler can report its failures. */
export async function checkActions(
  { services: { github }, result, state, config }: CheckContext,
  { controlPlane, gitops }: FoundRepositories,
  { workflows, environments }: Declarations,
): Promise<void> {
  if (gitops.hasIssues === false && gitops.kind !== 'ours') {
    result.warn(
      'ISSUES_DISABLED',
      `${fullName(gitops.address)} has issues turned off, as a fork does, so the scheduler cannot report failures there.`,
      `Turn them on at https://github.com/${fullName(gitops.address)}/settings.`,
    );
  }
  if (config.ci.package !== undefined && controlPlane.kind === 'brought') {
    result.warn(
      'PREVIEW_NOT_SEEDED',
      `ci.package has no effect, because ${fullName(controlPlane.address)} is brought and gets no starter files.`,
      'Copy templates/control-plane/preview of the kalypso-bootstrap package onto main, set the Actions variable KALYPSO_PACKAGE, and remove the key.',
    );
  }
  // Someone else's control plane, or one with no workflows, promotes nothing whatever its settings.
  if (!controlPlane.mayWrite || workflows?.present === false) return;
  const faults = await Promise.all([
    controlPlane.kind === 'new' ? [] : actionsFaults(github, controlPlane.address, workflows),
    gitops.kind === 'new' ? [] : actionsFaults(github, gitops.address),
  ]);
  for (const { message, remedy } of faults.flat()) {
    // A running installation must still be able to get a new token.
    if (state.has(ADDRESS.scheduler)) result.warn('ACTIONS_DISABLED', message, remedy);
    else result.refuse('ACTIONS_DISABLED', message, remedy);
  }
  const names = environments.map(({ name }) => name);
  const missing =
    workflows && (await missingSecrets(github, controlPlane.address, workflows.secrets, names));
  if (missing) result.warn('PROMOTION_WILL_NOT_FOLLOW', missing.message, missing.remedy);
}
