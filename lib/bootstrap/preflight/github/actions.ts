import { fullName } from '../../../../constructs/github/repository-address.js';
import { ADDRESS } from '../../../../constructs/terraform/state-addresses.js';
import { requireRead, runSharedChecks } from '../../../health/index.js';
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
  const findings = await runSharedChecks({
    ...{ config, github, workflows },
    isApplied: false,
    repositories: {
      controlPlane: controlPlane.kind === 'new' ? undefined : controlPlane.address,
      gitops: gitops.kind === 'new' ? undefined : gitops.address,
    },
    environments: environments.map(({ name }) => name),
    mayWrite: controlPlane.mayWrite,
  });
  for (const { warning, error, message, remedy = '' } of requireRead(findings)) {
    if (error && !state.has(ADDRESS.scheduler)) result.refuse(error, message, remedy);
    else if (warning) result.warn(warning, message, remedy);
  }
}
