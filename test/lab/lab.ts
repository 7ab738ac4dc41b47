import { mkdir, mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { execa } from 'execa';
import { startActions } from './actions/actions.js';
import { azureService } from './azure/api.js';
import { azureControls, azureSnapshot } from './azure/controls.js';
import { mintToken } from './azure/login.js';
import { Azure, IDENTITY } from './azure/model.js';
import { startBlobStorage } from './blob-storage.js';
import { issueCertificates } from './certificates.js';
import { chartRepositories } from './chart-repositories.js';
import { serveControls } from './control.js';
import { isolatedEnvironment } from './environment.js';
import { githubServices } from './github/api.js';
import { githubControls, githubSnapshot } from './github/controls.js';
import { Description } from './github/description.js';
import { GitHub } from './github/model.js';
import { call, LOOPBACK, type Listener } from './http.js';
import { startCluster } from './kubernetes/cluster.js';
import { startFleet } from './kubernetes/fleet.js';
import { addFrontContext, kubernetesService } from './kubernetes/front.js';
import { buildProviderMirror } from './providers.js';
import { BLOB_HOST, GITHUB_HOSTS, startProxy } from './proxy.js';
import { installTools } from './tools.js';
import { Traffic, type Fault } from './traffic.js';

export type Lab = Awaited<ReturnType<typeof assemble>>;
type Stoppable = { stop(): Promise<void> };

/** Starts a fresh lab on free loopback ports. Its stand-ins run on the caller's event loop. */
export async function startLab(): Promise<Lab> {
  await installTools();
  const root = await mkdtemp(join(tmpdir(), 'kalypso-lab-'));
  const parts: Stoppable[] = [{ stop: () => rm(root, { recursive: true, maxRetries: 5 }) }];
  try {
    return await assemble(root, parts);
  } catch (error) {
    await stopAll(parts);
    throw error;
  }
}

async function stopAll(parts: Stoppable[]): Promise<void> {
  for (const part of parts.splice(0).reverse()) await part.stop();
}

const origin = ({ port }: Listener, scheme = 'https') => `${scheme}://${LOOPBACK}:${port}`;
export const givenFolder = (variable: string) => {
  const folder = process.env[variable];
  return folder ? resolve(process.env.INIT_CWD ?? '.', folder) : undefined;
};

async function assemble(root: string, parts: Stoppable[]) {
  const keep = <Part extends Stoppable>(part: Part) => (parts.push(part), part);
  const dir = join(root, 'work');
  const strayLog = join(root, 'strays.log');
  await Promise.all([mkdir(dir), writeFile(strayLog, '')]);

  const binaries = givenFolder('LAB_CONTROLLERS');
  if (binaries && !givenFolder('LAB_CHARTS')) {
    throw new Error(
      'LAB_CONTROLLERS needs LAB_CHARTS: only the published charts have their roles.',
    );
  }

  const certificates = await issueCertificates(root);
  const traffic = new Traffic(join(root, 'requests.jsonl'), certificates.server);
  const charts = await chartRepositories(root, {
    charts: givenFolder('LAB_CHARTS'),
    crds: givenFolder('LAB_CRDS'),
  });
  const cluster = keep(await startCluster(root, certificates));
  const github = new GitHub(join(root, 'git'));
  const description = new Description();
  const azure = new Azure((name) => fleet.cluster(name));

  const githubServiceAt = githubServices(github, description);
  const githubServer = keep(await traffic.serve(githubServiceAt));
  const azureServer = keep(await traffic.serve(() => azureService(azure)));
  const chartServer = keep(await traffic.serve(() => charts));
  const tunnels = new Map(GITHUB_HOSTS.map((host) => [host, githubServer.port]));
  const proxy = keep(await startProxy(tunnels, strayLog));
  const isolated = await isolatedEnvironment({
    dir: root,
    proxyUrl: origin(proxy, 'http'),
    authorityFile: certificates.authority.certFile,
    strayLog,
  });
  const sandbox = { dir: root, env: isolated };
  const githubApi = githubServiceAt(new URL('https://api.github.com'));
  const fleet = keep(startFleet(cluster, certificates, sandbox, { github, githubApi, binaries }));
  const actions = keep(startActions(github, sandbox));

  const controls = {
    ...githubControls(github),
    ...azureControls(azure, join(root, 'bin')),
    ...fleet.controls,
    ...actions.controls,
    azureToken: (options?: Parameters<typeof mintToken>[1]) =>
      mintToken(azure, { audience: origin(azureServer), ...options }),
    /** Starts Azurite, and returns the `config` and `env` of an azurerm backend in it. */
    async startBlobStorage() {
      const { port, env, config } = keep(await startBlobStorage(root, certificates));
      tunnels.set(BLOB_HOST, port);
      return { env, config };
    },
    /** Adds a kubeconfig context whose requests are logged and can be failed, and returns its name. */
    async startKubernetesFront(on: { cluster?: string } = {}) {
      const behind = fleet.cluster(on.cluster);
      const service = keep(kubernetesService(behind.api.url, certificates.authority.cert));
      const front = keep(await traffic.serve(() => service));
      return addFrontContext(cluster.kubeconfigFile, behind, origin(front));
    },
    fault: (fault: Fault) => traffic.addFault(fault),
    clearFaults: () => traffic.clearFaults(),
    requests: () => traffic.requests(),
    snapshot: async () => ({
      github: await githubSnapshot(github),
      azure: azureSnapshot(azure),
      ...(await fleet.snapshot()),
    }),
  };
  const controlServer = keep(await serveControls(controls));

  if (process.env.LAB_LAG_SEED) controls.setLag({ seed: Number(process.env.LAB_LAG_SEED) });
  const schedulerToken = controls.addToken({ scopes: ['repo'] });
  const promotionToken = controls.addToken({ scopes: ['repo'] });
  const memberToken = controls.addToken({ permissions: { contents: 'read', statuses: 'write' } });
  const steering = {
    GITHUB_TOKEN: controls.addToken({ scopes: ['repo', 'workflow', 'delete_repo'] }),
    GITHUB_API_URL: `${origin(githubServer)}/api/v3`,
    GITHUB_BASE_URL: `${origin(githubServer)}/`,
    KALYPSO_SCHEDULER_TOKEN: schedulerToken,
    KALYPSO_PROMOTION_TOKEN: promotionToken,
    KALYPSO_MEMBER_TOKEN: memberToken,
    TF_VAR_scheduler_token: schedulerToken,
    TF_VAR_promotion_token: promotionToken,
    TF_VAR_member_token: memberToken,
    KALYPSO_GITHUB_WRITE_DELAY_MS: '1',
    KALYPSO_FLUX_CHART_REPOSITORY: `${origin(chartServer)}/flux2`,
    KALYPSO_SCHEDULER_CHART_REPOSITORY: `${origin(chartServer)}/kalypso-scheduler`,
    ARM_METADATA_HOSTNAME: `${LOOPBACK}:${azureServer.port}`,
    ARM_CLIENT_ID: IDENTITY.clientId,
    ARM_CLIENT_SECRET: azure.clientSecret,
    ARM_TENANT_ID: IDENTITY.tenantId,
    ARM_SUBSCRIPTION_ID: IDENTITY.subscriptionId,
    ARM_PROVIDER_ENHANCED_VALIDATION: 'false',
    TF_CLI_CONFIG_FILE: await buildProviderMirror(root, givenFolder('LAB_PROVIDERS')),
    // Locking asks the registry, whatever the mirror.
    CDKTF_SKIP_PROVIDER_LOCK: 'true',
    KUBECONFIG: cluster.kubeconfigFile,
    LAB_GIT_DIR: github.gitDir,
    LAB_REQUEST_LOG: traffic.logFile,
    LAB_URL: origin(controlServer, 'http'),
  };
  const env: Record<string, string> & typeof steering = { ...isolated, ...steering };

  const client =
    (base: string, defaultToken: () => string) =>
    (method: string, path: string, body?: unknown, token = defaultToken()) => {
      const headers = token ? { authorization: `Bearer ${token}` } : {};
      const options = { method, headers, ca: certificates.authority.cert, agent: false };
      return call(base + path, options, body);
    };

  return {
    ...controls,
    /** The complete environment for a child: do not merge the caller's into it. */
    env,
    /** An empty scratch folder, removed by `stop`. */
    dir,
    /** execa, inside the lab and in `dir`. `lab.run({ reject: false })` and the like rebind it. */
    run: execa({ env, extendEnv: false, cwd: dir }),
    github: client(env.GITHUB_API_URL, () => env.GITHUB_TOKEN),
    azure: client(origin(azureServer), () => controls.azureToken()),
    kubernetes: cluster.api,
    /** The API of a cluster from `addCluster`, or of the first, which is named `lab`. */
    cluster: (name: string) => fleet.cluster(name).api,
    /** Stops everything, then throws if a call tried to leave the lab or broke GitHub's description, or a stand-in crashed. */
    async stop(): Promise<void> {
      if (parts.length === 0) return;
      const strays = new Set((await readFile(strayLog, 'utf8')).split('\n').filter(Boolean));
      await stopAll(parts);
      const problems = [
        ...[...strays].map((target) => `Stray call to ${target}`),
        ...[...description.problems].map((problem) => `Not in GitHub's description: ${problem}`),
        ...[...traffic.crashes, ...fleet.crashes(), ...actions.crashes].map(
          (crash) => `A stand-in crashed on ${crash}`,
        ),
      ];
      if (problems.length > 0) throw new Error(problems.join('\n'));
    },
  };
}
