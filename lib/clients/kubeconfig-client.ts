import type { RequestOptions } from 'node:https';
import { KubeConfig } from '@kubernetes/client-node';
import { type Dispatcher, request } from 'undici';
import { type Http, HttpError } from './http.js';
import { Kubernetes } from './kubernetes.js';

/** A cluster as a kubeconfig reaches it. It never reads or changes the current context of anyone's kubeconfig. */
export class KubeconfigClient extends Kubernetes {
  /** Undefined when none of the files has that context. The first file to define a name wins. */
  static fromFiles(files: readonly string[], context: string, http: Http): Kubernetes | undefined {
    const loaded = files.map((file) => {
      const one = new KubeConfig();
      one.loadFromFile(file);
      return one;
    });
    const config = new KubeConfig();
    config.loadFromOptions({
      clusters: loaded.flatMap((one) => one.clusters),
      users: loaded.flatMap((one) => one.users),
      contexts: loaded.flatMap((one) => one.contexts),
      currentContext: context,
    });
    return config.getContextObject(context) ? new KubeconfigClient(config, http) : undefined;
  }

  /** `exec` replaces the sign-in that the kubeconfig names. */
  static fromText(kubeconfig: string, http: Http, exec?: object): Kubernetes {
    const config = new KubeConfig();
    config.loadFromString(kubeconfig);
    if (exec) config.users = config.users.map(({ name }) => ({ name, exec }));
    return new KubeconfigClient(config, http);
  }

  #dispatcher?: Dispatcher;

  private constructor(
    private readonly config: KubeConfig,
    private readonly http: Http,
  ) {
    super();
  }

  async send<T>(
    method: string,
    path: string,
    body?: object,
    accept = 'application/json',
  ): Promise<T> {
    const cluster = this.config.getCurrentCluster();
    const options: RequestOptions = {};
    await this.config.applyToHTTPSOptions(options);
    const { ca, cert, key, rejectUnauthorized } = options;
    const tls = { ca, cert, key, rejectUnauthorized, servername: cluster?.tlsServerName };
    this.#dispatcher ??= this.http.retrying({
      connect: tls,
      requestTls: tls,
      httpsProxy: cluster?.proxyUrl,
    });
    const response = await request(`${cluster?.server ?? ''}${path}`, {
      method,
      dispatcher: this.#dispatcher,
      signal: this.http.io.signal,
      headers: {
        ...(options.headers as Record<string, string>),
        accept,
        'content-type': method === 'PATCH' ? 'application/merge-patch+json' : 'application/json',
      },
      body: body && JSON.stringify(body),
    });
    const text = await response.body.text();
    if (response.statusCode < 300) return JSON.parse(text) as T;
    const isStatus = String(response.headers['content-type']).includes('json');
    const message = isStatus ? (JSON.parse(text) as { message: string }).message : text.trim();
    throw new HttpError(response.statusCode, message);
  }
}
