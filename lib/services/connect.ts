import { Services } from './services.js';
import { inSubscription } from './credentials/azure-cli.js';
import { withSubscription } from './credentials/azure-login.js';
import { findAzureLogin, findGitHubToken, type GitHubToken } from './credentials/tokens.js';
import type { StackCluster } from '../config/stack-props.js';
import type { Invocation } from '../base/invocation.js';

export interface Connection {
  readonly githubToken?: GitHubToken;
  readonly services: Services;
}

/** Finds the credentials, without asking again for `known` ones. No service is called yet. */
export async function connect(
  { env, io }: Invocation,
  { cluster }: { readonly cluster: StackCluster },
  known?: Connection,
): Promise<Connection> {
  const githubToken = known ? known.githubToken : await findGitHubToken(env, io);
  const typed = known?.services.azureLogin.kind === 'token' ? known.services.azureLogin : undefined;
  const login =
    typed ?? (await findAzureLogin(env, cluster.kubeContext ? { ...io, prompts: undefined } : io));
  const { subscriptionId } = withSubscription(cluster, env);
  const azure = cluster.kubeContext ? login : await inSubscription(login, subscriptionId, env);
  return { githubToken, services: new Services(env, io, azure, githubToken?.value) };
}
