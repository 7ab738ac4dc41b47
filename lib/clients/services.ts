import { existsSync } from 'node:fs';
import { AKS_SERVER_ID } from '../../constructs/layout.js';
import { type AzureLogin, kubeloginEnvironment } from '../credentials/azure-login.js';
import { clusterPath, type AksLocation } from './azure-paths.js';
import type { Azure } from './azure.js';
import { connectGitHub, type GitHub } from './github.js';
import type { Kubernetes } from './kubernetes.js';
import { githubApiUrl } from '../credentials/tokens.js';
import { kubeconfigPaths } from '../config/kubeconfig.js';
import { KalypsoError } from '../errors.js';
import { shellWord } from '../command-line.js';
import type { Io } from '../io.js';
import { Http } from './http.js';

export interface ClusterAccess extends AksLocation {
  readonly kubeContext?: string;
  readonly auth?: string;
}

/** The clients of one run. Those of Azure and Kubernetes are slow to load, so they load on use. */
export class Services {
  readonly github: GitHub;
  readonly http: Http;
  #azure?: Promise<Azure>;

  constructor(
    private readonly env: NodeJS.ProcessEnv,
    io: Io,
    readonly azureLogin: AzureLogin,
    githubToken: string | undefined,
  ) {
    this.http = new Http(env, io);
    this.github = this.githubAs(githubToken);
  }

  githubAs(token: string | undefined): GitHub {
    return connectGitHub(token, githubApiUrl(this.env), this.http);
  }

  azure(): Promise<Azure> {
    this.#azure ??= import('./azure-sign-in.js').then(({ signInToAzure }) =>
      signInToAzure(this.azureLogin, this.env, this.http),
    );
    return this.#azure;
  }

  async kubernetes(cluster: ClusterAccess): Promise<Kubernetes> {
    const { KubeconfigClient } = await import('./kubeconfig-client.js');
    if (cluster.kubeContext === undefined) {
      const kubeconfig = await (await this.azure()).kubeconfig(clusterPath(cluster));
      const exec = cluster.auth === 'entra' ? this.#kubelogin() : undefined;
      return KubeconfigClient.fromText(kubeconfig, this.http, exec);
    }
    const files = kubeconfigPaths(this.env);
    const found = KubeconfigClient.fromFiles(
      files.filter(existsSync),
      cluster.kubeContext,
      this.http,
    );
    if (found) return found;
    throw new KalypsoError({
      code: 'CLUSTER_NOT_FOUND',
      message: `There is no context ${shellWord(cluster.kubeContext)} in ${files.join(' or ')}.`,
      remedy: 'Pick one from `kubectl config get-contexts`, or set KUBECONFIG.',
    });
  }

  #kubelogin(): object {
    return {
      command: 'kubelogin',
      args: ['get-token', '--login', 'azurecli', '--server-id', AKS_SERVER_ID],
      env: Object.entries(kubeloginEnvironment(this.azureLogin)).map(([name, value]) => ({
        name,
        value,
      })),
    };
  }
}
