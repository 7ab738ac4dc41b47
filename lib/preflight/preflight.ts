import { recordAddress } from '../../constructs/terraform/state-addresses.js';
import { knownTokens, standIn, type TokenPurpose, variableFor } from '../credentials/tokens.js';
import { KalypsoError } from '../errors.js';
import { step } from '../io.js';
import { LiveInstallation } from '../resources/live-installation.js';
import type { GitHubFacts } from './github/index.js';
import { checkRights } from './github/tokens.js';
import { PreflightResult, type StateEdit } from './result.js';

/** The services at one moment, which the checks found fit to work on. */
export interface Preflight {
  /** The installation with `edits` made to its state. */
  readonly live: LiveInstallation;
  readonly edits: readonly StateEdit[];
  readonly result: PreflightResult;
  readonly facts: GitHubFacts;
}

/** Terraform wants a value for a variable even where nothing reads it. */
const UNUSED = 'unused';

const BROUGHT = {
  scheduler: {
    holder: 'the scheduler',
    rotation: 'upgrade its Helm release with a new ghRepoToken and restart it',
  },
  promotion: {
    holder: 'the secret CONTROL_PLANE_TOKEN',
    rotation: "set it in the GitOps repository's settings",
  },
};

/**
 * Runs every check, throws all problems together, and amends the settings with what was found.
 * If state has resources that are no longer ours, the checks run again on a copy without them.
 */
export async function preflight(
  saved: LiveInstallation,
  edits: readonly StateEdit[] = [],
): Promise<Preflight> {
  const forgotten = edits.flatMap(({ addresses }) => addresses);
  const edited = saved.state.untainted().without([...forgotten, ...forgotten.map(recordAddress)]);
  const live = new LiveInstallation(saved.installation, edited, saved.record);
  const { installation, state } = live;
  const { io, invocation, connection, target } = installation;
  const { env, options } = invocation;
  const result = new PreflightResult();
  result.problems.push(...installation.missingPrerequisites);
  const facts = await step(io, 'checks', 'Checks', async () => {
    const { config, given } = installation.loaded;
    const found = await target.check({
      ...connection,
      ...{ io, env, config, given, state, live, result },
      tokens: knownTokens(env, state),
      allowDestroy: options.allowDestroy === true,
    });
    if (result.stateEdits.length > 0) return undefined;
    for (const warning of result.warnings) installation.warnOnce(warning);
    if (!found || result.problems.length > 0) throw new KalypsoError(result.problems);
    return found;
  });
  if (!facts) return preflight(saved, [...edits, ...result.stateEdits]);
  installation.amend(result.settings);
  await supplyTokens(live, facts);
  return { live, edits, result, facts };
}

async function supplyTokens(
  { installation, state, services }: LiveInstallation,
  facts: GitHubFacts,
): Promise<void> {
  const { invocation, connection, tokens, target, config } = installation;
  const { env, io, options } = invocation;
  const known = knownTokens(env, state);
  const result = new PreflightResult();
  const needed = target.tokens(config, facts);
  for (const purpose of Object.keys(needed) as TokenPurpose[]) {
    const given = known[purpose];
    if (given && !needed[purpose] && purpose !== 'member') {
      installation.warnOnce({
        code: 'TOKEN_NOT_STORED',
        message: `${given.variable} is not stored, because ${BROUGHT[purpose].holder} is not known to be ours and keeps its own token.`,
        remedy: `To rotate that one, ${BROUGHT[purpose].rotation}.`,
      });
    }
    // An earlier round of this run has asked already.
    const supplied = tokens[purpose] ?? UNUSED;
    const token =
      given ??
      (supplied === UNUSED && needed[purpose] && connection.githubToken
        ? await standIn(purpose, connection.githubToken, io, options.yes === true)
        : { value: supplied });
    if ('code' in token) {
      result.problems.push(token);
      continue;
    }
    tokens[purpose] = token.value;
    if (given || token.value === UNUSED) continue;
    // The checks have tried only the tokens that were given.
    const source =
      token.value === connection.githubToken?.value ? connection.githubToken.source : 'the prompt';
    const standing = { value: token.value, source, variable: variableFor(purpose) };
    await checkRights({ services, result }, facts.found, purpose, standing);
  }
  for (const warning of result.warnings) installation.warnOnce(warning);
  if (result.problems.length > 0) throw new KalypsoError(result.problems);
}
