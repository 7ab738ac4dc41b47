import { statSync } from 'node:fs';
import { MAIN_BRANCH } from '../../constructs/layout.js';
import { KalypsoError } from '../errors.js';
import { addressIn } from './read/addresses.js';
import { groupBy } from './collections.js';
import { checkControlPlane } from './control-plane.js';
import { checkEnvironment } from './environment.js';
import { readFolder } from './read/read-folder.js';
import type { Snapshot } from './read/snapshot.js';
import { error, type Finding, tidy } from './finding.js';
import { Branch, isDeclaration } from './read/branch.js';
import { hasKind, validOfKind } from './read/manifest.js';
import type { Sources } from './read/sources.js';

/** Checks a folder as one branch, or as several if main is one of its subfolders. Offline. */
export async function validateFolder(folder: string): Promise<Finding[]> {
  if (!statSync(folder, { throwIfNoEntry: false })?.isDirectory()) {
    const remedy = 'Give the folder of a checked-out branch, or the URL of a repository.';
    throw new KalypsoError({ code: 'USAGE', message: `${folder} is not a folder.`, remedy });
  }
  const snapshot = await readFolder(folder);
  if (declaresEnvironments(snapshot)) {
    const branch = new Branch(snapshot);
    return tidy(await (isCutFromMain(branch) ? checkAlone(branch) : checkFromMain(branch, [])));
  }

  const subfolders = subfoldersOf(snapshot);
  // A branch that was cut from main may still have its declarations.
  const candidates = subfolders.filter(declaresEnvironments);
  const main = candidates.find(({ branch }) => branch === MAIN_BRANCH) ?? candidates[0];
  if (!main) return tidy(await checkAlone(new Branch(snapshot)));
  const others = subfolders.filter((other) => other !== main).map((other) => new Branch(other));
  return tidy(await checkFromMain(new Branch(main), others));
}

async function checkFromMain(main: Branch, others: readonly Branch[]): Promise<Finding[]> {
  const branches = new Map(others.map((other) => [other.snapshot.branch, other]));
  branches.set(MAIN_BRANCH, main);
  const declared = validOfKind(main.declarations().manifests, 'Environment');
  const ownUrls = declared.map(({ spec }) => spec.controlPlane.repo);
  const sources = folderSources(branches, ownUrls);

  const { findings, environments } = await checkControlPlane(sources, main);
  const followed = new Set<string | undefined>(environments.map(({ branch }) => branch));
  const all: (readonly Finding[])[] = [findings];
  for (const other of others.filter(({ snapshot }) => !followed.has(snapshot.branch))) {
    const sync = other.sync();
    if (!hasKind(sync.manifests, 'BaseRepo', 'GitOpsRepo')) continue;
    all.push((await checkEnvironment(sources, sync, { branch: other.snapshot.branch })).findings);
  }
  return all.flat();
}

/** With no declarations to go by, the objects tell what kind of branch this is. */
async function checkAlone(branch: Branch): Promise<readonly Finding[]> {
  const sync = branch.sync();
  const { manifests } = sync;
  const looksLikeMain = hasKind(manifests, 'Environment', 'Template', 'WorkloadRegistration');
  if (looksLikeMain && !hasKind(manifests, 'BaseRepo', 'GitOpsRepo'))
    return checkFromMain(branch, []);
  if (hasKind(manifests, 'BaseRepo', 'GitOpsRepo', 'ClusterType', 'SchedulingPolicy')) {
    return (await checkEnvironment(folderSources(new Map(), []), sync, {})).findings;
  }
  const isUnread = sync.findings.some(({ rule }) => rule === 'not-checked');
  if (isUnread || hasKind(manifests, 'Workload')) return sync.findings;
  const message = 'This folder has no Kalypso objects that Flux would apply.';
  const fix = "Give the folder of a control plane's main or environment branch.";
  return [...sync.findings, error('not-a-control-plane', {}, message, fix)];
}

/** A folder has no history, so it stands for every commit; a branch that is not here is unknown. */
function folderSources(
  branches: ReadonlyMap<string | undefined, Branch>,
  ownUrls: readonly string[],
): Sources {
  const keyOf = (url: string): string => JSON.stringify(addressIn(url) ?? url).toLowerCase();
  const own = new Set(ownUrls.map(keyOf));
  const isOwn: Sources['isOwn'] = ({ repo }) => own.has(keyOf(repo));
  return {
    isOwn,
    open: ({ reference }) =>
      Promise.resolve((isOwn(reference) && branches.get(reference.branch)) || []),
    headOf: () => Promise.resolve(undefined),
    checkDestination: () => Promise.resolve([]),
  };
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
