import { nearest } from '../../base/nearest.js';
import { fullName } from '../../../constructs/github/repository-address.js';
import type { Role } from '../../../constructs/terraform/state-addresses.js';
import { API, clusterPath, subscriptionPath } from '../../services/azure/paths.js';
import { at } from '../../services/github/client.js';
import { unlessAbsent } from '../../services/http.js';
import { reachCluster } from '../../services/kubernetes/reach-cluster.js';
import { contextNames } from '../../config/kubeconfig.js';
import type { Config, SettingPath } from '../../config/load.js';
import { repositoryOf } from '../../config/stack-props.js';
import type { Advisor } from '../../config/wizard.js';
import { withSubscription } from '../../services/credentials/azure-login.js';
import { messageOf } from '../../base/errors.js';
import { connect, type Connection } from '../../services/connect.js';
import type { Invocation } from '../../base/invocation.js';

type FindObjection = (connection: Connection, config: Config) => Promise<string | undefined>;

const repositoryExists =
  (role: Role): FindObjection =>
  async ({ services, githubToken }, config) => {
    const { owner, name, create } = repositoryOf(config, role);
    if (create || !owner || !githubToken) return undefined;
    if (await unlessAbsent(services.github.repos.get(at({ owner, name })))) return undefined;
    return `${fullName({ owner, name })} does not exist, or your token cannot see it.`;
  };

const OBJECTIONS: Readonly<Partial<Record<SettingPath, FindObjection>>> = {
  'cluster.kubeContext': ({ services }, { cluster }) =>
    reachCluster(services, cluster).then(() => undefined, messageOf),
  async 'cluster.name'({ services }, { cluster }) {
    if (cluster.create || !cluster.subscriptionId) return undefined;
    if (await (await services.azure()).get(clusterPath(cluster), API.clusters)) return undefined;
    return `There is no AKS cluster ${cluster.name} in the resource group ${cluster.resourceGroup}.`;
  },
  async 'cluster.location'({ services }, { cluster }) {
    if (!cluster.subscriptionId) return undefined;
    const path = `${subscriptionPath(cluster)}/locations`;
    const regions = (await (await services.azure()).list(path, API.resources)).map(
      ({ name }) => name,
    );
    if (regions.includes(cluster.location)) return undefined;
    return `The subscription has no region ${cluster.location}. The nearest name is ${nearest(cluster.location, regions) ?? ''}.`;
  },
  'repositories.controlPlane': repositoryExists('controlPlane'),
  'repositories.gitops': repositoryExists('gitops'),
  async 'github.org'({ services, githubToken }, { github: { org } }) {
    if (!org || !githubToken) return undefined;
    const found = await unlessAbsent(services.github.users.getByUsername({ username: org }));
    return found ? undefined : `There is no organization ${org} on GitHub.`;
  },
};

/** Uses the credentials that are there and asks for none. The checks report a service that fails. */
export async function advisorFor(invocation: Invocation, start: Config): Promise<Advisor> {
  const { env, io } = invocation;
  const connection = await connect({ ...invocation, io: { ...io, prompts: undefined } }, start);
  const { github } = connection.services;
  const unknown = (error: unknown): undefined => {
    io.signal.throwIfAborted();
    io.tell({ type: 'debug', message: messageOf(error) });
  };
  return {
    contexts: () => contextNames(env),
    async organizations() {
      if (!connection.githubToken) return undefined;
      const memberships = await github
        .paginate(github.orgs.listMembershipsForAuthenticatedUser, {
          state: 'active',
          per_page: 100,
        })
        .catch(unknown);
      return memberships?.map(({ organization }) => organization.login);
    },
    async objectionTo(path, config) {
      const cluster = withSubscription(config.cluster, env);
      return OBJECTIONS[path]?.(connection, { ...config, cluster }).catch(unknown);
    },
  };
}
