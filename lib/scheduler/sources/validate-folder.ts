import { MAIN_BRANCH } from '../../../constructs/layout.js';
import { groupBy } from '../../base/collections.js';
import { checkControlPlane, type CheckedControlPlane, summarize } from '../model/control-plane.js';
import { checkEnvironment } from '../model/environment.js';
import { error, type Finding, isError, tidy } from '../model/finding.js';
import { repositoryKey } from '../model/read/addresses.js';
import { Branch, isDeclaration } from '../model/read/branch.js';
import { type Clone, cloneAround } from './clone.js';
import { built } from '../model/read/kustomize.js';
import {
  ClonedRepository,
  type Folder,
  type LocalRepository,
  openFolder,
  subfolderOf,
  withoutHistory,
} from './local-repository.js';
import { LocalSources } from './local-sources.js';
import { hasKind, validOfKind } from '../model/read/manifest.js';
import type { Snapshot } from '../model/read/snapshot.js';
import type { ModelOptions, Sources } from '../model/read/sources.js';
import { SourceFolders } from './source-folders.js';
import { notChecked } from '../model/read/sync.js';

export interface FolderOptions extends ModelOptions {
  /** The environment variables for git. */
  readonly env?: NodeJS.ProcessEnv;
  /** Folders to read in place of repositories, by address. */
  readonly sourceFolders?: ReadonlyMap<string, string>;
  /** Reads what no folder has. Without it, nothing is fetched. */
  readonly remote?: () => Promise<Sources>;
}

export async function validateFolder(
  folder: string,
  options: FolderOptions = {},
): Promise<Finding[]> {
  return (await checkFolder(folder, options)).findings;
}

/** Reads a clone, one branch, or several branches if main is one of the folder's subfolders. */
export async function checkFolder(
  path: string,
  options: FolderOptions,
): Promise<CheckedControlPlane> {
  const [folder, sourceFolders] = await Promise.all([
    openFolder(path, options.env ?? {}),
    SourceFolders.open(options.sourceFolders, options.env),
  ]);
  const checked = await checkLayout(folder, (main, own) => {
    const ownKeys = main ? ownKeysOf(main, folder.clone) : new Set<string>();
    const folderOf = (key: string): LocalRepository | undefined =>
      sourceFolders.get(key) ?? (ownKeys.has(key) ? own : undefined);
    return new LocalSources(folderOf, ownKeys, options, options.remote);
  });
  const root = !folder.clone && checked.findings.some(isError) ? cloneAround(path) : undefined;
  const reason = `this folder is only a part of the clone ${root ?? ''}`;
  const part = root ? [notChecked({}, reason, 'If that is the control plane, give its root.')] : [];
  const findings = [...folder.findings, ...part, ...checked.findings, ...sourceFolders.unused];
  return { ...checked, findings: tidy(findings) };
}

type SourcesFor = (main?: Branch, own?: LocalRepository) => Sources;

async function checkLayout(folder: Folder, sourcesFor: SourcesFor): Promise<CheckedControlPlane> {
  const { snapshot, clone, budget } = folder;
  if (!declaresEnvironments(snapshot)) {
    const subfolders = subfoldersOf(snapshot);
    // A branch that was cut from main may still have its declarations.
    const candidates = subfolders.filter(declaresEnvironments);
    const main = candidates.find(({ branch }) => branch === MAIN_BRANCH) ?? candidates[0];
    if (main) return checkBranchFolders(folder, main, subfolders, sourcesFor);
  }
  const branch = new Branch(snapshot, budget);
  const role = roleOf(branch);
  const checked = clone && (await checkClone(clone, branch, role, sourcesFor));
  if (checked) return checked;
  if (role === 'environment') return checkAlone(sourcesFor(), branch);
  if (role === 'main') {
    const own = withoutHistory((name) => (name === MAIN_BRANCH ? branch : undefined));
    return checkControlPlane(sourcesFor(branch, own), branch);
  }
  const sync = await built(branch.sync(), 'default', sourcesFor().options.kustomize);
  const isUnread = sync.findings.some(({ rule }) => rule === 'not-checked');
  if (isUnread || hasKind(sync.manifests, 'Workload'))
    return { findings: [...sync.findings], environments: [] };
  const message = 'This folder has no Kalypso objects that Flux would apply.';
  const fix = "Give the folder of a control plane's main or environment branch.";
  return {
    findings: [...sync.findings, error('not-a-control-plane', {}, message, fix)],
    environments: [],
  };
}

