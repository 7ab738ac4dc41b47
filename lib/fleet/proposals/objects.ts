/** Adds a Kalypso object to a folder that Flux applies, or edits or deletes one that is there. */
import { posix } from 'node:path';
import { fullName } from '../../../constructs/github/repository-address.js';
import type { Manifest } from '../../scheduler/model/read/manifest.js';
import {
  API_VERSION,
  type Kind,
  type Labels,
  type Spec,
} from '../../scheduler/model/read/schemas.js';
import { readKustomization } from '../../scheduler/model/read/kustomization.js';
import { KUSTOMIZATION_FILES } from '../../scheduler/model/read/snapshot.js';
import { refuse } from '../../base/errors.js';
import type { BranchAddress, Draft, Folder } from './draft.js';
import { describeBase } from './proposal.js';
import { editObject, holdsNoObject, toYaml, withoutObject } from './yaml-edit.js';

/** A policy selects by labels only, so this one repeats a ClusterType's name. */
export const CLUSTER_TYPE_LABEL = 'kalypso-bootstrap/cluster-type';

export interface NewObject<K extends Kind = Kind> {
  readonly kind: K;
  readonly name: string;
  readonly labels?: Labels;
  readonly spec: Spec<K>;
  /** A one-line comment, written above the object. */
  readonly comment: string;
}

export function objectText({ kind, name, labels, spec, comment }: NewObject): string {
  return `# ${comment}\n${toYaml({ apiVersion: API_VERSION, kind, metadata: { name, labels }, spec })}`;
}

/** A folder's path from the root, which is ".". */
export function folderPath(path: string): string {
  return posix.resolve('/', path).slice(1) || '.';
}

/** A folder as the subject of a sentence. */
export function describeFolder({ repository, path }: Pick<Folder, 'repository' | 'path'>): string {
  return `${path === '.' ? 'The root' : `The folder ${path}`} of ${fullName(repository)}`;
}

/** A folder and its parents, innermost first. */
export function foldersUp(folder: string): string[] {
  return folder === '.' ? ['.'] : [folder, ...foldersUp(posix.dirname(folder))];
}

export function isInside(path: string, folder: string): boolean {
  return foldersUp(path).includes(folder);
}

/** The first of `name`, `name-2` and so on that is free. */
export function freeName(name: string, isTaken: (name: string) => boolean): string {
  let free = name;
  for (let number = 2; isTaken(free); number++) free = `${name}-${number}`;
  return free;
}

/** Writes an object into a subfolder, and lists it in the kustomization that would leave it out. */
export function addObject(
  draft: Draft,
  folder: Folder,
  subfolder: string,
  object: NewObject,
): Promise<void> {
  return addFile(draft, folder, subfolder, { name: object.name, text: objectText(object) });
}

/** As `addObject`, for any manifests. The file is `<name>.yaml`, unless that is taken. */
export async function addFile(
  draft: Draft,
  folder: Folder,
  subfolder: string,
  added: { readonly name: string; readonly text: string },
): Promise<void> {
  const files = (await draft.read(folder))?.snapshot.files;
  const root = folderPath(folder.path);
  const pathOf = (name: string): string => posix.join(root, subfolder, `${name}.yaml`);
  const path = pathOf(freeName(added.name, (name) => files?.has(pathOf(name)) === true));
  const isApplied = async (): Promise<boolean> =>
    (await draft.read(folder))?.sync(root).manifests.some((one) => one.placeOf().file === path) ??
    false;
  draft.put(folder, { path, after: added.text });
  if (await isApplied()) return;

  for (const file of kustomizationsAbove(path, root)) {
    const before = await draft.text(folder, file);
    const append = posix.relative(posix.dirname(file), path);
    const after = before && editObject(before, {}, ['resources'], { append });
    if (!before || !after) continue;
    draft.put(folder, { path: file, before, after });
    if (await isApplied()) return;
    draft.put(folder, { path: file, after: before });
  }
  refuse(
    'CONTROL_PLANE_INVALID',
    `Flux would not apply ${path} from ${describeBase({ ...folder, base: folder.branch })}.`,
    'Make sure that the folder exists, and that no .sourceignore hides the file.',
  );
}

/** Where a kustomization that lists a file could be, nearest first. */
function kustomizationsAbove(path: string, root: string): string[] {
  return foldersUp(posix.dirname(path))
    .filter((one) => isInside(one, root))
    .flatMap((one) => KUSTOMIZATION_FILES.map((name) => posix.join(one, name)));
}

/** Deletes an object, and its file if that holds no other. False if it is not spelled out there. */
export async function deleteManifest(
  draft: Draft,
  folder: Folder,
  manifest: Manifest,
): Promise<boolean> {
  const { file: path = '' } = manifest.placeOf();
  const before = await draft.text(folder, path);
  const after = before && withoutObject(before, manifest);
  if (after === undefined) return false;
  const isEmpty = holdsNoObject(after);
  draft.put(folder, { path, before, after: isEmpty ? undefined : after });
  if (isEmpty) await unlist(draft, folder, path);
  return true;
}

/** A kustomization that lists a missing file stops its whole sync. */
async function unlist(draft: Draft, folder: Folder, path: string): Promise<void> {
  for (const file of kustomizationsAbove(path, folderPath(folder.path))) {
    const before = await draft.text(folder, file);
    const read = before && readKustomization(before, {});
    const listed = read && 'fields' in read ? [read.fields.resources].flat() : [];
    const index = listed.findIndex((one) => posix.join(posix.dirname(file), String(one)) === path);
    const after = before && index >= 0 && editObject(before, {}, ['resources', index], 'remove');
    if (after) draft.put(folder, { path: file, before, after });
  }
}

/** Edits an object in its source file. False if it is generated, and so is not in that file. */
export async function editManifest(
  draft: Draft,
  at: BranchAddress,
  manifest: Manifest,
  path: Parameters<typeof editObject>[2],
  edit: Parameters<typeof editObject>[3],
): Promise<boolean> {
  const { file = '' } = manifest.placeOf();
  const before = await draft.text(at, file);
  const after = before && editObject(before, manifest, path, edit);
  if (after) draft.put(at, { path: file, before, after });
  return Boolean(after);
}
