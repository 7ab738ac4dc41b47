import { recordAddress } from '../../../constructs/terraform/state-addresses.js';
import { knownTokens } from '../../services/credentials/tokens.js';
import { KalypsoError } from '../../base/errors.js';
import { step } from '../../base/io.js';
import { LiveInstallation } from '../stack/live-installation.js';
import type { GitHubFacts } from './github/index.js';
import { PreflightResult, type StateEdit } from './result.js';
import { supplyTokens } from './supply-tokens.js';

/** The services at one moment, which the checks found fit to work on. */
export interface Preflight {
  /** The installation with `edits` made to its state. */
  readonly live: LiveInstallation;
  readonly edits: readonly StateEdit[];
  readonly result: PreflightResult;
  readonly facts: GitHubFacts;
}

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
  await supplyTokens(live, facts, result);
  for (const warning of result.warnings) installation.warnOnce(warning);
  if (result.problems.length > 0) throw new KalypsoError(result.problems);
  return { live, edits, result, facts };
}
