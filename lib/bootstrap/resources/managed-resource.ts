import { z } from 'zod';
import { fullName } from '../../../constructs/github/repository-address.js';
import {
  currentAddress,
  parseAddress,
  type StateAddress,
} from '../../../constructs/terraform/state-addresses.js';

const text = z.string().optional();

const repository = z.object({
  owner: z.string(),
  name: z.string(),
  id: z.number().optional(),
  /** In place of the id, for a repository that was yet to be created. */
  mark: text,
});

const cluster = z.object({
  name: z.string(),
  resourceGroup: z.string(),
  subscriptionId: text,
  kubeContext: text,
  /** The UID of `kube-system` in a brought cluster. */
  uid: text,
});

/** Run records store these, so the schema is a stored format, and it holds no secret. */
export const managedResource = z.object({
  /** The key of its `ResourceKind`, which is the Terraform type where there is one. */
  kind: z.string(),
  /** What its service calls it. For a file, the path. */
  name: z.string(),
  /** Missing where Terraform does not know it. */
  address: z.string().transform(currentAddress).optional(),
  /** The environment that it belongs to. */
  environment: text,
  location: z.object({
    repository: repository.optional(),
    branch: text,
    githubEnvironment: text,
    cluster: cluster.optional(),
    namespace: text,
    azureId: text,
  }),
  /** What was recorded when it was made. Each kind says which of these prove that it is ours. */
  identity: z.object({
    /** What the service gave it: an id, a UID or a commit. */
    id: text,
    /** The random mark of the run that asked for it. */
    mark: text,
    /** Its whole content, for what can carry no mark. */
    value: text,
  }),
});

/** One resource that this program made or was about to make, with its own location and identity. */
export type ManagedResource = z.output<typeof managedResource>;
export type RepositoryLocation = z.output<typeof repository>;
export type ClusterLocation = z.output<typeof cluster>;

/** Its purpose, its part, and the command that removes it. Empty without an address. */
export function meaningOf({ address }: { readonly address?: string }): Partial<StateAddress> {
  return parseAddress(address ?? '') ?? {};
}

export function clusterKey({ kubeContext, resourceGroup, name }: ClusterLocation): string {
  return kubeContext ?? `${resourceGroup}/${name}`.toLowerCase();
}

/** Equal for two resources of one kind and name in one place, whoever made them. */
export function placeOf({ kind, name, location }: ManagedResource): string {
  const { repository: home, cluster: host, azureId, ...within } = location;
  const holder = home ? fullName(home) : host ? clusterKey(host) : azureId;
  const { branch, githubEnvironment, namespace } = within;
  return JSON.stringify([kind, name, holder?.toLowerCase(), branch, githubEnvironment, namespace]);
}
