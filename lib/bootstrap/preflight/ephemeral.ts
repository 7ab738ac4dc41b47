import { fullName, type RepositoryAddress } from '../../../constructs/github/repository-address.js';
import { declarationPath, MAIN_BRANCH, SCHEDULER_DEPLOYMENT } from '../../../constructs/layout.js';
import { headOf, readFile } from '../../services/github/client.js';
import { DEPLOYMENTS } from '../../services/kubernetes/kinds.js';
import { commandLine } from '../../base/command-line.js';
import { ROLES } from '../../../constructs/terraform/state-addresses.js';
import { workloadsLostInCopy } from '../../scheduler/index.js';
import { someOf } from '../../base/words.js';
import { modelOptions } from './github/control-plane.js';
import { noteContents } from './cluster/index.js';
import { checkEnvironmentNames } from './cluster/names.js';
import type { CheckContext } from './result.js';
import { requireScopes } from './github/account.js';
import { type GitHubFacts, locateRepositories, findFirstCommits } from './github/index.js';
import { checkWritable } from './github/protection.js';
import { asBrought, requireSameRepository } from './github/repositories.js';
import { checkGitHubOwnership } from './github/ownership.js';
import { ours } from './ownership.js';
import { meaningOf } from '../resources/managed-resource.js';

/** All of an ephemeral environment is deleted with it, so none of it may have been there before. */
export async function checkEphemeral(
  context: CheckContext,
  name: string,
  from: string,
): Promise<GitHubFacts | undefined> {
  const { result, state } = context;
  const [facts] = await Promise.all([
    result.attempt('GitHub', () => checkRepositories(context, name, from)),
    result.attempt('the cluster', () => checkScheduler(context)),
  ]);
  checkEnvironmentNames(result, [name], state.ownsEnvironment(name) ? [name] : []);
  return facts;
}

async function checkScheduler(context: CheckContext): Promise<void> {
  const { live, config, result } = context;
  const kubernetes = await live.kubernetes();
  if (!(await kubernetes?.get(DEPLOYMENTS, config.scheduler.namespace, SCHEDULER_DEPLOYMENT)))
    result.refuse(
      'CLUSTER_NOT_FOUND',
      'No scheduler runs where the settings say.',
      `Run \`${commandLine('up')}\` first.`,
    );
  if (kubernetes) await noteContents(context, kubernetes);
}

async function checkRepositories(
  context: CheckContext,
  name: string,
  from: string,
): Promise<GitHubFacts | undefined> {
  const { result, state, services, githubToken, config } = context;
  const located = await locateRepositories(context);
  if (!located || !githubToken) return undefined;
  const { repositories, account } = located;
  requireScopes(account, ['repo', 'workflow'], githubToken, result);
  await checkGitHubOwnership(context, repositories);
  const { github } = services;
  const found = {
    controlPlane: await asBrought(context, repositories.controlPlane),
    gitops: await asBrought(context, repositories.gitops),
  };
  for (const role of ROLES) requireSameRepository(context, role, found[role]);
  const isTaken = (what: string): void =>
    result.refuse(
      'ENVIRONMENT_TAKEN',
      `${what} is there already, and is not in this state.`,
      'Pick another name, or remove that one where it was added.',
    );
  const declaration = await readFile(
    github,
    repositories.controlPlane,
    MAIN_BRANCH,
    declarationPath(name),
  );
  if (
    declaration &&
    !state.ownsEnvironment(name) &&
    !result.imports.some((one) => one.name === declarationPath(name))
  )
    isTaken(declarationPath(name));
  for (const role of ROLES) {
    const isOurs = ours(context).some(
      (one) => one.kind === 'github_branch' && meaningOf(one).role === role,
    );
    if (!isOurs && (await headOf(github, repositories[role], name)))
      isTaken(`The branch ${name} of ${fullName(repositories[role])}`);
  }
  if (!(await headOf(github, repositories.controlPlane, from)))
    result.refuse(
      'CONTROL_PLANE_INVALID',
      `The control plane has no branch ${from} to copy.`,
      'Give --from another environment.',
    );

  const declarations = {
    environments: config.environments,
    added: declaration ? [] : [name],
    returning: [],
    declared: [],
  };
  if (!declaration) await warnOfLostWorkloads(context, repositories.controlPlane, name, from);
  await checkWritable(context, found, declarations.added);
  await findFirstCommits(context, found, declarations);
  return { ...declarations, repositories, found, writesSecret: false };
}

async function warnOfLostWorkloads(
  context: CheckContext,
  address: RepositoryAddress,
  name: string,
  from: string,
): Promise<void> {
  // This is advice, so a source that cannot be read stops nothing.
  const lost = await workloadsLostInCopy(
    context.services.github,
    address,
    { from, name },
    modelOptions(context),
  ).catch(() => []);
  const message = someOf(`${name} will lack these workloads of ${from}:`, lost);
  const remedy = `Each target names one environment. To run a workload there, add a DeploymentTarget with "environment: ${name}" on the branch ${name}.`;
  if (message) context.result.warn('CONTROL_PLANE_DOUBTFUL', `${message}.`, remedy);
}
