/** The installation's own stack, for the commands that must take its members into account. */
import type { Alongside } from '../../bootstrap/apply/apply.js';
import { bringUp, type BroughtUp } from '../../bootstrap/bring-up.js';
import type { Installation } from '../../bootstrap/stack/installation.js';
import { openInstallation, type OpenOptions } from '../../bootstrap/stack/open.js';
import { wholeInstallation } from '../../bootstrap/stack/targets.js';
import type { MemberOutcome } from '../../base/errors.js';
import type { Invocation } from '../../base/invocation.js';
import type { LoadedConfig } from '../../config/load.js';
import type { ProposedPullRequest } from '../proposals/proposal.js';
import { findWorkloads } from './remove/environment.js';
import { requireNoMemberHoldsNewTokens } from './shared-tokens.js';

export interface UpResult extends BroughtUp {
  /** Set by `env add`: the pull request that gives the new environment its targets, if it lacks any. */
  readonly pullRequests?: readonly ProposedPullRequest[];
  /** Set by `up`, where there are members. */
  readonly members?: readonly MemberOutcome[];
}

/** Opens the stack for a plan, which may remove an environment that members serve. */
export function openControlPlane(
  invocation: Invocation,
  loaded: LoadedConfig,
  options: Omit<OpenOptions, 'target'> = {},
): Promise<Installation> {
  const target = { ...wholeInstallation(loaded), findUsers: findWorkloads };
  return openInstallation(invocation, loaded, { ...options, target });
}

/** `members` gives their plans, to be confirmed together with the control plane's. */
export async function bringUpControlPlane(
  installation: Installation,
  members?: Alongside,
): Promise<BroughtUp> {
  await requireNoMemberHoldsNewTokens(installation);
  return bringUp(installation, members);
}
