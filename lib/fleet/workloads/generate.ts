/** Works out a Workload for a repository that has only manifests. */
import { posix } from 'node:path';
import { repositoryUrl } from '../../../constructs/github/repository-address.js';
import { describeFinding, isError } from '../../scheduler/model/finding.js';
import { Artifact } from '../../scheduler/model/read/artifact.js';
import { KUSTOMIZATION_FILES } from '../../scheduler/model/read/snapshot.js';
import type { Draft } from '../proposals/draft.js';
import { describeFolder, folderPath, freeName, objectText } from '../proposals/objects.js';
import type { WorkloadData } from './copy.js';
import { type DeclaredTarget, type TeamBranch, unusable } from './find.js';
import { chooseFolders } from './layout.js';
import { missingTargets, spellingsOf } from './targets.js';

const HOME = 'kalypso';
/** Leaves room in a namespace's 63 characters for the environment, cluster type and target. */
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

/** Infers a target for each environment that the layout serves. The name may still be in use. */
export async function inferWorkload(
  draft: Draft,
  team: TeamBranch,
  { path, chain }: Omit<Generation, 'taken'>,
): Promise<WorkloadData> {
  const root = folderPath(path ?? '.');
  const artifact = new Artifact(team.snapshot);
  const paths = chooseFolders(artifact, team, chain, path === undefined ? undefined : root);
  for (const folder of new Set(paths.values())) {
    const at = { ...team, path: folder };
    const fault = (await draft.sync(at))?.findings.find(isError);
    if (fault)
      unusable(
        `${describeFolder(at)} cannot be applied by Flux. ${describeFinding(fault)}`,
        fault.fix,
      );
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
  return { name: nameFor(team, root, chain), labels: {}, spec: { deploymentTargets } };
}

/** Drafts the Workload in the team's repository, and returns its folder. */
export async function generateWorkload(
  draft: Draft,
  team: TeamBranch,
  { taken, ...layout }: Generation,
): Promise<string> {
  const artifact = new Artifact(team.snapshot);
  const { name: wanted, spec } = await inferWorkload(draft, team, layout);
  const name = freeName(
    wanted,
    (one) => taken.includes(one) || artifact.folders.has(`${HOME}/${one}`),
  );
  const comment = 'Where Kalypso deploys this application. Keep nothing else in this folder.';
  const after = objectText({ kind: 'Workload', name, spec, comment });
  draft.put(team, { path: `${HOME}/${name}/workload.yaml`, after });
  // Members do not know the kind Workload, so their sync would fail on it.
  const isAtRoot = spec.deploymentTargets?.some(({ manifests }) => manifests.path === '.');
  if (isAtRoot && !hasKustomization(artifact, '.')) {
    if (artifact.folders.has(HOME))
      unusable(`The manifests at the root would include ${HOME}/.`, 'Move them into a folder.');
    draft.put(team, { path: `${HOME}/kustomization.yaml`, after: EMPTY_KUSTOMIZATION });
  }
  return `${HOME}/${name}`;
}

function hasKustomization({ files }: Artifact, folder: string): boolean {
  return KUSTOMIZATION_FILES.some((name) => files.has(posix.join(folder, name)));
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
