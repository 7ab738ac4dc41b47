import { NO_GITHUB_TOKEN } from '../services/credentials/tokens.js';
import { KalypsoError } from '../base/errors.js';
import { type MemberHealth, readMembers } from '../fleet/members/health/index.js';
import { connect } from '../services/connect.js';
import type { Invocation } from '../base/invocation.js';
import { repositoriesOf } from '../services/github/repositories.js';
import { readSettings, requireComplete } from '../config/settings.js';
import { step } from '../base/io.js';

export interface MemberList {
  /** One entry for each member in each of its environments, in promotion order. */
  readonly members: readonly MemberHealth[];
}

export async function listMembers(invocation: Invocation): Promise<MemberList> {
  const { io } = invocation;
  const loaded = requireComplete(readSettings(invocation));
  const connection = await connect(invocation, loaded.config);
  if (!connection.githubToken) throw new KalypsoError(NO_GITHUB_TOKEN);
  const { gitops } = await repositoriesOf(loaded.config, connection.services.github);
  const { members, warnings } = await step(io, 'health', 'Reading reports', () =>
    readMembers(invocation, loaded, connection, gitops),
  );
  for (const warning of warnings) io.tell({ type: 'warning', ...warning });
  return { members };
}
