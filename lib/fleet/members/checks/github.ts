import {
  fullName,
  type RepositoryAddress,
} from '../../../../constructs/github/repository-address.js';
import { DEFAULTS } from '../../../../constructs/defaults.js';
import { registrationName } from '../../../../constructs/member-layout.js';
import { MEMBER_ADDRESS } from '../../../../constructs/terraform/state-addresses.js';
import { at, headOf, readFile } from '../../../services/github/client.js';
import { unlessAbsent } from '../../../services/http.js';
import { unregister } from '../../../services/github/registrations.js';
import { commandLine } from '../../../base/command-line.js';
import { attempt, type Check, problem, warning } from '../../../bootstrap/preflight/check.js';
import type { CheckContext } from '../../../bootstrap/preflight/context.js';
import type { FoundRepositories, GitHubFacts } from '../../../bootstrap/preflight/facts.js';
import {
  howToSet,
  rightsFor,
  type StoredTokens,
  variableFor,
} from '../../../services/credentials/tokens.js';
import { lackingRights } from '../../../health/promotion/token-rights.js';
import { locateRepositories } from '../../../bootstrap/preflight/github/index.js';
import { checkGitHubOwnership } from '../../../bootstrap/preflight/github/ownership.js';
import {
  asBrought,
  requireSameRepository,
} from '../../../bootstrap/preflight/github/repositories.js';
import { checkToken } from '../../../bootstrap/preflight/github/tokens.js';
import { isOurs } from '../../../bootstrap/preflight/ownership.js';
import type { Member } from '../../../config/members.js';

const SAMPLE_REGISTRATION = 'workloads/sample.yaml';

/** `others` are the tokens of the control plane, which no member may get. */
export async function* checkMemberOnGitHub(
  start: CheckContext,
  member: Member,
  others: StoredTokens,
): Check<GitHubFacts | undefined> {
  const { services } = start;
  const { repositories } = (yield* locateRepositories(start)) ?? {};
  if (!repositories) return undefined;
  const { gitops } = repositories;
  const found = {
    controlPlane: await asBrought(start, repositories.controlPlane),
    gitops: await asBrought(start, gitops),
  };
  yield* requireSameRepository(start, 'gitops', found.gitops);
  const context = yield* checkGitHubOwnership(start, repositories);
  yield* checkRegistration(context, member, found);
  for (const environment of member.environments) {
    if (await headOf(services.github, gitops, environment)) continue;
    yield problem(
      'GITOPS_MISMATCH',
      `${fullName(gitops)} has no branch ${environment}, so that is no environment to serve.`,
      `Choose among those of \`${commandLine('env list')}\`, or add it with \`${commandLine(`env add ${environment}`)}\`.`,
    );
  }
  yield* attempt('the member token', checkMemberToken(context, found, others));
  const declarations = { environments: [], added: [], returning: [], declared: [] };
  return { ...declarations, repositories, found, writesSecret: false, imports: context.imports };
}

async function* checkRegistration(
  context: CheckContext,
  { name }: Member,
  { gitops }: FoundRepositories,
): Check {
  const { services } = context;
  if (isOurs(context, MEMBER_ADDRESS.registration)) return;

  const variable = { ...at(gitops.address), name: registrationName(name) };
  if (!gitops.mayWrite) {
    yield problem(
      'REPOSITORY_READ_ONLY',
      `The token cannot write ${fullName(gitops.address)}, where an Actions variable registers each member.`,
      'Use a token that can.',
    );
  } else if (await unlessAbsent(services.github.actions.getRepoVariable(variable))) {
    yield problem(
      'MEMBER_TAKEN',
      `A member ${name} is registered in ${fullName(gitops.address)} already, and not by this state.`,
      `Pick another name, or run this where that one was added. If it is gone for good, run \`${unregister(gitops.address, name)}\`.`,
    );
  }
}

async function* checkMemberToken(
  context: CheckContext,
  found: FoundRepositories,
  others: StoredTokens,
): Check {
  const { services, tokens, githubToken, state } = context;
  const { member: token } = tokens;
  const remedy = howToSet('member');
  if (!token) {
    const message = `${variableFor('member')} is unset, and no other token stands in for it.`;
    yield problem('CREDENTIAL_MISSING', message, remedy);
    return;
  }
  const forbidden = {
    "the scheduler's": others.scheduler,
    'the promotion token': others.promotion,
    'the one that runs this command': githubToken,
  };
  const same = Object.entries(forbidden).find(([, other]) => other?.value === token.value);
  if (same) {
    const message = `The member token from ${token.source} is also ${same[0]}, which no member may get.`;
    yield problem('GITHUB_TOKEN_INVALID', message, remedy);
    return;
  }
  yield* checkToken(services, found, 'member', token);
  if (token.value === state.memberToken) return;
  const { address } = found.gitops;
  if (await lackingRights(services, token, 'member', 'gitops', address, ['write contents'])) return;
  yield warning(
    'TOKEN_TOO_BROAD',
    `The member token can push to ${fullName(address)}, so whoever administers one member can change every other.`,
    `Use a fine-grained token with only ${rightsFor('member')}.`,
  );
}

/** The sample's manifests are in the control plane, which people rarely think to give the token. */
export async function* checkSampleIsReadable(
  { services, tokens, state }: CheckContext,
  { clusterType }: Member,
  controlPlane: RepositoryAddress,
): Check {
  const { member: token } = tokens;
  if (!token || token.value === state.memberToken) return;
  if (clusterType !== DEFAULTS.clusterType) return;
  if ((await readFile(services.github, controlPlane, 'main', SAMPLE_REGISTRATION)) === undefined)
    return;
  if (
    !(await lackingRights(services, token, 'member', 'controlPlane', controlPlane, [
      'read contents',
    ]))
  )
    return;
  yield warning(
    'MEMBER_UNHEALTHY',
    `The member token cannot read ${fullName(controlPlane)}, which holds the sample's manifests. The sample will fail on this member, and stop promotion.`,
    `Give the token Contents read there, or delete ${SAMPLE_REGISTRATION} from main.`,
  );
}
