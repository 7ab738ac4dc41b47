/** Terraform's providers. As the real ones do, they find everything by name. */
import type { Attributes } from '../../../lib/services/terraform/state.js';
import type { AzureModel } from './azure.js';
import { type GitHubModel, OWNER } from './github.js';
import { beginInstall, finishInstall, recordOf, type Release, uninstall } from './helm.js';
import type { Cluster } from './kubernetes.js';
import { child, type Item } from './ledger.js';
import { fail, found } from './wire.js';

export interface Provider {
  /** What the service has under the resource's name. */
  find(attributes: any): Item | undefined;
  /** The attributes that a create or an import learns. */
  read?(item: Item): Attributes;
  /** A first request, for a create that takes two. */
  begin?(attributes: any): void;
  create(attributes: any): Attributes | void;
  delete?(attributes: any): void;
}

export function providers(
  github: GitHubModel,
  azure: AzureModel,
  cluster: () => Cluster | undefined,
): Record<string, Provider> {
  const home = ({ repository }: any): Item | undefined => github.repository(repository);
  const holder = (given: any): Item | undefined =>
    given.environment ? child(home(given), 'environment', given.environment) : home(given);
  const variable: Provider = {
    find: (given) => child(holder(given), 'variable', given.variable_name),
    read: ({ data }) => ({ value: data.value }),
    create: (given) =>
      void github.create(found(holder(given)), 'variable', given.variable_name, {
        value: given.value,
      }),
  };
  const taken = (): never => fail(409, 'already exists - to be managed via Terraform');
  return {
    github_repository: {
      find: ({ name }) => github.repository(name),
      read: ({ id, name }) => ({ repo_id: id, full_name: `${OWNER}/${name}` }),
      create: ({ name, homepage_url }) => void github.createRepository(name, homepage_url),
    },
    github_branch: {
      find: (given) => child(home(given), 'branch', given.branch),
      read: ({ data }) => ({ sha: data.head.sha }),
      create(given) {
        const repository = found(home(given));
        const { sha } = found(github.resolve(repository, given.source_sha ?? given.source_branch));
        // The provider takes "Reference already exists" for a success.
        if (!this.find(given)) github.createBranch(repository, given.branch, sha);
        return { source_sha: sha };
      },
    },
    github_repository_file: {
      find(given) {
        const branch = child(home(given), 'branch', given.branch);
        return branch?.data.head.tree[given.file] === undefined ? undefined : branch;
      },
      create(given) {
        const { branch, file, content, commit_message: message } = given;
        if (this.find(given) && !given.overwrite_on_create) fail(422, 'refusing to overwrite');
        return { commit_sha: github.push(found(home(given)), branch, file, content, message).sha };
      },
    },
    github_actions_variable: variable,
    github_actions_environment_variable: variable,
    github_actions_secret: {
      find: (given) => child(home(given), 'secret', given.secret_name),
      create(given) {
        const created = github.putSecret(found(home(given)), given.secret_name);
        return { created_at: created.replace('T', ' ').replace('Z', ' +0000 UTC') };
      },
    },
    github_issue_label: {
      find: (given) => child(home(given), 'label', given.name),
      create: ({ name, color, description, ...given }) =>
        void github.ledger.put(found(home(given)), 'label', name, { color, description }),
    },
    github_repository_environment: {
      find: holder,
      create: (given) =>
        void github.ledger.put(found(home(given)), 'environment', given.environment, {}),
    },
    azurerm_resource_group: {
      find: ({ name }) => azure.group(name),
      read: ({ data: { id, tags } }) => ({ id, tags }),
      create: ({ name, tags }) =>
        void (azure.group(name) ? taken() : azure.createGroup(name, tags)),
    },
    azurerm_kubernetes_cluster: {
      find: (given) => azure.cluster(given.resource_group_name, given.name),
      read: ({ data: { id, tags, identity } }) => ({
        id,
        tags,
        identity: [{ principal_id: identity.principalId }],
      }),
      create(given) {
        if (this.find(given)) taken();
        azure.createCluster(given.resource_group_name, given.name, given.tags);
      },
    },
    kubernetes_namespace_v1: {
      find: ({ metadata }) => cluster()?.find('Namespace', metadata[0].name),
      read: ({ data }) => ({ metadata: [data.metadata] }),
      create: ({ metadata }) =>
        void found(cluster()).create({ kind: 'Namespace', metadata: metadata[0] }, 'Terraform'),
      delete(given) {
        cluster()?.remove(this.find(given));
      },
    },
    helm_release: {
      find: (release: Release) => recordOf(cluster(), release),
      begin: (release: Release) => beginInstall(found(cluster()), release),
      create: (release: Release) => ({
        metadata: { first_deployed: finishInstall(found(cluster()), release) },
      }),
      delete: (release: Release) => uninstall(found(cluster()), release),
    },
  };
}
