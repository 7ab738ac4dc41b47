import { ADDRESS } from '../../../constructs/terraform/state-addresses.js';
import { requireRead, runSharedChecks } from '../../health/index.js';
import { type Check, problem, warning } from './check.js';
import type { CheckContext } from './context.js';
import type { Facts } from './facts.js';

/** Runs the checks of `health/checks/`, which the verification and `status` make too. */
export async function* checkShared(
  { services, state, config }: CheckContext,
  { github: { found, workflows, environments }, cluster }: Facts,
): Check {
  const { controlPlane, gitops } = found;
  const findings = await runSharedChecks({
    config,
    github: services.github,
    isApplied: false,
    repositories: {
      controlPlane: controlPlane.kind === 'new' ? undefined : controlPlane.address,
      gitops: gitops.kind === 'new' ? undefined : gitops.address,
    },
    kubernetes: cluster.kubernetes,
    workflows,
    environments: environments.map(({ name }) => name),
    mayWrite: controlPlane.mayWrite,
  });
  for (const finding of requireRead(findings)) {
    const { message, remedy } = finding;
    // A running installation must still be able to get a new token.
    if (finding.error && !state.has(ADDRESS.scheduler))
      yield problem(finding.error, message, remedy ?? '');
    else if (finding.warning) yield warning(finding.warning, message, remedy);
  }
}
