/** Works out which folder of a team's manifests serves which environment. */
import { posix } from 'node:path';
import { fullName } from '../../../constructs/github/repository-address.js';
import type { Artifact } from '../../scheduler/model/read/artifact.js';
import { isRecord, readDocuments } from '../../scheduler/model/read/documents.js';
import { type Kustomization, readKustomization } from '../../scheduler/model/read/kustomization.js';
import { isYaml, KUSTOMIZATION_FILES, textOf } from '../../scheduler/model/read/snapshot.js';
import { describeFolder, folderPath, foldersUp, isInside } from '../proposals/objects.js';
import { type TeamBranch, unusable } from './find.js';
import { spellingsOf } from './targets.js';

const OBJECT_KEYS = ['apiVersion', 'kind', 'metadata'];

/** The folder of manifests for each environment that has one. */
export function chooseFolders(
  artifact: Artifact,
  { repository, branch }: TeamBranch,
  chain: readonly string[],
  root?: string,
): Map<string, string> {
  const where = root ? describeFolder({ repository, path: root }) : fullName(repository);
  const withManifests = manifestFolders(artifact, root ?? '.');
  if (withManifests.length === 0) {
    unusable(
      `${where} has no Workload and no Kubernetes manifests on ${branch}. A Helm chart counts only once it is rendered.`,
      'Give the folder and branch that hold them with --path and --branch.',
    );
  }
  const several = (folders: readonly string[]): never =>
    unusable(
      `${where} has no Workload, and manifests in several folders: ${folders.join(', ')}.`,
      "Give the application's folder with --path.",
    );
  const below = [...new Set(withManifests.flatMap(foldersUp))].filter(
    (one) => one !== root && isInside(one, root ?? '.'),
  );
  const named = (names: readonly string[]): string | undefined => {
    const found = below.filter((one) => names.includes(posix.basename(one)));
    return found.length > 1 ? several(found) : found[0];
  };
  const own = chain.map((environment) => named(spellingsOf(environment)));
  const overlays = own.filter((one) => one !== undefined);
  if (overlays.length === 0) {
    const [first = '.', ...others] = outermost(withManifests);
    const folder = root ?? (others.length > 0 ? several([first, ...others]) : first);
    return new Map(chain.map((environment) => [environment, folder]));
  }

  const base = own.includes(undefined) ? named(['base']) : undefined;
  const chosen = new Map(
    chain.flatMap((environment, at) => {
      const folder = own[at] ?? base;
      return folder ? [[environment, folder] as const] : [];
    }),
  );
  const strays = unaccountedFor(artifact, withManifests, overlays, chosen.size === chain.length);
  if (strays.length > 0) {
    unusable(
      `${where} has no Workload, and it is unclear how the manifests in ${strays.map((one) => (one === '.' ? 'the root' : one)).join(', ')} relate to those in ${overlays.filter((one) => !strays.includes(one)).join(', ')}.`,
      `Give one application's folder with --path. If they are all one application, keep a folder for each environment side by side (${chain.join(', ')}), or commit a Workload that names the folders.`,
    );
  }
  return chosen;
}

/** The folders that may be another application, or an environment's under another name. */
function unaccountedFor(
  artifact: Artifact,
  withManifests: readonly string[],
  overlays: readonly string[],
  isEveryEnvironmentServed: boolean,
): string[] {
  const home = posix.dirname(overlays[0] ?? '.');
  const elsewhere = overlays.filter((one) => posix.dirname(one) !== home);
  if (elsewhere.length > 0) return elsewhere;

  const application = posix.basename(home) === 'overlays' ? posix.dirname(home) : home;
  const bases = [home, application].map((one) => posix.join(one, 'base'));
  // If no environment lacks a folder, the overlays' neighbours serve environments outside the chain.
  const spare = isEveryEnvironmentServed ? (artifact.folders.get(home) ?? []) : [];
  // A component cannot be deployed by itself.
  const components = withManifests.filter(
    (one) => kustomizationIn(artifact, one)?.fields.kind === 'Component',
  );
  const known = [...overlays, ...bases, ...spare, ...components];
  const isKnown = (folder: string): boolean => known.some((one) => isInside(folder, one));
  const used = withIncluded(artifact, withManifests.filter(isKnown));
  return outermost(withManifests.filter((one) => !used.has(one)));
}

/** These folders, and each from which their kustomizations read, directly or not. */
function withIncluded(artifact: Artifact, folders: readonly string[]): Set<string> {
  const all = new Set(folders);
  const read = new Set<string>();
  for (const folder of all) {
    const { resources = [], files = [] } = kustomizationIn(artifact, folder) ?? {};
    for (const listed of [...resources, ...files]) {
      const path = folderPath(posix.join(folder, listed.path));
      if (artifact.folders.has(path)) all.add(path);
      else read.add(posix.dirname(path));
    }
  }
  return new Set([...all, ...read]);
}

function kustomizationIn({ files }: Artifact, folder: string): Kustomization | undefined {
  const entry = KUSTOMIZATION_FILES.map((name) => files.get(posix.join(folder, name))).find(
    Boolean,
  );
  const found = entry && readKustomization(textOf(entry) ?? '', {});
  return found && !('rule' in found) ? found : undefined;
}

function outermost(folders: readonly string[]): string[] {
  return folders.filter((one) => !folders.some((other) => other !== one && isInside(one, other)));
}

function manifestFolders({ files }: Artifact, root: string): string[] {
  const isInChart = (file: string): boolean =>
    foldersUp(posix.dirname(file)).some((one) => files.has(posix.join(one, 'Chart.yaml')));
  const found = [...files].filter(
    ([file, entry]) =>
      isInside(posix.dirname(file), root) &&
      !isInChart(file) &&
      (KUSTOMIZATION_FILES.includes(posix.basename(file)) ||
        (isYaml(file) && holdsObject(textOf(entry) ?? ''))),
  );
  return [...new Set(found.map(([file]) => posix.dirname(file)))].sort();
}

/** Broken files count too, so that their error is reported. */
function holdsObject(text: string): boolean {
  if (!OBJECT_KEYS.every((key) => text.includes(key))) return false;
  for (const document of readDocuments(text, {})) {
    if ('rule' in document)
      return OBJECT_KEYS.every((key) => new RegExp(`^\uFEFF?${key}:`, 'm').test(text));
    const { value } = document;
    if (isRecord(value) && OBJECT_KEYS.every((key) => key in value)) return true;
  }
  return false;
}
