import { SCHEDULER_SECRET } from '../../constructs/layout.js';
import { SECRETS } from '../clients/kinds.js';
import type { Config } from '../config/load.js';
import { KalypsoError } from '../errors.js';
import { commandLine } from '../command-line.js';
import type { Warning } from '../io.js';
import { accountOf } from '../preflight/github/account.js';
import { expiryWarning } from '../preflight/github/tokens.js';
import type { Services } from '../clients/services.js';
import { ROLES } from '../../constructs/terraform/state-addresses.js';
import { rightsFor } from '../credentials/tokens.js';
import { lackingRights } from './promotion/token-rights.js';
import type { View } from './view.js';

/** What is wrong, or soon will be, with the token that the scheduler really has. */
export async function schedulerTokenWarning(
  { kubernetes, repositories }: View,
  services: Services,
  { scheduler }: Config,
): Promise<Warning | undefined> {
  const secret = await kubernetes.get<{ data?: { token?: string } }>(
    SECRETS,
    scheduler.namespace,
    SCHEDULER_SECRET,
  );
  if (!secret?.data?.token) return undefined;
  const value = services.http.io.secrets.conceal(
    Buffer.from(secret.data.token, 'base64').toString(),
  );
  const token = { value, source: 'the cluster', variable: 'KALYPSO_SCHEDULER_TOKEN' };
  try {
    const account = await accountOf(services.githubAs(value), token, 'scheduler token');
    for (const role of ROLES) {
      const lacking = await lackingRights(services, token, 'scheduler', role, repositories[role]);
      if (!lacking) continue;
      const remedy = `Give it ${rightsFor('scheduler')}.`;
      return { code: 'TOKEN_UNUSABLE', message: `The scheduler token cannot ${lacking}.`, remedy };
    }
    return expiryWarning('scheduler', token, account);
  } catch (error) {
    if (!(error instanceof KalypsoError)) throw error;
    const remedy = `Set ${token.variable} to a new one and run \`${commandLine('up')}\`.`;
    return { code: 'TOKEN_UNUSABLE', message: error.message, remedy };
  }
}
