import { readFile, writeFile } from 'node:fs/promises';
import type { IncomingHttpHeaders, IncomingMessage } from 'node:http';
import { Agent, request } from 'node:https';
import { buffer } from 'node:stream/consumers';
import { parse, stringify } from 'yaml';
import type { Service } from '../traffic.js';
import type { Cluster } from './cluster.js';

const CONTEXT = 'lab-front';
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

/** The current context stays as it is, so that only callers who name this one use the front. */
export async function addFrontContext(cluster: Cluster, server: string): Promise<string> {
  // TLS ends at the front, so a client certificate would not reach the API server.
  const added: any = cluster.kubeconfig(CONTEXT, { user: { token: cluster.token } });
  added.clusters[0].cluster.server = server;
  const kubeconfig = parse(await readFile(cluster.kubeconfigFile, 'utf8'));
  for (const list of ['clusters', 'users', 'contexts']) {
    const others = kubeconfig[list].filter(({ name }: any) => name !== CONTEXT);
    kubeconfig[list] = [...others, ...added[list]];
  }
  await writeFile(cluster.kubeconfigFile, stringify(kubeconfig, { lineWidth: 0 }));
  return CONTEXT;
}
