/** Reads and writes a workload's DeploymentTargets in `workloads/<name>.yaml` of the control plane. */
import { type Manifest, validOfKind } from '../../scheduler/model/read/manifest.js';
import { API_VERSION, type Labels, type Spec } from '../../scheduler/model/read/schemas.js';
import type { Draft, Folder } from '../proposals/draft.js';
import { addFile } from '../proposals/objects.js';
import { toYaml } from '../proposals/yaml-edit.js';
import { manifestsIn } from './find.js';
import { copiesFor } from './targets.js';

export const WORKLOADS_FOLDER = 'workloads';

export interface DeploymentTarget extends Spec<'DeploymentTarget'> {
  /** The full name, `<workload>-<target>`. */
  readonly name: string;
  /** They include `workload` and `workspace`. */
  readonly labels: Labels;
}

/** A target that a file of the control plane holds. */
export interface WrittenTarget extends DeploymentTarget {
  readonly manifest: Manifest;
}

export function targetsIn(manifests: readonly Manifest[]): WrittenTarget[] {
  return validOfKind(manifests, 'DeploymentTarget').map((manifest) => {
    const { name, labels, spec } = manifest;
    return { ...spec, name, labels, manifest };
  });
}

/** The targets of all workloads and environments in a folder, with what is drafted there. */
export async function readTargets(draft: Draft, folder: Folder): Promise<WrittenTarget[]> {
  return targetsIn((await draft.sync(folder))?.manifests ?? []);
}

/** The same target at `commit`. Without one, it follows its branch. */
export function atCommit<T extends DeploymentTarget>(target: T, commit: string | undefined): T {
  const kept = Object.entries(target.manifests).filter(([key]) => key !== 'commit');
  return { ...target, manifests: { ...Object.fromEntries(kept), ...(commit && { commit }) } };
}

/** Copies one workload's targets to another environment, at the same version. */
export async function targetsLike(
  draft: Draft,
  originals: readonly DeploymentTarget[],
  environment: string,
  taken: readonly DeploymentTarget[],
): Promise<DeploymentTarget[]> {
  const prefix = `${originals[0]?.labels.workload ?? ''}-`;
  const isPrefixed = ({ name }: DeploymentTarget): boolean => name.startsWith(prefix);
  const short = (one: DeploymentTarget): DeploymentTarget =>
    isPrefixed(one) ? { ...one, name: one.name.slice(prefix.length) } : one;
  const others = taken.filter(isPrefixed).map(short);
  const copies = await copiesFor(draft, originals.map(short), environment, others);
  return copies.map((one) => ({ ...one, name: prefix + one.name }));
}

/** The whole text of a new file. */
export function targetsText(workload: string, targets: readonly DeploymentTarget[]): string {
  const comment = `# What ${workload} runs in each environment. \`workload release ${workload}\` changes the commits.\n`;
  return comment + documentsOf(targets);
}

function documentsOf(targets: readonly DeploymentTarget[]): string {
  const documents = targets.map(({ name, labels, environment, manifests, configSchemas }) =>
    toYaml({
      apiVersion: API_VERSION,
      kind: 'DeploymentTarget',
      metadata: { name, labels },
      spec: { environment, manifests, ...(configSchemas?.length && { configSchemas }) },
    }),
  );
  return documents.join('---\n');
}

/** Appends one workload's targets to the file that holds its others, or drafts a new file. */
export async function addTargets(
  draft: Draft,
  folder: Folder,
  targets: readonly DeploymentTarget[],
): Promise<void> {
  const workload = targets[0]?.labels.workload;
  if (workload === undefined) return;
  const sibling = (await readTargets(draft, folder)).findLast(
    ({ labels }) => labels.workload === workload,
  );
  const path = sibling?.manifest.placeOf().file;
  const before = path && (await draft.text(folder, path));
  // Kustomize can generate a target that no file spells out.
  if (!path || !before || targetsIn(manifestsIn(before)).length === 0) {
    const text = targetsText(workload, targets);
    return addFile(draft, folder, WORKLOADS_FOLDER, { name: workload, text });
  }
  const added = `${before.endsWith('\n') ? '' : '\n'}---\n${documentsOf(targets)}`;
  const after = before + (before.includes('\r\n') ? added.replaceAll('\n', '\r\n') : added);
  draft.put(folder, { path, before, after });
}
