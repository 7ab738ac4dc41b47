/**
 * A world whose GitHub and Azure are the lab's stand-ins, which know tokens, rulesets and quotas.
 * The world's Terraform cannot write to them, so it serves commands that end before an apply.
 */
import { createServer, type IncomingMessage } from 'node:http';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { Azure } from '../../../lib/services/azure/client.js';
import { azureService } from '../../lab/azure/api.js';
import { azureControls } from '../../lab/azure/controls.js';
import { mintToken } from '../../lab/azure/login.js';
import { Azure as Subscription, IDENTITY } from '../../lab/azure/model.js';
import { githubServices } from '../../lab/github/api.js';
import { githubControls, githubSnapshot } from '../../lab/github/controls.js';
import { GitHub } from '../../lab/github/model.js';
import { listen, LOOPBACK, Refusal, type Reply, type Request } from '../../lab/http.js';
import type { Service } from '../../lab/traffic.js';
import { KubernetesApi } from './kubernetes.js';
import { fail } from './wire.js';
import { World } from './world.js';

const AZURE = 'https://127.0.0.1:9';

/** The world has the lab's account, tokens and context `lab`, and no configuration file. */
export async function startStandIns() {
  const world = new World();
  world.delete('kalypso.yaml');
  const cluster = world.addContext('lab');
  const github = new GitHub(join(world.scratch, 'repositories'));
  const subscription = new Subscription(() => undefined as never);
  const charts = new Map<string, string | Buffer>();
  const state = { writes: [] as string[], denied: undefined as RegExp | undefined };

  let requests = 0;

  async function exchange(service: Service, request: Request): Promise<Reply> {
    requests++;
    if (state.denied?.test(request.path)) return { status: 403, body: { message: 'Forbidden' } };
    if (request.method !== 'GET') state.writes.push(`${request.method} ${request.path}`);
    return service.handle(request).catch((error) => {
      if (error instanceof Refusal) return error.reply;
      throw error;
    });
  }

  // The lab holds this stand-in to GitHub's description, which is too large to load here.
  const serviceAt = githubServices(github, { check() {} } as never);
  async function answer(incoming: IncomingMessage): Promise<Reply> {
    const url = new URL(`http://${incoming.headers.host}${incoming.url}`);
    if (url.pathname.startsWith('/charts/'))
      return { status: charts.has(url.pathname) ? 200 : 404, body: charts.get(url.pathname) };
    const service = serviceAt(url);
    return exchange(service, {
      method: incoming.method!,
      base: url.origin + service.prefix,
      path: url.pathname.slice(service.prefix?.length),
      query: url.searchParams,
      headers: incoming.headers,
      body: await buffer(incoming),
    });
  }
  const server = await listen(
    createServer(async (incoming, response) => {
      const { status, headers, body = '' } = await answer(incoming);
      const isJson = typeof body !== 'string' && !Buffer.isBuffer(body);
      response.writeHead(status, {
        ...(isJson && { 'content-type': 'application/json' }),
        ...headers,
      });
      response.end(isJson ? JSON.stringify(body) : body);
    }),
  );

  class StandInAzure extends Azure {
    override async send(method: string, path: string, version: string): Promise<any> {
      const url = new URL(path, AZURE);
      url.searchParams.set('api-version', version);
      const headers = { authorization: mintToken(subscription, { audience: AZURE }) };
      const request = { method, headers, base: AZURE, path: url.pathname, query: url.searchParams };
      const reply = await exchange(azureService(subscription), { ...request, body: Buffer.of() });
      const body: any = JSON.parse(JSON.stringify(reply.body ?? {}));
      return reply.status < 300
        ? body
        : fail(reply.status, `${body.error?.code}: ${body.error?.message}`);
    }
  }
  world.connect = (wire) => ({
    azure: () => new StandInAzure(AZURE, { getToken: async () => null }, '', AbortSignal.any([])),
    kubernetes: () => new KubernetesApi(cluster, wire),
  });

  const controls = { ...githubControls(github), ...azureControls(subscription, world.scratch) };
  const origin = `http://${LOOPBACK}:${server.port}`;
  Object.assign(world.env, {
    GITHUB_API_URL: `${origin}/api/v3`,
    GITHUB_TOKEN: controls.addToken({ scopes: ['repo', 'workflow', 'delete_repo'] }),
    KALYPSO_SCHEDULER_TOKEN: controls.addToken({ scopes: ['repo'] }),
    KALYPSO_PROMOTION_TOKEN: controls.addToken({ scopes: ['repo'] }),
    KALYPSO_FLUX_CHART_REPOSITORY: 'oci://127.0.0.1/charts',
    KALYPSO_SCHEDULER_CHART_REPOSITORY: 'oci://127.0.0.1/charts',
    ARM_SUBSCRIPTION_ID: IDENTITY.subscriptionId,
  });

  return {
    ...controls,
    world,
    cluster,
    /** Serves these files, and only these, as a Helm repository. Returns its address. */
    serveChart(files: Record<string, string | Buffer>): string {
      charts.clear();
      for (const [name, content] of Object.entries(files)) charts.set(`/charts/${name}`, content);
      return `${origin}/charts`;
    },
    /** How many requests the stand-ins have had. */
    requests: () => requests,
    snapshot: async () => ({ github: await githubSnapshot(github) }),
    /** As `world.cli`. `requested` has every request but GETs, and a path that is `denied` gets a 403. */
    async cli(line: string, env: NodeJS.ProcessEnv = {}, denied?: RegExp) {
      Object.assign(state, { writes: [], denied });
      return { ...(await world.cli(line, { env })), requested: state.writes };
    },
    async stop(): Promise<void> {
      await server.stop();
      world.close();
    },
  };
}
