/**
 * Where each resource was in the first layout, which had no modules, and where it is now. `id` is
 * a construct's logical id. This file does not import CDKTF, which is slow to load.
 */

/** A `moved` block. */
export interface Move {
  readonly from: string;
  readonly to: string;
}

/** The key of the ownership record of a whole environment. */
export const ENVIRONMENT_KEY = 'environment';

/** The block of the ownership records of a resource in a module. */
export function ownershipBlock(block: string): string {
  return block.replace(
    /\w+\.(\w+)$/,
    (_, name: string) =>
      `module.${name === 'this' ? '' : `${name}_`}ownership.terraform_data.record`,
  );
}

/** A resource together with its ownership record. */
function owned(type: string, earlier: string, module: string, name = 'this'): Move[] {
  const to = `module.${module}.${type}.${name}`;
  return [
    { from: `${type}.${earlier}`, to },
    { from: `terraform_data.${earlier}_claim`, to: ownershipBlock(to) },
  ];
}

function repositoryMoves(id: string): Move[] {
  const contents = `${id}_contents.module`;
  return [
    { from: `terraform_data.${id}_address`, to: `module.${id}.terraform_data.address` },
    {
      from: `github_branch_default.${id}_default_branch`,
      to: `module.${id}.github_branch_default.main["main"]`,
    },
    ...owned('github_branch', `${id}_seed_branch`, `${contents}.seed_branch`),
    ...owned('github_repository_file', `${id}_main`, `${contents}.main`),
    ...owned('github_repository_file', `${id}_seed`, `${contents}.seed`),
    ...owned('github_actions_variable', `${id}_seeded`, `${contents}.marker`),
  ];
}

export function controlPlaneMoves(id: string): Move[] {
  return [
    ...repositoryMoves(id),
    ...owned('github_branch', `${id}_sample_branch`, `${id}_contents.module.sample_branch`),
    ...owned('github_repository_file', `${id}_sample`, `${id}_contents.module.sample`),
  ];
}

export function gitopsMoves(id: string): Move[] {
  return [
    ...repositoryMoves(id),
    ...owned('github_issue_label', `${id}_label`, `${id}_contents`, 'promoted'),
    ...owned('github_actions_secret', `${id}_secret`, `${id}_contents`, 'token'),
  ];
}

export function firstLinkMoves(id: string): Move[] {
  return owned('github_actions_variable', id, id);
}

export function linkMoves(id: string): Move[] {
  return [
    ...owned('github_actions_environment_variable', `${id}_next`, `${id}.module.next`),
    ...owned('github_actions_variable', `${id}_next_fallback`, `${id}.module.next.module.fallback`),
  ];
}

export function environmentMoves(id: string): Move[] {
  const inRepository = (side: string): Move[] => [
    {
      from: `terraform_data.${id}_${side}_new`,
      to: `module.${id}.module.${side}_ownership.terraform_data.record["${ENVIRONMENT_KEY}"]`,
    },
    ...owned('github_branch', `${id}_${side}_branch`, `${id}.module.${side}_branch`),
    ...owned('github_repository_file', `${id}_${side}_files`, `${id}.module.${side}_files`),
    ...owned('github_actions_variable', `${id}_${side}_seeded`, `${id}.module.${side}_marker`),
  ];
  const own = `${id}_control_plane`;
  return [
    ...inRepository('gitops'),
    ...inRepository('control_plane'),
    ...owned('github_repository_environment', `${own}_settings`, id, 'settings'),
    ...owned('github_repository_file', `${own}_declaration`, `${id}.module.declaration`),
    ...linkMoves(id),
  ];
}
