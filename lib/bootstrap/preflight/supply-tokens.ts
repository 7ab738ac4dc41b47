/** Settles the values of the stack's token variables. No token reaches Terraform by another way. */
import { chooseToken } from '../../services/credentials/main-token.js';
import {
  type GitHubToken,
  knownTokens,
  type TokenPurpose,
  variableFor,
} from '../../services/credentials/tokens.js';
import type { LiveInstallation } from '../stack/live-installation.js';
import { accountOf } from './github/account.js';
import type { GitHubFacts } from './github/index.js';
import { breadthWarning, checkToken, type ControlPlanePurpose, HOLDERS } from './github/tokens.js';
import type { PreflightResult } from './result.js';

/** Terraform wants a value for a variable even where nothing reads it. */
const UNUSED = 'unused';

export async function supplyTokens(
  live: LiveInstallation,
  facts: GitHubFacts,
  result: PreflightResult,
): Promise<void> {
  const { invocation, tokens, target, config } = live.installation;
  const known = knownTokens(invocation.env, live.state);
  const needed = target.tokens(config, facts);
  for (const purpose of Object.keys(needed) as TokenPurpose[]) {
    const given = known[purpose];
    // A member's checks have required a token, and refused the main one.
    if (purpose === 'member') tokens.member = given?.value;
    else if (needed[purpose])
      await result.attempt(`the ${purpose} token`, () =>
        supply(live, facts, result, purpose, given),
      );
    else {
      tokens[purpose] = UNUSED;
      if (!given) continue;
      result.warn(
        'TOKEN_NOT_STORED',
        `${given.variable} is not stored, because ${HOLDERS[purpose].name} is not known to be ours and keeps its own token.`,
        `To rotate that one, ${HOLDERS[purpose].rotation}.`,
      );
    }
  }
}

async function supply(
  live: LiveInstallation,
  { found }: GitHubFacts,
  result: PreflightResult,
  purpose: ControlPlanePurpose,
  given: GitHubToken | undefined,
): Promise<void> {
  const { installation, services } = live;
  const earlier = settledEarlier(live, purpose, given);
  const token = earlier ?? (await choose(live, result, purpose, given));
  if (!token) return;
  // The checks have tried only the tokens that are set or stored.
  if (!given) await checkToken({ services, result }, found, purpose, token);
  installation.tokens[purpose] = token.value;
  if (earlier) return;
  const existing = Object.values(found).flatMap(({ kind, address }) =>
    kind === 'new' ? [] : address,
  );
  const warning = await breadthWarning(services, purpose, token, existing);
  if (warning) result.warnings.push(warning);
}

/** The checks run several times in one command, and a person is asked only once. */
function settledEarlier(
  { installation }: LiveInstallation,
  purpose: ControlPlanePurpose,
  given: GitHubToken | undefined,
): GitHubToken | undefined {
  const { [purpose]: value = UNUSED } = installation.tokens;
  if (value === UNUSED) return undefined;
  if (given) return given.value === value ? given : undefined;
  const main = installation.connection.githubToken;
  const source = value === main?.value ? main.source : 'the prompt';
  return { value, source, variable: variableFor(purpose) };
}

async function choose(
  { installation, state, services }: LiveInstallation,
  result: PreflightResult,
  purpose: ControlPlanePurpose,
  given: GitHubToken | undefined,
): Promise<GitHubToken | undefined> {
  const { io, options } = installation.invocation;
  const main = installation.connection.githubToken;
  // Keeping a token that is stored already gives nothing away.
  const isStored = given !== undefined && given.value === knownTokens({}, state)[purpose]?.value;
  if (!main || isStored) return given;
  const { scopes } = await accountOf(services.github, main, 'token');
  const mayBeStored = options.storeMainToken === true;
  // A run that is refused already asks nothing more.
  const prompts = result.problems.length > 0 ? undefined : io.prompts;
  const token = await chooseToken(
    purpose,
    given,
    { ...main, scopes, mayBeStored },
    { ...io, prompts },
  );
  if ('value' in token) return token;
  result.problems.push(token);
  return undefined;
}
