/** What a team's repository says about its workload, in a Workload or by the layout of its manifests. */
import { validOfKind } from '../../scheduler/model/read/manifest.js';
import type { Draft, Folder } from '../proposals/draft.js';
import { folderPath } from '../proposals/objects.js';
import type { WorkloadData } from './copy.js';
import { readWorkload, type TeamBranch } from './find.js';
import { inferWorkload } from './generate.js';
import { missingTargets } from './targets.js';

export interface Source {
  readonly workload: WorkloadData;
  /** The Workload's folder, or the folder that was searched for manifests. */
  readonly folder: Folder;
  /** Whether the team has no Workload. */
  readonly isGenerated: boolean;
  /** The environments that the team's Workload does not name, and that get a copied target. */
  readonly extendedTo: readonly string[];
}

export interface SourceRequest {
  readonly path?: string;
  readonly chain: readonly string[];
  /** All declared environments, starting with the promotion chain. */
  readonly environments: readonly string[];
}

/** `found` is the folder of the team's Workload, if it has one. */
export async function readSource(
  draft: Draft,
  team: TeamBranch,
  found: string | undefined,
  { path, chain, environments }: SourceRequest,
): Promise<Source> {
  if (found === undefined) {
    const workload = await inferWorkload(draft, team, { path, chain });
    const folder = { ...team, path: folderPath(path ?? '.') };
    return { workload, folder, isGenerated: true, extendedTo: [] };
  }
  const folder = { ...team, path: found };
  const { name, labels, spec } = (await readWorkload(draft, folder)).workload;
  const declared = [];
  // Kustomize may derive targets from the namespace, so each environment is built by itself.
  for (const environment of environments) {
    const [built] = validOfKind(
      (await draft.sync(folder, environment))?.manifests ?? [],
      'Workload',
    );
    declared.push(
      ...(built?.spec.deploymentTargets ?? []).filter((one) => one.environment === environment),
    );
  }
  const copies = await missingTargets(draft, declared, chain);
  const deploymentTargets = [...declared, ...copies].sort(
    (a, b) => environments.indexOf(a.environment) - environments.indexOf(b.environment),
  );
  return {
    workload: { name, labels, spec: { ...spec, deploymentTargets } },
    folder,
    isGenerated: false,
    extendedTo: [...new Set(copies.map(({ environment }) => environment))],
  };
}
