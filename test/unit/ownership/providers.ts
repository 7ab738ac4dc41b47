/** Terraform's providers. As the real ones do, they find everything by name. */
import type { Attributes } from '../../../lib/services/terraform/state.js';
import type { AzureModel } from './azure.js';
import type { Release } from './charts.js';
import { type GitHubModel, OWNER } from './github.js';
import * as helm from './helm.js';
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
  /** The attributes whose change is made in place, and those whose change needs a new resource. */
  readonly updatedBy?: readonly string[];
  readonly replacedBy?: readonly string[];
  update?(attributes: any): void;
  delete(attributes: any): void;
}

export function providers(
  github: GitHubModel,
  azure: AzureModel,
  cluster: () => Cluster | undefined,
): Record<string, Provider> {
  const home = ({ repository }: any): Item | undefined => github.repository(repository);
  const holder = (given: any): Item | undefined =>
    given.environment ? child(home(given), 'environment', given.environment) : home(given);
  const { ledger } = github;
  const variable: Partial<Provider> = {
    updatedBy: ['value'],
    update: (given) => void ledger.update(found(variable.find?.(given)), { value: given.value }),
    find: (given) => child(holder(given), 'variable', given.variable_name),
    read: ({ data }) => ({ value: data.value }),
    create: (given) =>
      void github.create(found(holder(given)), 'variable', given.variable_name, {
        value: given.value,
      }),
  };
  const taken = (): never => fail(409, 'already exists - to be managed via Terraform');
  const putEnvironment = ({ environment, reviewers: [ids], ...given }: any): void => {
    const reviewers = (ids?.users ?? []).map((id: number) => ({ type: 'User', id }));
    ledger.put(found(home(given)), 'environment', environment, { reviewers });
  };
  const object = (kind: string): Partial<Provider> => {
    const find = ({ metadata: [{ name, namespace }] }: any) =>
      cluster()?.find(kind, name, namespace);
    return {
      find,
      read: ({ data }) => ({ metadata: [data.metadata] }),
      create: ({ metadata, data }) =>
        void found(cluster()).create(
          { kind, metadata: metadata[0], data: encoded(data) },
          'Terraform',
        ),
      updatedBy: ['data'],
      update: (given) => void ledger.update(found(find(given)), { data: encoded(given.data) }),
      delete: (given) => cluster()?.remove(find(given)),
    };
  };
  /** An attribute of another resource, which the world does not keep. */
  const setting = (find: Provider['find']): Provider => ({ find, create() {}, delete() {} });
  const all: Record<string, Partial<Provider>> = {
    github_branch_default: setting(home),
    kubernetes_annotations: setting(() => cluster()?.item),
    github_repository: {
      find: ({ name }) => github.repository(name),
      read: ({ id, name, data: { visibility } }) => ({
        repo_id: id,
        full_name: `${OWNER}/${name}`,
        visibility,
      }),
      create: ({ name, homepage_url, visibility }) =>
        void github.createRepository(name, homepage_url, visibility),
      updatedBy: ['visibility'],
      update: ({ name, visibility }) =>
        void ledger.update(found(github.repository(name)), { visibility }),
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
      replacedBy: ['plaintext_value'],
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
      read({ data: { reviewers = [] } }) {
        const users = reviewers.map(({ id }: { id: number }) => id);
        return { reviewers: users.length > 0 ? [{ users }] : [] };
      },
      create: putEnvironment,
      updatedBy: ['reviewers'],
      update: putEnvironment,
    },
    azurerm_resource_group: {
      find: ({ name }) => azure.group(name),
      read: ({ data: { id, tags } }) => ({ id, tags }),
      create: ({ name, tags }) =>
        void (azure.group(name) ? taken() : azure.createGroup(name, tags)),
    },
    azurerm_kubernetes_cluster: {
      find: (given) => azure.cluster(given.resource_group_name, given.name),
      replacedBy: ['name', 'resource_group_name'],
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
    kubernetes_namespace_v1: object('Namespace'),
    kubernetes_secret_v1: object('Secret'),
    helm_release: {
      find: (release: Release) => helm.recordOf(cluster(), release),
      read: (record) => ({ metadata: { first_deployed: helm.firstDeployed(record) } }),
      begin: (release: Release) => helm.beginInstall(found(cluster()), release),
      create: (release: Release) => void helm.finishInstall(found(cluster()), release),
      updatedBy: ['values', 'version', 'set_sensitive'],
      update: (release: Release) => helm.upgrade(found(cluster()), release),
      delete: (release: Release) => helm.uninstall(found(cluster()), release),
    },
  };
  for (const provider of Object.values(all))
    provider.delete ??= (given) => ledger.remove(provider.find?.(given));
  return all as Record<string, Provider>;
}

function encoded(data?: Record<string, string>): object | undefined {
  return data && Object.fromEntries(Object.entries(data).map(([key, is]) => [key, btoa(is)]));
}
