import { commandLine } from '../../base/command-line.js';
import { KalypsoError } from '../../base/errors.js';
import type { Invocation } from '../../base/invocation.js';
import { step } from '../../base/io.js';
import type { Config } from '../../config/load.js';
import { allSteps, observe, type Promotion, readPromotion, View } from '../../health/index.js';
import { inOrder, type Step } from '../../health/step.js';
import { ok, unread, type Verdict } from '../../health/verdict.js';
import { connect, type Connection } from '../../services/connect.js';
import { withSubscription } from '../../services/credentials/azure-login.js';
import { NO_GITHUB_TOKEN } from '../../services/credentials/tokens.js';
import { repositoriesOf } from '../../services/github/repositories.js';
import { isHidden, unlessHidden } from '../../services/http.js';
import { reachInstalled } from '../../services/kubernetes/reach-cluster.js';
import { gateSteps, readGates } from './gate/index.js';

export interface Health extends Connection {
  readonly steps: readonly Step[];
  /** Missing where the cluster cannot be reached. */
  readonly view?: View;
  readonly promotion?: Promotion;
  /** The environments that the cluster has and the file does not list, such as ephemeral ones. */
  readonly unlisted: readonly string[];
}

const CLUSTER = { id: 'cluster', title: 'Cluster' };

/** Every step from the cluster to each health gate. It needs neither Terraform nor state. */
export async function readHealth(invocation: Invocation, config: Config): Promise<Health> {
  const { io, env } = invocation;
  const connection = await connect(invocation, config);
  const { services, githubToken } = connection;
  if (!githubToken) throw new KalypsoError(NO_GITHUB_TOKEN);
  const { github } = services;
  const unreached = (verdict: Verdict): Health => ({
    ...connection,
    unlisted: [],
    steps: [{ ...CLUSTER, ...verdict }],
  });
  return step(io, 'health', 'Reading health', async (progress) => {
    let reached;
    try {
      reached = await reachInstalled(services, withSubscription(config.cluster, env));
    } catch (error) {
      if (isHidden(error)) return unreached(unread(error as Error));
      if (!(error instanceof KalypsoError)) throw error;
      const remedy = error.problems[0]?.remedy;
      return unreached({ state: 'stopped', message: error.message, remedy });
    }
    if (!reached) {
      const message = `There is no AKS cluster ${config.cluster.name}.`;
      return unreached({ state: 'stopped', message, remedy: `Run \`${commandLine('up')}\`.` });
    }
    const view = new View(reached.kubernetes, github, await repositoriesOf(config, github));
    const listed = config.environments.map(({ name }) => name);
    // Each environment's sync reads the same list, and reports if that is refused.
    const declared = (await unlessHidden(view.declared(config.scheduler.namespace))) ?? [];
    const unlisted = declared.filter((name) => !listed.includes(name));
    // Their layout is not known, so they are judged as brought ones.
    const others = unlisted.map((name) => ({ name, ephemeral: true, brought: true }));
    const all = { ...config, environments: [...config.environments, ...others] };
    const chain = config.environments.filter(({ ephemeral }) => !ephemeral).map(({ name }) => name);
    const [inCluster, onGitHub, { gates, warnings }] = await Promise.all([
      observe(view, () => allSteps(view, all), { signal: io.signal, progress }),
      readPromotion(github, view.repositories, config, view.kubernetes),
      readGates(github, view.repositories, chain),
    ]);
    const promotion = { ...onGitHub, warnings: [...onGitHub.warnings, ...warnings] };
    const atGates = await gateSteps(view, gates, inCluster, config.scheduler);
    const cluster = { ...CLUSTER, ...ok(`Kubernetes ${reached.version}`) };
    const steps = inOrder(
      [cluster, ...inCluster, ...promotion.steps, ...atGates],
      [...listed, ...unlisted],
    );
    return { ...connection, view, promotion, unlisted, steps };
  });
}
