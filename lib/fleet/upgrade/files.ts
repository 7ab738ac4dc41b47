/** Drafts this release's starter files, for every branch that has some. */
import { posix } from 'node:path';
import { parseRepositoryFile } from '../../base/yaml.js';
import { fullName, type RepositoryAddress } from '../../../constructs/github/repository-address.js';
import { at } from '../../services/github/client.js';
import { unlessAbsent } from '../../services/http.js';
import type { CheckedControlPlane } from '../../scheduler/model/control-plane.js';
import { isYaml } from '../../scheduler/model/read/snapshot.js';
import { refuse } from '../../base/errors.js';
import { isWorkflow } from '../proposals/access.js';
import { type BranchAddress, branchKey, type Draft, newErrors } from '../proposals/draft.js';
import { rightsOf } from '../proposals/target-rights.js';
import { BranchUpgrade, type Entry, wasOurs } from './branch.js';
import { releasedTexts, starterFiles, type TemplateFolder } from './releases.js';

export interface Installed {
  readonly gitops: RepositoryAddress;
  /** Whether `ci.package` is set. */
  readonly wantsPreview: boolean;
}

/** Returns the branches in merge order: a workflow must exist before the one that starts it. */
export async function draftStarterFiles(
  draft: Draft,
  installed: Installed,
): Promise<BranchUpgrade[]> {
  const { gitops, wantsPreview } = installed;
  const released = releasedTexts();
  const names = { controlPlane: fullName(draft.controlPlane), gitops: fullName(gitops) };
  const branches = new Map<string, BranchUpgrade>();
  const examine = async (
    branch: BranchAddress,
    folder: TemplateFolder,
    environment = '',
  ): Promise<Entry[]> => {
    const upgrade = branches.get(branchKey(branch)) ?? (await BranchUpgrade.open(draft, branch));
    if (!upgrade) return [];
    branches.set(branchKey(branch), upgrade);
    const files = starterFiles(folder, { ...names, environment }, released);
    return upgrade.examine(
      files.filter(({ path }) => !upgrade.entries.some((one) => one.file.path === path)),
    );
  };

  const { environments } = await draft.model('promoted');
  const onDefault = await examine(await defaultBranchOf(draft, gitops), 'gitops/main');
  const inEnvironments: Entry[] = [];
  for (const { name, gitops: destination } of environments) {
    if (!destination?.repository) continue;
    const branch = { repository: destination.repository, branch: destination.branch };
    if (branchKey(branch) !== branchKey({ ...branch, repository: gitops })) continue;
    const entries = await examine(branch, 'gitops/environment', name);
    addBeside(entries, entries);
    inEnvironments.push(...entries);
    await examine(branch, 'gitops/seed', name);
  }
  addBeside(onDefault, inEnvironments);
  for (const { name, branch } of environments.filter((one) => one.branch !== draft.main.branch))
    await examine({ ...draft.main, branch }, 'control-plane/seed', name);
  const onMain = await examine(draft.main, 'control-plane/main');
  addBeside(onMain, onMain);
  const preview = await examine(draft.main, 'control-plane/preview');
  if (wantsPreview) preview.forEach(add);

  for (const upgrade of branches.values()) {
    for (const entry of upgrade.entries) await draftEntry(draft, upgrade.at, entry);
    upgrade.draftRecord();
  }
  return [...branches.values()];
}

function add(entry: Entry): void {
  if (entry.decision.action === 'missing')
    entry.decision = { action: 'add', text: entry.file.current.text };
}

/** Adds a new starter file only to a folder that has other starter files. */
function addBeside(entries: readonly Entry[], neighbours: readonly Entry[]): void {
  const folders = neighbours.filter(wasOurs).map(({ file }) => posix.dirname(file.path));
  for (const entry of entries) {
    const { path, isAddition } = entry.file;
    const folder = posix.dirname(path);
    const isBeside =
      folders.includes(folder) ||
      (path.startsWith('.github/') && folders.some((one) => isWorkflow(`${one}/`)));
    if (isAddition && isBeside) add(entry);
  }
}

/**
 * Whether a generated file repeats a key, which Flux refuses. A merge causes that when the team and
 * this release have both added the key.
 */
function repeatsKeys({ environments }: CheckedControlPlane): boolean {
  return environments
    .flatMap(({ outcome }) => [...(outcome().schedule.files ?? [])])
    .filter(([path]) => isYaml(path))
    .some(([path, text = '']) =>
      parseRepositoryFile(text, path).some(({ errors }) =>
        errors.some(({ code }) => code === 'DUPLICATE_KEY'),
      ),
    );
}

/**
 * Whether a platform service would fall under Pod Security. That happens when namespace.yaml is
 * upgraded without flux.yaml, which names the services to exempt.
 */
function restrictsPlatformService({ environments }: CheckedControlPlane): boolean {
  return environments.some(({ outcome }) => {
    const { schedule } = outcome();
    return schedule.assignments
      .map((one) => rightsOf(schedule, one))
      .some(({ isAdministrator, hasPodSecurity }) => isAdministrator && hasPodSecurity);
  });
}

/** A Template that would make the scheduler, Flux or a platform service fail is left for a person. */
async function draftEntry(draft: Draft, branch: BranchAddress, entry: Entry): Promise<void> {
  const { file, before, decision } = entry;
  if (!('text' in decision)) return;
  const earlier = file.path.startsWith('templates/') ? await draft.model('promoted') : undefined;
  draft.put(branch, { path: file.path, before, after: decision.text });
  if (!earlier) return;
  const later = await draft.model('promoted');
  const isBroken = [repeatsKeys, restrictsPlatformService].some(
    (has) => has(later) && !has(earlier),
  );
  if (!isBroken && newErrors(earlier, later).length === 0) return;
  draft.withdraw(branch, file.path);
  entry.decision = { action: 'leave', reason: 'conflict' };
}

async function defaultBranchOf(
  { github }: Draft,
  repository: RepositoryAddress,
): Promise<BranchAddress> {
  const found = await unlessAbsent(github.repos.get(at(repository)));
  if (found) return { repository, branch: found.data.default_branch };
  return refuse(
    'REPOSITORY_NOT_FOUND',
    `${fullName(repository)} does not exist, or this token cannot see it.`,
    'Correct repositories.gitops, or use a token that can read it.',
  );
}
