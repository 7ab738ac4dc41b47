import type { IncomingHttpHeaders, IncomingMessage } from 'node:http';
import { Agent, request } from 'node:https';
import { buffer } from 'node:stream/consumers';
import type { Service } from '../traffic.js';
import { addContext, type Cluster } from './cluster.js';

const OF_ONE_CONNECTION = ['host', 'connection', 'keep-alive', 'transfer-encoding'];

const forwarded = (headers: IncomingHttpHeaders) =>
  Object.fromEntries(
    Object.entries(headers)
      .filter(([name]) => !OF_ONE_CONNECTION.includes(name))
      .map(([name, value]) => [name, String(value)]),
  );

/** Passes each request on to the API server, with the caller's own token. */
export function kubernetesService(url: string, ca: string): Service & { stop(): Promise<void> } {
  // Idle connections are dropped well before the API server closes them, which would race with a reuse.
  const agent = new Agent({ keepAlive: true, timeout: 20_000, ca });
  return {
    name: 'kubernetes',
    errorBody: (code, message) => ({
      apiVersion: 'v1',
      kind: 'Status',
      status: 'Failure',
      reason: message.replaceAll(' ', ''),
      message,
      code,
    }),
    async handle({ method, path, query, headers, body }) {
      const options = { method, agent, headers: forwarded(headers) };
      const response = await new Promise<IncomingMessage>((resolve, reject) => {
        request(`${url}${path}?${query}`, options, resolve).on('error', reject).end(body);
      });
      const isEndless = ['watch', 'follow'].some((name) => /^(1|true)$/.test(`${query.get(name)}`));
      return {
        status: response.statusCode!,
        headers: forwarded(response.headers),
        body: isEndless ? response : await buffer(response),
      };
    },
    stop: async () => agent.destroy(),
  };
}

/** Only callers who name the new context use the front. */
export function addFrontContext(kubeconfigFile: string, cluster: Cluster, server: string): string {
  const context = `${cluster.name}-front`;
  // TLS ends at the front, so a client certificate would not reach the API server.
  const added: any = cluster.kubeconfig(context, { user: { token: cluster.token } });
  added.clusters[0].cluster.server = server;
  addContext(kubeconfigFile, added);
  return context;
}
