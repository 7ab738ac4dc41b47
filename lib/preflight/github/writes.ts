import {
  declarationPath,
  MAIN_BRANCH,
  SAMPLE_BRANCH,
  SEED_BRANCH,
} from '../../../constructs/layout.js';
import { readFolder } from '../../../constructs/templates.js';
import type { Role } from '../../../constructs/terraform/state-addresses.js';
import type { State } from '../../terraform/state.js';
import type { FoundRepository } from './repositories.js';
import type { BranchWrite } from './rules.js';

const FOLDERS: Readonly<Record<Role, string>> = { controlPlane: 'control-plane', gitops: 'gitops' };

/** The branches and files that this run is to seed in one repository, if nothing is there yet. */
export function plannedWrites(
  state: State,
  role: Role,
  { kind }: FoundRepository,
  added: readonly string[],
): BranchWrite[] {
  const isSeeded =
    kind === 'brought' ||
    state.addresses.some(
      (one) => one.purpose === 'marker' && one.role === role && !one.environment,
    );
  if (isSeeded && added.length === 0) return [];
  const filesOf = (folder: string): string[] =>
    Object.keys(readFolder(`${FOLDERS[role]}/${folder}`));
  const cut = (branch: string, folder: string): BranchWrite => ({
    branch,
    isNew: true,
    files: filesOf(folder),
  });
  const isControlPlane = role === 'controlPlane';
  const onMain = [
    ...(isSeeded ? [] : filesOf('main')),
    ...(isControlPlane ? added.map(declarationPath) : []),
  ];
  return [
    ...(onMain.length > 0 ? [{ branch: MAIN_BRANCH, isNew: false, files: onMain }] : []),
    ...(isSeeded ? [] : [cut(SEED_BRANCH, 'seed')]),
    ...(isSeeded || !isControlPlane ? [] : [cut(SAMPLE_BRANCH, 'sample')]),
    ...added.map((name) => cut(name, 'environment')),
  ];
}
