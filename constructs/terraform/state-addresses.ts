/**
 * The state addresses of `KalypsoStack`, and what each one means. No other file matches on the
 * text of an address. This file does not import CDKTF, which is slow to load.
 */

export type Role = 'controlPlane' | 'gitops';
export const ROLES: readonly Role[] = ['controlPlane', 'gitops'];

/** The command that removes a resource. A rollback of the run that created it always can. */
const REMOVED_BY = {
  infrastructure: 'destroy',
  integration: 'destroy',
  repository: 'destroy --delete-repos',
  declaration: 'env remove',
  link: 'env remove',
  marker: 'env remove',
  starter: 'env remove --delete-branches',
  /** An attribute of another resource, which Terraform manages as a resource of its own. */
  setting: undefined,
  /** An ownership record: a `terraform_data` that exists only in state. */
  record: undefined,
} as const;

export type Purpose = keyof typeof REMOVED_BY;
export type RemovedBy = NonNullable<(typeof REMOVED_BY)[Purpose]>;

/** What users see as one unit of a plan or of progress, in the order in which they are built. */
export const PARTS = {
  cluster: 'Cluster',
  'control-plane': 'Control-plane repository',
  gitops: 'GitOps repository',
  environment: 'Environment',
  environments: 'Promotion chain',
  flux: 'Flux',
  scheduler: 'Scheduler',
} as const;

type Part = keyof typeof PARTS;
type Row = readonly [block: string, purpose: Purpose, part: Part, role?: Role];

/** The resources that the runner asks about by name. */
export const ADDRESS = {
  group: 'azurerm_resource_group.cluster_group',
  cluster: 'azurerm_kubernetes_cluster.cluster',
  clusterIdentity: 'terraform_data.cluster_identity',
  mark: 'terraform_data.mark',
  controlPlane: 'github_repository.control_plane',
  gitops: 'github_repository.gitops',
  secret: 'github_actions_secret.gitops_secret["CONTROL_PLANE_TOKEN"]',
  fluxNamespace: 'kubernetes_namespace_v1.scheduler_flux_namespace',
  flux: 'helm_release.scheduler_flux',
  schedulerNamespace: 'kubernetes_namespace_v1.scheduler_namespace',
  scheduler: 'helm_release.scheduler',
} as const;

const PREFIX: Readonly<Record<Role, string>> = { controlPlane: 'control_plane', gitops: 'gitops' };
const ENVIRONMENT_GUARD = 'terraform_data.environments';

function repositoryRows(role: Role, part: Part): Row[] {
  const [own, environment] = [PREFIX[role], `environment_*_${PREFIX[role]}`];
  return [
    [ADDRESS[role], 'repository', part, role],
    [`terraform_data.${own}_address`, 'record', part, role],
    [`terraform_data.${own}_id`, 'record', part, role],
    [`github_branch_default.${own}_default_branch`, 'setting', part, role],
    [`github_branch.${own}_seed_branch`, 'starter', part, role],
    [`github_repository_file.${own}_main`, 'starter', part, role],
    [`github_repository_file.${own}_seed`, 'starter', part, role],
    [`github_actions_variable.${own}_seeded`, 'marker', part, role],
    [`terraform_data.${environment}_new`, 'record', 'environment', role],
    [`github_branch.${environment}_branch`, 'starter', 'environment', role],
    [`github_repository_file.${environment}_files`, 'starter', 'environment', role],
    [`github_actions_variable.${environment}_seeded`, 'marker', 'environment', role],
  ];
}