/** Undefined if the clone has no main, or no environment that its working tree can stand for. */
async function checkClone(
  clone: Clone,
  { snapshot }: Branch,
  role: ReturnType<typeof roleOf>,
  sourcesFor: SourcesFor,
): Promise<CheckedControlPlane | undefined> {
  const own = new ClonedRepository(clone, snapshot);
  if (role === 'main') own.checkedOut = MAIN_BRANCH;
  const main = await own.read(MAIN_BRANCH);
  if (!(main instanceof Branch)) return undefined;
  const declared = validOfKind(main.declarations().manifests, 'Environment');
  const branches = declared.map(({ spec }) => spec.controlPlane.branch);
  if (role !== 'main' && branches.length === 0) return undefined;
  if (role === 'environment' && !branches.includes(clone.current ?? '')) {
    own.checkedOut = await clone.nearest(branches.filter((name) => name !== MAIN_BRANCH));
    if (!own.checkedOut) return undefined;
  }
  if (role === undefined && !clone.isBare) {
    // Such a branch would otherwise go unread, and its faults would pass.
    const followed = [MAIN_BRANCH, ...branches, ...(await registeredBranches(own, branches))];
    if (!followed.includes(clone.current ?? ''))
      own.checkedOut = await clone.nearest(followed.filter((name) => name !== MAIN_BRANCH));
  }
  return checkControlPlane(sourcesFor(main, own), main);
}

/** The branches that the registrations on main and on the environments' branches name. */
async function registeredBranches(
  own: LocalRepository,
  environments: readonly string[],
): Promise<string[]> {
  const read = await Promise.all([MAIN_BRANCH, ...environments].map((name) => own.read(name)));
  return read
    .flatMap((branch) => (branch instanceof Branch ? branch.sync().manifests : []))
    .flatMap((one) => validOfKind([one], 'WorkloadRegistration'))
    .map(({ spec }) => spec.workload.branch);
}

async function checkBranchFolders(
  { snapshot: root, budget }: Folder,
  mainFolder: Snapshot,
  subfolders: readonly Snapshot[],
  sourcesFor: SourcesFor,
): Promise<CheckedControlPlane> {
  const main = new Branch(mainFolder, budget);
  const others = subfolders
    .filter((one) => one !== mainFolder)
    .map((one) => new Branch(one, budget));
  const own = withoutHistory((name) => {
    if (name === MAIN_BRANCH) return main;
    const nested = name.includes('/') ? subfolderOf(root, name) : undefined;
    return nested?.files.size
      ? new Branch(nested, budget)
      : others.find(({ snapshot }) => snapshot.branch === name);
  });
  const sources = sourcesFor(main, own);
  const { findings, environments } = await checkControlPlane(sources, main);
  const declared = validOfKind(main.declarations().manifests, 'Environment');
  const followed = new Set<string | undefined>(
    declared.map(({ spec }) => spec.controlPlane.branch),
  );
  const all: (readonly Finding[])[] = [findings];
  for (const other of others.filter(({ snapshot }) => !followed.has(snapshot.branch))) {
    if (hasKind(other.sync().manifests, 'BaseRepo', 'GitOpsRepo'))
      all.push((await checkAlone(sources, other)).findings);
  }
  return { findings: all.flat(), environments };
}

/** Without a declaration, an environment is taken to have the name of its GitOps branch. */
async function checkAlone(sources: Sources, branch: Branch): Promise<CheckedControlPlane> {
  const sync = branch.sync();
  const label = branch.snapshot.branch;
  const name = validOfKind(sync.manifests, 'GitOpsRepo')[0]?.spec.branch ?? label ?? 'default';
  const own = await built(sync, name, sources.options.kustomize);
  const checked = await checkEnvironment(sources, own, label ? { branch: label } : {}, name);
  const environment = summarize(checked, { name, file: '', branch: label ?? name });
  return { findings: [...checked.findings], environments: [environment] };
}

/** The objects tell what kind of branch this is. */
function roleOf(branch: Branch): 'main' | 'environment' | undefined {
  if (declaresEnvironments(branch.snapshot)) return isCutFromMain(branch) ? 'environment' : 'main';
  const { manifests } = branch.sync();
  if (hasKind(manifests, 'BaseRepo', 'GitOpsRepo')) return 'environment';
  if (hasKind(manifests, 'Environment', 'Template', 'WorkloadRegistration')) return 'main';
  return hasKind(manifests, 'ClusterType', 'SchedulingPolicy') ? 'environment' : undefined;
}

/** The addresses by which the declarations mean this folder. A clone's origin settles it. */
function ownKeysOf(main: Branch, clone?: Clone): Set<string> {
  const declared = validOfKind(main.declarations().manifests, 'Environment');
  const keys = declared.map(({ spec }) => repositoryKey(spec.controlPlane.repo));
  const origin = repositoryKey(clone?.origin ?? '');
  return new Set(keys.includes(origin) ? [origin] : keys);
}

function declaresEnvironments({ files }: Snapshot): boolean {
  return [...files.keys()].some(isDeclaration);
}

/** An environment's branch that kept the declarations of main, none of which points at main. */
function isCutFromMain(branch: Branch): boolean {
  const declared = validOfKind(branch.declarations().manifests, 'Environment');
  const holdsEnvironments = declared.some(({ spec }) => spec.controlPlane.branch === MAIN_BRANCH);
  return !holdsEnvironments && hasKind(branch.sync().manifests, 'GitOpsRepo');
}

function subfoldersOf({ files, truncated }: Snapshot): Snapshot[] {
  const byTop = groupBy(files, ([file]) => file.split('/').slice(0, -1).slice(0, 1));
  return [...byTop].map(([branch, entries]) => ({
    branch,
    files: new Map(entries.map(([file, entry]) => [file.slice(branch.length + 1), entry])),
    truncated,
  }));
}
