import { Services } from '../clients/services.js';
import { findAzureLogin, findGitHubToken, type GitHubToken } from '../credentials/tokens.js';
import type { Config } from '../config/load.js';
import type { Invocation } from './invocation.js';

export interface Connection {
  readonly githubToken?: GitHubToken;
  readonly services: Services;
}

/** Finds the credentials. No service is called yet. */
export async function connect({ env, io }: Invocation, { cluster }: Config): Promise<Connection> {
  const githubToken = await findGitHubToken(env, io);
  const azure = await findAzureLogin(env, cluster.kubeContext ? { ...io, prompts: undefined } : io);
  return { githubToken, services: new Services(env, io, azure, githubToken?.value) };
}
