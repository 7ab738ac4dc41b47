/**
 * The state addresses of `KalypsoStack` and `MemberStack`, and what each one means. No other file
 * matches on the text of an address. This file does not import CDKTF, which is slow to load.
 */
import { controlPlaneMoves, ENVIRONMENT_KEY, environmentMoves, firstLinkMoves } from './moves.js';
import { gitopsMoves, type Move, ownershipBlock } from './moves.js';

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
  member: 'Syncs and reports',
} as const;

type Part = keyof typeof PARTS;
type Row = readonly [block: string, purpose: Purpose, part: Part, role?: Role];

const SECRET = 'module.gitops_contents.github_actions_secret.token';

/** The resources that the runner asks about by name. */
export const ADDRESS = {
  group: 'azurerm_resource_group.cluster_group',
  cluster: 'azurerm_kubernetes_cluster.cluster',
  clusterIdentity: 'terraform_data.cluster_identity',
  clusterTags: 'terraform_data.cluster_tags',
  mark: 'terraform_data.mark',
  controlPlane: 'github_repository.control_plane',
  gitops: 'github_repository.gitops',
  secret: `${SECRET}["CONTROL_PLANE_TOKEN"]`,
  fluxNamespace: 'kubernetes_namespace_v1.scheduler_flux_namespace',
  flux: 'helm_release.scheduler_flux',
  schedulerNamespace: 'kubernetes_namespace_v1.scheduler_namespace',
  scheduler: 'helm_release.scheduler',
} as const;

/** The same for a member's stack, which also has the records of the cluster and the mark. */
export const MEMBER_ADDRESS = {
  fluxNamespace: 'kubernetes_namespace_v1.member_flux_namespace',
  flux: 'helm_release.member_flux',
  secret: 'kubernetes_secret_v1.member_secret',
  workloadsSecret: 'kubernetes_secret_v1.member_workloads_secret',
  release: 'helm_release.member',
  source: 'terraform_data.member_source',
  registration: 'github_actions_variable.member_registration',
} as const;

const PREFIX: Readonly<Record<Role, string>> = { controlPlane: 'control_plane', gitops: 'gitops' };
const ENVIRONMENT_GUARD = 'terraform_data.environments';

function repositoryRows(role: Role, part: Part): Row[] {
  const own = PREFIX[role];
  const contents = `module.${own}_contents.module`;
  const environment = `module.environment_*.module.${own}`;
  return [
    [ADDRESS[role], 'repository', part, role],
    [repositoryRecord(role, 'address'), 'record', part, role],
    [repositoryRecord(role, 'id'), 'record', part, role],
    [`module.${own}.github_branch_default.main`, 'setting', part, role],
    [`${contents}.seed_branch.github_branch.this`, 'starter', part, role],
    [`${contents}.main.github_repository_file.this`, 'starter', part, role],
    [`${contents}.seed.github_repository_file.this`, 'starter', part, role],
    [`${contents}.marker.github_actions_variable.this`, 'marker', part, role],
    [`${environment}_ownership.terraform_data.record`, 'record', 'environment', role],
    [`${environment}_branch.github_branch.this`, 'starter', 'environment', role],
    [`${environment}_files.github_repository_file.this`, 'starter', 'environment', role],
    [`${environment}_marker.github_actions_variable.this`, 'marker', 'environment', role],
  ];
}

