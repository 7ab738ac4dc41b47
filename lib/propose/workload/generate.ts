/** Writes a Workload for a repository that has only manifests. */
import { posix } from 'node:path';
import { fullName, repositoryUrl } from '../../../constructs/github/repository-address.js';
import { describeFinding, isError } from '../../control-plane/finding.js';
import { Artifact } from '../../control-plane/read/artifact.js';
import { isYaml, KUSTOMIZATION_FILES, textOf } from '../../control-plane/read/snapshot.js';
import type { Draft } from '../draft.js';
import { folderPath, foldersUp, freeName, isInside, objectText } from '../objects.js';
import { type DeclaredTarget, type TeamBranch, unusable } from './find.js';
import { missingTargets, spellingsOf } from './targets.js';

const HOME = 'kalypso';
/** It leaves room in a namespace's 63 characters for the environment, cluster type and target. */
const MAX_NAME_LENGTH = 30;
const COMMON_FOLDER =
  /^(\.|base|config|deploy(ments?)?|k8s|kube(rnetes)?|kustomize|manifests?|overlays)$/;
const EMPTY_KUSTOMIZATION = `# Keeps this folder out of the manifests that Flux collects from the repository's root.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: []
`;

export interface Generation {
  readonly path?: string;
  readonly chain: readonly string[];
  /** The names of the Workloads that the control plane has. */
  readonly taken: readonly string[];
}

/** Drafts the Workload, and returns its folder. */
export async function generateWorkload(
  draft: Draft,
  team: TeamBranch,
  { path, chain, taken }: Generation,
): Promise<string> {
  const root = folderPath(path ?? '.');
  const artifact = new Artifact(team.snapshot);
  const paths = chooseFolders(artifact, team, chain, path === undefined ? undefined : root);
  for (const folder of new Set(paths.values())) {
    const fault = (await draft.sync({ ...team, path: folder }))?.findings.find(isError);
    if (fault) unusable(`Flux cannot apply ${folder}. ${describeFinding(fault)}`, fault.fix);
  }
  const chosen = [...paths].map(([environment, folder]): DeclaredTarget => ({
    name: environment,
    environment,
    manifests: {
      repo: repositoryUrl(team.repository),
      branch: team.branch,
      path: folder === '.' ? folder : `./${folder}`,
    },
  }));
  const deploymentTargets = [...chosen, ...(await missingTargets(draft, chosen, chain))].sort(
    (a, b) => chain.indexOf(a.environment) - chain.indexOf(b.environment),
  );
  const name = freeName(
    nameFor(team, root, chain),
    (one) => taken.includes(one) || artifact.folders.has(`${HOME}/${one}`),
  );
  const comment = 'Where Kalypso deploys this application. Keep nothing else in this folder.';
  const after = objectText({ kind: 'Workload', name, spec: { deploymentTargets }, comment });
  draft.put(team, { path: `${HOME}/${name}/workload.yaml`, after });
  // Members do not know the kind Workload, so their sync would fail on it.
  if ([...paths.values()].includes('.') && !hasKustomization(artifact, '.')) {
    if (artifact.folders.has(HOME))
      unusable(`The manifests at the root would include ${HOME}/.`, 'Move them into a folder.');
    draft.put(team, { path: `${HOME}/kustomization.yaml`, after: EMPTY_KUSTOMIZATION });
  }
  return `${HOME}/${name}`;
}

function hasKustomization({ files }: Artifact, folder: string): boolean {
  return KUSTOMIZATION_FILES.some((name) => files.has(posix.join(folder, name)));
}

/** The folder of manifests for each environment that has one. */
function chooseFolders(
  artifact: Artifact,
  { repository, branch }: TeamBranch,
  chain: readonly string[],
  root?: string,
): Map<string, string> {
  const where = `${root ? `The folder ${root} of ` : ''}${fullName(repository)}`;
  const withManifests = manifestFolders(artifact).filter((one) => isInside(one, root ?? '.'));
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
  const overlays = chain.map((environment) => named(spellingsOf(environment)));
  const outermost = withManifests.filter(
    (one) => !withManifests.some((other) => other !== one && isInside(one, other)),
  );
  const shared = (): string | undefined => {
    if (overlays.some(Boolean)) return named(['base']);
    return root ?? (outermost.length > 1 ? several(outermost) : outermost[0]);
  };
  return new Map(
    chain.flatMap((environment, at) => {
      const folder = overlays[at] ?? shared();
      return folder ? [[environment, folder] as const] : [];
    }),
  );
}

function manifestFolders({ files }: Artifact): string[] {
  const isInChart = (file: string): boolean =>
    foldersUp(posix.dirname(file)).some((one) => files.has(posix.join(one, 'Chart.yaml')));
  const found = [...files].filter(([file, entry]) => {
    const text = isYaml(file) ? (textOf(entry) ?? '') : '';
    const isObject = ['apiVersion', 'kind', 'metadata'].every((key) =>
      new RegExp(`^${key}:`, 'm').test(text),
    );
    return (isObject || KUSTOMIZATION_FILES.includes(posix.basename(file))) && !isInChart(file);
  });
  return [...new Set(found.map(([file]) => posix.dirname(file)))].sort();
}

/** In a repository of several applications, the folder names the application. */
function nameFor({ repository }: TeamBranch, root: string, chain: readonly string[]): string {
  const environments = chain.flatMap(spellingsOf);
  const folder = root
    .split('/')
    .findLast((one) => !COMMON_FOLDER.test(one) && !environments.includes(one));
  const words = (folder ?? repository.name).toLowerCase().match(/[a-z0-9]+/g) ?? ['app'];
  return words.join('-').slice(0, MAX_NAME_LENGTH).replace(/-$/, '');
}
