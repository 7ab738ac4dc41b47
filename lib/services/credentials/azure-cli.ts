import { execa } from 'execa';
import type { AzureLogin } from './azure-login.js';

interface Account {
  readonly id: string;
  readonly tenantId: string;
  readonly isDefault: boolean;
}

/** Points the Azure CLI's sign-in at one subscription. If `az` fails here, the checks say why. */
export async function inSubscription(
  login: AzureLogin,
  subscriptionId: string | undefined,
  env: NodeJS.ProcessEnv,
): Promise<AzureLogin> {
  if (login.kind !== 'cli' || subscriptionId === undefined) return login;
  const accounts = await execa('az', ['account', 'list', '--output', 'json'], {
    env,
    stdin: 'ignore',
  })
    .then(({ stdout }) => JSON.parse(stdout) as Account[])
    .catch(() => []);
  const current = accounts.find(({ isDefault }) => isDefault)?.tenantId;
  const wanted = accounts.find(({ id }) => id.toLowerCase() === subscriptionId.toLowerCase());
  const otherTenantId = wanted?.tenantId === current ? undefined : wanted?.tenantId;
  return { ...login, subscriptionId, otherTenantId };
}
