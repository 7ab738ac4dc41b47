import { checkCluster } from './cluster/index.js';
import { checkEnvironmentNames } from './cluster/names.js';
import type { CheckContext } from './result.js';
import { checkContentAtRisk } from './github/gitops-content.js';
import { checkGitHub, type GitHubFacts, locateRepositories } from './github/index.js';
import { suggestTools } from './prerequisites.js';
import { ADDRESS } from '../../../constructs/terraform/state-addresses.js';

/** Everything that can be known before the first write. It only reads. */
export async function runChecks(context: CheckContext): Promise<GitHubFacts | undefined> {
  const { result, env, state } = context;
  suggestTools(env, result);
  const located = result.attempt('GitHub', () => locateRepositories(context));
  const [facts] = await Promise.all([
    located.then((found) => found && result.attempt('GitHub', () => checkGitHub(context, found))),
    checkCluster(
      context,
      located.then((found) => found?.repositories.controlPlane),
    ),
  ]);
  const schedulerRuns =
    state.has(ADDRESS.scheduler) || result.effective(context.config, 'scheduler.install') === false;
  // A faulty commit must not keep a running installation from getting a new token.
  for (const { message, fix } of result.controlPlaneErrors) {
    if (schedulerRuns) result.warn('CONTROL_PLANE_INVALID', message, fix);
    else result.refuse('CONTROL_PLANE_INVALID', message, fix);
  }
  if (!facts) return undefined;

  const served = [...facts.environments, ...facts.declared].map(({ name }) => name);
  const arriving = schedulerRuns ? facts.added : [...new Set(served)];
  // An environment that was declared before, or has been here before, may have kept its namespace.
  const isNew = (name: string): boolean =>
    facts.added.includes(name) && !facts.returning.includes(name);
  checkEnvironmentNames(
    result,
    arriving,
    arriving.filter((name) => !isNew(name)),
  );
  await result.attempt('the GitOps branches', () =>
    checkContentAtRisk(context, facts, schedulerRuns),
  );
  return facts;
}
