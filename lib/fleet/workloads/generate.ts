/** Works out a Workload for a repository that has only manifests or a chart. */
import { posix } from 'node:path';
import { remembered } from '../../base/collections.js';
import { Artifact } from '../../scheduler/model/read/artifact.js';
import { KUSTOMIZATION_FILES, SOURCE_IGNORE, textOf } from '../../scheduler/model/read/snapshot.js';
import type { Draft } from '../proposals/draft.js';
import { describeFolder, freeName, objectText } from '../proposals/objects.js';
import { chooseValues, requireValues } from './chart-values.js';
import { chooseFolders, doubtsAbout, type Wish } from './choose.js';
import type { WorkloadData } from './copy.js';
import { judgeFolder, manifestsOf, type Verdict } from './deployable.js';
import { type Doubt, type TeamBranch, unusable } from './find.js';
import { listOf, onePath } from './folder-flags.js';
import { Layout } from './layout.js';
import type { Search } from './offers.js';
import { nameFor } from './workload-name.js';

const HOME = 'kalypso';
const EMPTY_KUSTOMIZATION = `# Keeps this folder out of the manifests that Flux collects from the repository's root.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: []
`;

export interface Inference extends Wish {
  readonly chain: readonly string[];
  /** Those that need a target. @default - the chain */
  readonly environments?: readonly string[];
  readonly platform?: boolean;
}

export interface Generation extends Inference {
  /** The name that `--as` gives. */
  readonly name?: string;
  /** The names of the Workloads that the control plane has. */
  readonly taken: readonly string[];
}

export interface Inferred {
  readonly workload: WorkloadData;
  readonly doubts: readonly Doubt[];
}

/** Infers a target for each environment. The name may still be in use. */
export async function inferWorkload(
  draft: Draft,
  team: TeamBranch,
  { chain, environments = chain, platform, ...wish }: Inference,
): Promise<Inferred> {
  const ours = [...new Set([...chain, ...environments])];
  const layout = new Layout(team.snapshot, team.repository.name, ours);
  const verdicts = new Map<string, Promise<Verdict>>();
  const search: Search = {
    layout,
    environments: ours.filter((one) => environments.includes(one)),
    values: wish.values ?? [],
    judge: (folder, values) =>
      remembered(verdicts, JSON.stringify([folder, values]), () =>
        judgeFolder(draft, team, layout, { folder, values, platform }),
      ),
  };
  const folders = await chooseFolders(search, team, wish);
  const [first = '.', ...others] = new Set(folders.values());
  const values = chooseValues(layout, folders, search.values);
  const path = wish.paths || others.length > 0 ? listOf(folders) : onePath(first);
  requireValues(layout, folders, { given: search.values, chosen: values, path });

  const deploymentTargets = [];
  for (const environment of search.environments) {
    const [folder, files] = [folders.get(environment), values.files.get(environment)];
    if (folder === undefined) continue;
    const { fault } = await search.judge(folder, files);
    if (fault)
      unusable(`${describeFolder({ ...team, path: folder })} ${fault.predicate}`, fault.remedy);
    const manifests = manifestsOf(team, folder, files);
    deploymentTargets.push({ name: environment, environment, manifests });
  }
  return {
    workload: { name: nameFor(layout, first), labels: {}, spec: { deploymentTargets } },
    doubts: [...doubtsAbout(layout, folders), ...values.doubts],
  };
}

/** Drafts the Workload in the team's repository, and returns its folder. */
export async function generateWorkload(
  draft: Draft,
  team: TeamBranch,
  { taken, name: given, ...inference }: Generation,
): Promise<{ readonly path: string; readonly doubts: readonly Doubt[] }> {
  const { files, folders } = new Artifact(team.snapshot, () => false);
  const { workload, doubts } = await inferWorkload(draft, team, inference);
  const isTaken = (one: string): boolean => taken.includes(one) || folders.has(`${HOME}/${one}`);
  if (given !== undefined && isTaken(given))
    unusable(`Another workload is named ${given}.`, 'Give another name with --as.');
  const name = given ?? freeName(workload.name, isTaken);
  const { spec } = workload;
  const comment = 'Where Kalypso deploys this application. Keep nothing else in this folder.';
  const path = `${HOME}/${name}/workload.yaml`;
  draft.put(team, { path, after: objectText({ kind: 'Workload', name, spec, comment }) });
  // Members do not know the kind Workload, so their sync would fail on it.
  const isAtRoot = spec.deploymentTargets?.some(({ manifests }) => manifests.path === '.');
  if (isAtRoot && !KUSTOMIZATION_FILES.some((file) => files.has(file))) {
    if (folders.has(HOME))
      unusable(`The manifests at the root would include ${HOME}/.`, 'Move them into a folder.');
    draft.put(team, { path: `${HOME}/kustomization.yaml`, after: EMPTY_KUSTOMIZATION });
  }
  showToFlux(draft, team, path);
  return { path: posix.dirname(path), doubts };
}

/** A .sourceignore that lists only what Flux may see would hide the new file. */
function showToFlux(draft: Draft, team: TeamBranch, file: string): void {
  const { snapshot } = team;
  const files = new Map(snapshot.files).set(file, { type: 'other' });
  const before = textOf(files.get(SOURCE_IGNORE));
  if (before === undefined || new Artifact({ ...snapshot, files }).files.has(file)) return;
  const end = before.includes('\r\n') ? '\r\n' : '\n';
  const after = `${before}${before.endsWith('\n') ? '' : end}!/${HOME}/${end}`;
  draft.put(team, { path: SOURCE_IGNORE, before, after });
}
