import { execa } from 'execa';
import { azureVariable, claimsOf } from '../../../services/credentials/azure-login.js';
import { API } from '../../../services/azure/paths.js';
import { statusOf } from '../../../services/http.js';
import { messageOf } from '../../../base/errors.js';
import { ADDRESS } from '../../../../constructs/terraform/state-addresses.js';
import { type Check, problem, type SyncCheck } from '../check.js';
import type { CheckContext } from '../context.js';
import { requireTool } from '../prerequisites.js';

interface Subscription {
  readonly subscriptionId: string;
  readonly displayName: string;
  readonly state: string;
}

const NEW_TOKEN =
  'Unset AZURE_TOKEN and use `az login`, whose sign-in renews itself. Or, because az repeats its token, sign out of all accounts with `az account clear`, run `az login`, and set it from `az account get-access-token --query accessToken --output tsv`.';

/** A cluster takes about ten minutes to create, and the token cannot be renewed meanwhile. */
const MINUTES_TO_CREATE = 20;

/** Signs in and settles on a subscription. Undefined, with a problem, when there is none to use. */
export async function* findSubscription(context: CheckContext): Check<string | undefined> {
  const { services, cluster, env } = context;
  if (!(yield* canSignIn(context))) return undefined;
  let visible: Subscription[];
  try {
    visible = await (await services.azure()).list<Subscription>('/subscriptions', API.resources);
  } catch (error) {
    const refused =
      statusOf(error) === 401 ||
      /^(Authentication|CredentialUnavailable)/.test((error as Error).name);
    if (!refused) throw error;
    yield problem(
      'AZURE_LOGIN_FAILED',
      `Azure did not accept the ${services.azureLogin.kind} sign-in: ${messageOf(error)}`,
      'Run `az login`, or set AZURE_TOKEN, or ARM_TENANT_ID, ARM_CLIENT_ID and ARM_CLIENT_SECRET.',
    );
    return undefined;
  }

  const id =
    cluster.subscriptionId ??
    azureVariable(env, 'SUBSCRIPTION_ID') ??
    (await choose(context, visible));
  const subscription = visible.find(
    ({ subscriptionId }) => subscriptionId.toLowerCase() === id?.toLowerCase(),
  );
  if (subscription && ['Enabled', 'PastDue'].includes(subscription.state))
    return subscription.subscriptionId;
  const reason = subscription ? `is ${subscription.state}` : 'is not visible to this sign-in';
  const known = visible.map((one) => `${one.subscriptionId} (${one.displayName})`).join(', ');
  yield problem(
    'AZURE_SUBSCRIPTION_UNUSABLE',
    `${id ? `The subscription ${id} ${reason}` : 'No subscription is chosen'}. Visible: ${known || 'none'}.`,
    id === undefined
      ? 'Set ARM_SUBSCRIPTION_ID, or cluster.subscriptionId.'
      : subscription
        ? 'Reactivate it in the Azure portal, or name another in cluster.subscriptionId.'
        : 'Correct ARM_SUBSCRIPTION_ID or cluster.subscriptionId, or sign in to the tenant that it belongs to.',
  );
  return undefined;
}

function* canSignIn({ services, env, cluster, state }: CheckContext): SyncCheck<boolean> {
  const login = services.azureLogin;
  if (login.kind === 'cli') {
    return yield* requireTool(
      'az',
      'to sign in to Azure, unless AZURE_TOKEN or a service principal is set',
      env,
    );
  }
  if (login.kind === 'certificate' && !(login.pkcs12Path && login.pemPath)) {
    yield problem(
      'AZURE_LOGIN_FAILED',
      "A certificate is needed in two forms: Terraform reads only PKCS#12, and Azure's SDK only PEM.",
      'Set ARM_CLIENT_CERTIFICATE_PATH to the .pfx file, and AZURE_CLIENT_CERTIFICATE_PATH to the .pem file.',
    );
    return false;
  }
  if (login.kind !== 'token') return true;
  const claims = claimsOf(login.token);
  const minutesLeft = Math.floor(((claims?.exp ?? 0) - Date.now() / 1000) / 60);
  const audience = env.ARM_METADATA_HOSTNAME ?? '//management.';
  const willCreate = cluster.create && !state.has(ADDRESS.cluster);
  const fault = !claims?.exp
    ? 'is not an Azure access token'
    : !claims.aud?.includes(audience) && !claims.aud?.includes('//management.')
      ? `is for ${claims.aud ?? 'nothing'}, not for Azure Resource Manager`
      : minutesLeft < 0
        ? 'has expired'
        : willCreate && minutesLeft < MINUTES_TO_CREATE
          ? `expires in ${minutesLeft} minutes, too soon to create a cluster`
          : undefined;
  if (fault) yield problem('AZURE_LOGIN_FAILED', `AZURE_TOKEN ${fault}.`, NEW_TOKEN);
  return !fault;
}

async function choose(
  { services, env, io }: CheckContext,
  visible: readonly Subscription[],
): Promise<string | undefined> {
  if (visible.length <= 1) return visible[0]?.subscriptionId;
  if (services.azureLogin.kind === 'cli') {
    return (
      await execa('az', ['account', 'show', '--query', 'id', '--output', 'tsv'], { env })
    ).stdout.trim();
  }
  const choices = visible.map((one) => ({ value: one.subscriptionId, label: one.displayName }));
  return io.prompts?.choose('Which Azure subscription?', choices);
}
