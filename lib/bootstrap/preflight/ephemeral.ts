import { fullName } from '../../../constructs/github/repository-address.js';
import { declarationPath, MAIN_BRANCH, SCHEDULER_DEPLOYMENT } from '../../../constructs/layout.js';
import { headOf, readFile } from '../../services/github/client.js';
import { DEPLOYMENTS } from '../../services/kubernetes/kinds.js';
import { commandLine } from '../../base/command-line.js';
import { ROLES } from '../../../constructs/terraform/state-addresses.js';
import { attempt, type Check, type CheckOutput, problem, together } from './check.js';
import type { CheckContext } from './context.js';
import type { ClusterFacts, Facts, GitHubFacts } from './facts.js';
import { checkEnvironmentNames, readNamesInUse } from './cluster/names.js';
import { requireScopes } from './github/account.js';
import { locateRepositories, findFirstCommits } from './github/index.js';
import { checkWritable } from './github/protection.js';
import { asBrought, requireSameRepository } from './github/repositories.js';
import { checkGitHubOwnership } from './github/ownership.js';
import { ours } from './ownership.js';
import { meaningOf } from '../resources/managed-resource.js';
import { branch } from '../resources/github/git.js';
import { ofKind } from '../resources/resource-kind.js';

/** An ephemeral environment's branches and files are deleted with it, so none may exist beforehand. */
export async function* checkEphemeral(
  context: CheckContext,
  name: string,
  from: string,
): Check<Facts | undefined> {
  const [github, cluster] = yield* together([
    attempt('GitHub', checkRepositories(context, name, from)),
    attempt('the cluster', checkCluster(context, name)),
  ]);
  return github && cluster && { github, cluster };
}

async function* checkCluster(context: CheckContext, name: string): Check<ClusterFacts> {
  const { live, config, state } = context;
  const kubernetes = await live.kubernetes();
  if (!(await kubernetes?.get(DEPLOYMENTS, config.scheduler.namespace, SCHEDULER_DEPLOYMENT)))
    yield problem(
      'CLUSTER_NOT_FOUND',
      'No scheduler runs where the settings say.',
      `Run \`${commandLine('up')}\` first.`,
    );
  const inUse = kubernetes && (await readNamesInUse(context, kubernetes));
  yield* checkEnvironmentNames(inUse, [name], state.ownsEnvironment(name) ? [name] : []);
  return { kubernetes, crds: inUse?.crds, imports: [] };
}

async function* checkRepositories(
  start: CheckContext,
  name: string,
  from: string,
): Check<GitHubFacts | undefined> {
  const { state, services, githubToken, config } = start;
  const located = yield* locateRepositories(start);
  if (!located || !githubToken) return undefined;
  const { repositories, account } = located;
  yield* requireScopes(account, ['repo', 'workflow'], githubToken);
  const context = yield* checkGitHubOwnership(start, repositories);
  const { imports } = context;
  const { github } = services;
  const found = {
    controlPlane: await asBrought(context, repositories.controlPlane),
    gitops: await asBrought(context, repositories.gitops),
  };
  for (const role of ROLES) yield* requireSameRepository(context, role, found[role]);
  const taken = (what: string): CheckOutput =>
    problem(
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
    !imports.some((one) => one.name === declarationPath(name))
  )
    yield taken(declarationPath(name));
  for (const role of ROLES) {
    const isOurs = ofKind(ours(context), branch).some((one) => meaningOf(one).role === role);
    if (!isOurs && (await headOf(github, repositories[role], name)))
      yield taken(`The branch ${name} of ${fullName(repositories[role])}`);
  }
  if (!(await headOf(github, repositories.controlPlane, from)))
    yield problem(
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
  yield* checkWritable(context, found, declarations.added);
  yield* findFirstCommits(context, found, declarations);
  return { ...declarations, repositories, found, writesSecret: false, imports };
}
