import { withSubscription } from '../../services/credentials/azure-login.js';
import { reachInstalled } from '../../services/kubernetes/reach-cluster.js';
import { repositoriesOf } from '../../services/github/repositories.js';
import { type Promotion, readPromotion } from '../../health/promotion/index.js';
import { gateLinks, readGates } from './gate/index.js';
import { allLinks, type HealthLink, View } from '../../health/index.js';
import { observe } from '../../health/wait.js';
import { NO_GITHUB_TOKEN } from '../../services/credentials/tokens.js';
import type { Config } from '../../config/load.js';
import { KalypsoError } from '../../base/errors.js';
import { commandLine } from '../../base/command-line.js';
import { step } from '../../base/io.js';
import type { Invocation } from '../../base/invocation.js';
import { connect, type Connection } from '../../services/connect.js';

export interface Health extends Connection {
  readonly links: readonly HealthLink[];
  /** Missing where the cluster is the broken link. */
  readonly view?: View;
  readonly promotion?: Promotion;
  /** The environments that the cluster has and the file does not list, such as ephemeral ones. */
  readonly unlisted: readonly string[];
}

/** Every link from the cluster to each health gate. It needs neither Terraform nor state. */
export async function readHealth(invocation: Invocation, config: Config): Promise<Health> {
  const { io, env } = invocation;
  const connection = await connect(invocation, config);
  const { services, githubToken } = connection;
  if (!githubToken) throw new KalypsoError(NO_GITHUB_TOKEN);
  const cluster = { id: 'cluster', title: 'Cluster' };
  const broken = (message: string, remedy?: string): Health => ({
    ...connection,
    unlisted: [],
    links: [{ ...cluster, state: 'stopped', message, remedy }],
  });
  return step(io, 'health', 'Reading health', async (progress) => {
    let reached;
    try {
      reached = await reachInstalled(services, withSubscription(config.cluster, env));
    } catch (error) {
      if (!(error instanceof KalypsoError)) throw error;
      return broken(error.message, error.problems[0]?.remedy);
    }
    if (!reached)
      return broken(
        `There is no AKS cluster ${config.cluster.name}.`,
        `Run \`${commandLine('up')}\`.`,
      );
    const view = new View(
      reached.kubernetes,
      services.github,
      await repositoriesOf(config, services.github),
    );
    const listed = config.environments.map(({ name }) => name);
    const declared = await view.declared(config.scheduler.namespace);
    const unlisted = declared.filter((name) => !listed.includes(name));
    // Their layout is not known, so they are judged as brought ones.
    const others = unlisted.map((name) => ({ name, ephemeral: true, brought: true }));
    const all = { ...config, environments: [...config.environments, ...others] };
    const chain = config.environments.filter(({ ephemeral }) => !ephemeral).map(({ name }) => name);
    const [inCluster, onGitHub, { gates, warnings }] = await Promise.all([
      observe(view, () => allLinks(view, all), { signal: io.signal, progress }),
      readPromotion(services.github, view.repositories, config),
      readGates(services.github, view.repositories, chain),
    ]);
    const promotion = { ...onGitHub, warnings: [...onGitHub.warnings, ...warnings] };
    const atGates = await gateLinks(view, gates, inCluster, config.scheduler);
    // In the order that a commit travels: into an environment, to its pull request, and to its gate.
    const rank = ({ id }: HealthLink): number =>
      all.environments.findIndex(({ name }) => id.startsWith(`${name}:`)) -
      (id.endsWith(':promotion') ? 0.5 : 0);
    const links: HealthLink[] = [
      { ...cluster, state: 'ok', message: `Kubernetes ${reached.version}` },
      ...[...inCluster, ...promotion.links, ...atGates].sort(
        (one, other) => rank(one) - rank(other),
      ),
    ];
    return { ...connection, view, promotion, unlisted, links };
  });
}
