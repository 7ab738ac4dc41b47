import { ADDRESS } from '../../../constructs/terraform/state-addresses.js';
import { type Finding, requireRead, SHARED_CHECKS, type Subject } from '../../health/index.js';
import { checkCluster } from './cluster/index.js';
import { checkEnvironmentNames } from './cluster/names.js';
import { attempt, type Check, problem, together, warning } from './check.js';
import type { CheckContext } from './context.js';
import type { Facts } from './facts.js';
import { checkContentAtRisk } from './github/gitops-content.js';
import { checkGitHub, locateRepositories } from './github/index.js';
import { suggestTools } from './prerequisites.js';

/** The checks of a whole installation: everything that can be known before the first write. */
export async function* checkInstallation(context: CheckContext): Check<Facts | undefined> {
  yield* suggestTools(context.env);
  const located = yield* attempt('GitHub', locateRepositories(context));
  const [github, cluster] = yield* together([
    attempt('GitHub', checkGitHub(context, located)),
    checkCluster(context, located?.repositories.controlPlane),
  ]);
  if (!github) return undefined;

  const schedulerRuns = context.state.has(ADDRESS.scheduler) || !cluster.installsScheduler;
  // A faulty commit must not keep a running installation from getting a new token.
  for (const { message, fix } of github.errors ?? []) {
    if (schedulerRuns) yield warning('CONTROL_PLANE_INVALID', message, fix);
    else yield problem('CONTROL_PLANE_INVALID', message, fix);
  }

  const served = [...github.environments, ...github.declared].map(({ name }) => name);
  const arriving = schedulerRuns ? github.added : [...new Set(served)];
  // An environment that was declared before, or has been here before, may have kept its namespace.
  const mayReuse = arriving.filter(
    (name) => !github.added.includes(name) || github.returning.includes(name),
  );
  if (!cluster.comesFirst) yield* checkEnvironmentNames(cluster.namesInUse, arriving, mayReuse);
  yield* together([
    ...sharedChecks(context, { github, cluster }),
    attempt('the GitOps branches', checkContentAtRisk(context, github, schedulerRuns)),
  ]);
  return { github, cluster };
}

/** The checks of `health/checks/`, which the verification and `status` make too. */
function sharedChecks(
  { services, state, config }: CheckContext,
  { github: { found, workflows, environments }, cluster }: Facts,
): Check<unknown>[] {
  const { controlPlane, gitops } = found;
  const subject: Subject = {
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
  };
  async function* report(judge: () => Promise<readonly Finding[]>): Check {
    for (const finding of requireRead(await judge())) {
      const { message, remedy } = finding;
      // A running installation must still be able to get a new token.
      if (finding.error && !state.has(ADDRESS.scheduler))
        yield problem(finding.error, message, remedy ?? '');
      else if (finding.warning) yield warning(finding.warning, message, remedy);
    }
  }
  return SHARED_CHECKS.map((check) =>
    attempt(
      check.title,
      report(() => check.judge(subject)),
    ),
  );
}
