/** Settles the values of the stack's token variables. No token reaches Terraform by another way. */
import type { Problem } from '../../base/errors.js';
import type { Warning } from '../../base/io.js';
import { chooseToken } from '../../services/credentials/main-token.js';
import {
  type GitHubToken,
  knownTokens,
  type TokenPurpose,
  variableFor,
} from '../../services/credentials/tokens.js';
import { attempt, type Check, judged, type SyncCheck, warning } from './check.js';
import type { CheckContext } from './context.js';
import type { FoundRepositories, GitHubFacts } from './facts.js';
import { accountOf } from './github/account.js';
import { breadthWarning, checkToken, type ControlPlanePurpose, HOLDERS } from './github/tokens.js';

export type TokenValues = Readonly<Partial<Record<TokenPurpose, string>>>;

export interface SuppliedTokens {
  readonly value: TokenValues;
  readonly problems?: readonly Problem[];
  readonly warnings?: readonly Warning[];
}

/** Terraform wants a value for a variable even where nothing reads it. */
const UNUSED = 'unused';

/** `earlier` is what an earlier round of this command has settled, so that a person is asked once. */
export async function* supplyTokens(
  start: CheckContext,
  { found, writesSecret }: GitHubFacts,
  earlier: TokenValues,
): Check<TokenValues> {
  const isStored = { scheduler: start.config.scheduler.install !== false, promotion: writesSecret };
  const values: Partial<Record<TokenPurpose, string>> = {};
  let context = start;
  for (const purpose of ['scheduler', 'promotion'] as const) {
    if (!isStored[purpose]) {
      values[purpose] = UNUSED;
      yield* warnOfUnstored(context, purpose);
      continue;
    }
    const { value, passed } = yield* judged(
      attempt(`the ${purpose} token`, supply(context, found, purpose, earlier[purpose])),
    );
    values[purpose] = value;
    // A run that is refused already asks nothing more.
    if (!passed) context = { ...context, io: { ...context.io, prompts: undefined } };
  }
  return values;
}

function* warnOfUnstored({ tokens }: CheckContext, purpose: ControlPlanePurpose): SyncCheck {
  const given = tokens[purpose];
  if (!given) return;
  yield warning(
    'TOKEN_NOT_STORED',
    `${given.variable} is not stored, because ${HOLDERS[purpose].name} is not known to be ours and keeps its own token.`,
    `To rotate that one, ${HOLDERS[purpose].rotation}.`,
  );
}

async function* supply(
  context: CheckContext,
  found: FoundRepositories,
  purpose: ControlPlanePurpose,
  earlier: string | undefined,
): Check<string | undefined> {
  const { services, tokens } = context;
  const settled = settledEarlier(context, purpose, earlier);
  const token = settled ?? (yield* choose(context, purpose));
  if (!token) return undefined;
  // The checks have tried only the tokens that are set or stored.
  if (!tokens[purpose]) yield* checkToken(services, found, purpose, token);
  if (settled) return token.value;
  const existing = Object.values(found).flatMap(({ kind, address }) =>
    kind === 'new' ? [] : address,
  );
  const tooBroad = await breadthWarning(services, purpose, token, existing);
  if (tooBroad) yield { warning: tooBroad };
  return token.value;
}

function settledEarlier(
  { tokens, githubToken: main }: CheckContext,
  purpose: ControlPlanePurpose,
  value = UNUSED,
): GitHubToken | undefined {
  if (value === UNUSED) return undefined;
  const given = tokens[purpose];
  if (given) return given.value === value ? given : undefined;
  const source = value === main?.value ? main.source : 'the prompt';
  return { value, source, variable: variableFor(purpose) };
}

async function* choose(
  { io, state, services, tokens, githubToken: main, storeMainToken }: CheckContext,
  purpose: ControlPlanePurpose,
): Check<GitHubToken | undefined> {
  const given = tokens[purpose];
  // Keeping a token that is stored already gives nothing away.
  const isStored = given !== undefined && given.value === knownTokens({}, state)[purpose]?.value;
  if (!main || isStored) return given;
  const { scopes } = await accountOf(services.github, main, 'token');
  const chosen = await chooseToken(
    purpose,
    given,
    { ...main, scopes, mayBeStored: storeMainToken },
    io,
  );
  if ('value' in chosen) return chosen;
  yield { problem: chosen };
  return undefined;
}
