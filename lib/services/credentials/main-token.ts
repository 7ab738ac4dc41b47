/** When the token that runs the command may also be stored, for the scheduler or for promotion. */
import type { Problem } from '../../base/errors.js';
import type { Io } from '../../base/io.js';
import {
  askForToken,
  excessScopes,
  type GitHubToken,
  howToSet,
  isShortLived,
  narrowToken,
  placeFor,
  type TokenPurpose,
  variableFor,
} from './tokens.js';

export interface MainToken extends GitHubToken {
  /** Missing for a token that has permissions in place of scopes. */
  readonly scopes?: readonly string[];
  /** Whether `--store-main-token` is given. `--yes` does not count. */
  readonly mayBeStored: boolean;
}

/** Why storing it needs consent, as the end of the sentence "It ...". Unknown rights count as too many. */
function objection({ source, scopes }: MainToken): string | undefined {
  if (source === 'gh') return 'is your own login';
  if (!scopes?.some(Boolean)) return 'has permissions that GitHub does not list';
  const excess = excessScopes(scopes);
  return excess && `${excess}, which that job does not need`;
}

/**
 * The token to store for a purpose, or why there is none. `given` is the value of the purpose's
 * variable. A token other than the main one needs no consent, because a person chose it for this.
 */
export async function chooseToken(
  purpose: TokenPurpose,
  given: GitHubToken | undefined,
  main: MainToken,
  io: Io,
): Promise<GitHubToken | Problem> {
  const reason = main.mayBeStored ? undefined : objection(main);
  const place = `${placeFor(purpose)} and in Terraform state`;
  const variable = given?.variable ?? variableFor(purpose);
  const remedy = howToSet(purpose, variable);
  const refusal = (message: string, canConsent: boolean): Problem => ({
    code: 'CREDENTIAL_MISSING',
    message,
    remedy: canConsent ? `${remedy} Or add --store-main-token to store the main token.` : remedy,
  });

  let token = given;
  if (!token) {
    const obstacle = isShortLived(main) ? 'expires within hours' : reason;
    if (!obstacle) {
      const message = `${variable} is unset, so the token from ${main.source} stands in. It will be stored in ${place}.`;
      io.tell({ type: 'warning', code: 'TOKEN_STANDS_IN', message, remedy });
      return { value: main.value, source: main.source, variable };
    }
    const message = `${variable} is unset. The token from ${main.source} cannot stand in, because it ${obstacle}.`;
    if (io.prompts) io.tell({ type: 'info', message, essential: true });
    token = await askForToken(purpose, io);
    if (!token) return refusal(message, !isShortLived(main));
  }
  if (token.value !== main.value || !reason) return token;

  const message = `The ${purpose} token from ${token.source} is the main token, and it ${reason}.`;
  const question = `${message} Safer is ${narrowToken(purpose)}. Store the main token in ${place} anyway?`;
  return (await io.prompts?.confirm(question, false)) === true ? token : refusal(message, true);
}