/** `*` stands for an environment's name. Resources of one kind are removed from last to first. */
// prettier-ignore
const ROWS: readonly Row[] = [
  [ADDRESS.group, 'infrastructure', 'cluster'],
  [ADDRESS.cluster, 'infrastructure', 'cluster'],
  [ADDRESS.clusterIdentity, 'record', 'cluster'],
  [ADDRESS.mark, 'record', 'cluster'],
  ...repositoryRows('controlPlane', 'control-plane'),
  ['github_branch.control_plane_sample_branch', 'starter', 'control-plane', 'controlPlane'],
  ['github_repository_file.control_plane_sample', 'starter', 'control-plane', 'controlPlane'],
  ...repositoryRows('gitops', 'gitops'),
  ['github_actions_secret.gitops_secret', 'integration', 'gitops', 'gitops'],
  ['github_issue_label.gitops_label', 'integration', 'gitops', 'gitops'],
  [ENVIRONMENT_GUARD, 'record', 'environments'],
  ['github_repository_environment.environment_*_control_plane_settings', 'starter', 'environment', 'controlPlane'],
  ['github_repository_file.environment_*_control_plane_declaration', 'declaration', 'environment', 'controlPlane'],
  ['github_actions_environment_variable.environment_*_next', 'link', 'environment', 'controlPlane'],
  ['github_actions_variable.environment_*_next_fallback', 'link', 'environment', 'controlPlane'],
  ['github_actions_variable.control_plane_first_environment', 'link', 'environments', 'controlPlane'],
  [ADDRESS.fluxNamespace, 'infrastructure', 'flux'],
  [ADDRESS.flux, 'infrastructure', 'flux'],
  [ADDRESS.schedulerNamespace, 'infrastructure', 'scheduler'],
  [ADDRESS.scheduler, 'infrastructure', 'scheduler'],
  ['kubernetes_annotations.scheduler_restart', 'setting', 'scheduler'],
];

export interface StateAddress {
  readonly address: string;
  /** The address without its key. */
  readonly block: string;
  readonly type: string;
  readonly key?: string;
  readonly purpose: Purpose;
  readonly removedBy?: RemovedBy;
  readonly part: Part;
  /** The repository that it is in. */
  readonly role?: Role;
  /** The environment that it belongs to. A link belongs to the one that it leads from. */
  readonly environment?: string;
  /** Its position among the stack's resources. */
  readonly order: number;
  /** For the ownership record of a single resource, that resource's address. */
  readonly recordOf?: string;
}

export function instanceAddress(block: string, key?: string | number): string {
  return key === undefined ? block : `${block}[${JSON.stringify(key)}]`;
}

/** A release's record holds its mark, and a GitHub resource's says that it was absent. */
function recordBlock(block: string): string {
  const [type, name = ''] = block.split('.');
  return `terraform_data.${name}_${type === 'helm_release' ? 'mark' : 'claim'}`;
}

const BLOCKS = new Map(
  ROWS.flatMap((row, order) => {
    const [block, purpose] = row;
    const hasRecord = !['record', 'setting', 'repository'].includes(purpose);
    return [block, ...(hasRecord ? [recordBlock(block)] : [])].map(
      (name) => [name, { row, order }] as const,
    );
  }),
);

/** Undefined for an address that this program never makes, which is someone else's. */
export function parseAddress(address: string): StateAddress | undefined {
  const [, block = '', type = '', quoted] = /^((\w+)\.\w+)(?:\[(".*")\])?$/s.exec(address) ?? [];
  const named = /\.environment_([a-z\d]+)_/.exec(block)?.[1];
  const pattern = named ? block.replace(`.environment_${named}_`, '.environment_*_') : block;
  const found = BLOCKS.get(pattern);
  if (!found) return undefined;
  const [subject, purpose, part, role] = found.row;
  const key = quoted && (JSON.parse(quoted) as string);
  const environment = block === ENVIRONMENT_GUARD ? key : named;
  const common = { address, block, type, key, part, role, environment, order: found.order };
  if (subject !== pattern) {
    const recordOf = instanceAddress(subject.replace('*', named ?? ''), key);
    return { ...common, purpose: 'record', recordOf };
  }
  // Outside an environment, seeded content goes only with its repository.
  const goesAlone = environment !== undefined || !REMOVED_BY[purpose]?.startsWith('env ');
  return { ...common, purpose, removedBy: goesAlone ? REMOVED_BY[purpose] : undefined };
}

/** The ownership record of one resource. */
export function recordAddress(address: string): string {
  const { block = '', key } = parseAddress(address) ?? {};
  return instanceAddress(recordBlock(block), key);
}

/** The record of a repository's `owner/name` in lower case, or of its id. */
export function repositoryRecord(role: Role, of: 'address' | 'id'): string {
  return `terraform_data.${PREFIX[role]}_${of}`;
}

/** The record of whether this installation, and not someone before it, declared an environment. */
export function environmentRecord(name: string, role: Role = 'controlPlane'): string {
  return `terraform_data.environment_${name}_${PREFIX[role]}_new`;
}

/** The provider that a resource or data source belongs to, such as `github`. */
export function providerOf(address: string): string {
  return /^(?:data\.)?([a-z]+)_/.exec(address)?.[1] ?? '';
}