/** `*` stands for an environment's name. Resources of one kind are removed from last to first. */
// prettier-ignore
const ROWS: readonly Row[] = [
  [ADDRESS.group, 'infrastructure', 'cluster'],
  [ADDRESS.cluster, 'infrastructure', 'cluster'],
  [ADDRESS.clusterIdentity, 'record', 'cluster'],
  [ADDRESS.clusterTags, 'record', 'cluster'],
  [ADDRESS.mark, 'record', 'cluster'],
  ...repositoryRows('controlPlane', 'control-plane'),
  ['module.control_plane_contents.module.sample_branch.github_branch.this', 'starter', 'control-plane', 'controlPlane'],
  ['module.control_plane_contents.module.sample.github_repository_file.this', 'starter', 'control-plane', 'controlPlane'],
  ['module.control_plane_contents.module.preview.github_repository_file.this', 'starter', 'control-plane', 'controlPlane'],
  ['module.control_plane_contents.module.package.github_actions_variable.this', 'integration', 'control-plane', 'controlPlane'],
  // The guard of the layout is needed for as long as anything of the control plane is in state.
  ['terraform_data.layout', 'record', 'control-plane', 'controlPlane'],
  ...repositoryRows('gitops', 'gitops'),
  [SECRET, 'integration', 'gitops', 'gitops'],
  ['module.gitops_contents.github_issue_label.promoted', 'integration', 'gitops', 'gitops'],
  [ENVIRONMENT_GUARD, 'record', 'environments'],
  ['module.environment_*.github_repository_environment.settings', 'starter', 'environment', 'controlPlane'],
  ['module.environment_*.module.declaration.github_repository_file.this', 'declaration', 'environment', 'controlPlane'],
  ['module.environment_*.module.next.github_actions_environment_variable.this', 'link', 'environment', 'controlPlane'],
  ['module.environment_*.module.next.module.fallback.github_actions_variable.this', 'link', 'environment', 'controlPlane'],
  ['module.environment_*_gate.github_actions_variable.this', 'integration', 'environment', 'gitops'],
  ['module.control_plane_first_environment.github_actions_variable.this', 'link', 'environments', 'controlPlane'],
  [ADDRESS.fluxNamespace, 'infrastructure', 'flux'],
  [ADDRESS.flux, 'infrastructure', 'flux'],
  [ADDRESS.schedulerNamespace, 'infrastructure', 'scheduler'],
  [ADDRESS.scheduler, 'infrastructure', 'scheduler'],
  ['kubernetes_annotations.scheduler_restart', 'setting', 'scheduler'],
  [MEMBER_ADDRESS.fluxNamespace, 'infrastructure', 'flux'],
  [MEMBER_ADDRESS.flux, 'infrastructure', 'flux'],
  [MEMBER_ADDRESS.secret, 'infrastructure', 'member'],
  [MEMBER_ADDRESS.workloadsSecret, 'infrastructure', 'member'],
  [MEMBER_ADDRESS.release, 'infrastructure', 'member'],
  [MEMBER_ADDRESS.registration, 'integration', 'member', 'gitops'],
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

/** The records of a block. A release's holds its mark, and a GitHub resource's says that it was absent. */
function recordBlocks(block: string): string[] {
  const [type, name = ''] = block.split('.');
  const source = block === MEMBER_ADDRESS.release ? [MEMBER_ADDRESS.source] : [];
  if (type === 'helm_release') return [`terraform_data.${name}_mark`, ...source];
  if (type !== 'module') return [];
  const stored = block === SECRET ? ['module.gitops_contents.terraform_data.token_stored'] : [];
  return [ownershipBlock(block), ...stored];
}

const BLOCKS = new Map(
  ROWS.flatMap((row, order) => {
    const [block, purpose] = row;
    const records = ['record', 'setting'].includes(purpose) ? [] : recordBlocks(block);
    return [block, ...records].map((name) => [name, { row, order }] as const);
  }),
);

/** An address in its parts, as a state file has them. */
export function splitAddress(
  address: string,
): { block: string; module?: string; type: string; name: string; key?: string } | undefined {
  const [, block, module, type = '', name = '', quoted] =
    /^((?:(module\.\w+(?:\.module\.\w+)*)\.)?(\w+)\.(\w+))(?:\[(".*")\])?$/s.exec(address) ?? [];
  if (!block) return undefined;
  return { block, module, type, name, key: quoted && (JSON.parse(quoted) as string) };
}

/** Undefined for an address that this program never makes, which is someone else's. */
export function parseAddress(address: string): StateAddress | undefined {
  const { block = '', type = '', key } = splitAddress(address) ?? {};
  const named = /^module\.environment_([a-z\d]+)[._]/.exec(block)?.[1];
  const pattern = named ? block.replace(`.environment_${named}`, '.environment_*') : block;
  const found = BLOCKS.get(pattern);
  if (!found) return undefined;
  const [subject, purpose, part, role] = found.row;
  const common = { address, block, type, key, part, role, environment: named, order: found.order };
  if (block === ENVIRONMENT_GUARD) return { ...common, purpose, environment: key };
  if (subject !== pattern) {
    const recordOf = instanceAddress(subject.replace('*', named ?? ''), key);
    return { ...common, purpose: 'record', recordOf };
  }
  // Outside an environment, seeded content goes only with its repository.
  const goesAlone = named !== undefined || !REMOVED_BY[purpose]?.startsWith('env ');
  return { ...common, purpose, removedBy: goesAlone ? REMOVED_BY[purpose] : undefined };
}

const REPOSITORY_MOVES = [
  ...controlPlaneMoves(PREFIX.controlPlane),
  ...gitopsMoves(PREFIX.gitops),
  ...firstLinkMoves('control_plane_first_environment'),
];

/** The move that an address of the first layout is waiting for. */
export function moveOf(address: string): Move | undefined {
  const { block, module, name = '' } = splitAddress(address) ?? {};
  if (module) return undefined;
  const environment = /^environment_[a-z\d]+/.exec(name)?.[0];
  const moves = environment ? environmentMoves(environment) : REPOSITORY_MOVES;
  return moves.find(({ from }) => from === block);
}

/** An address as it is now, for one that a state or run record of the first layout may hold. */
export function currentAddress(address: string): string {
  const move = moveOf(address);
  return move ? move.to + address.slice(move.from.length) : address;
}

/** The ownership record of one resource. */
export function recordAddress(address: string): string {
  const { block = '', key } = parseAddress(address) ?? {};
  return instanceAddress(recordBlocks(block)[0] ?? '', key);
}

/** The record of a repository's `owner/name` in lower case, or of its id. */
export function repositoryRecord(role: Role, of: 'address' | 'id'): string {
  const own = PREFIX[role];
  return of === 'id' ? `terraform_data.${own}_id` : `module.${own}.terraform_data.address`;
}

/** The record of whether this installation, and not someone before it, declared an environment. */
export function environmentRecord(name: string, role: Role = 'controlPlane'): string {
  const block = `module.environment_${name}.module.${PREFIX[role]}_ownership.terraform_data.record`;
  return instanceAddress(block, ENVIRONMENT_KEY);
}

/** Which of the two repositories a construct is, by its logical id. */
export function roleOf(id: string): Role | undefined {
  return ROLES.find((role) => PREFIX[role] === id);
}

/** The provider that a resource or data source belongs to, such as `github`. */
export function providerOf(address: string): string {
  return /^(?:module\.\w+\.)*(?:data\.)?([a-z]+)_/.exec(address)?.[1] ?? '';
}

export function isDataSource(address: string): boolean {
  return /^(?:module\.\w+\.)*data\./.test(address);
}
