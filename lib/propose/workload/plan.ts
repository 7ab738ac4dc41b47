/** Drafts all that a workload needs: its Workload, a registration, and policies. */
import { fullName } from '../../../constructs/github/repository-address.js';
import type { CheckedControlPlane } from '../../control-plane/control-plane.js';
import { describeFinding, type Finding } from '../../control-plane/finding.js';
import { validOfKind } from '../../control-plane/read/manifest.js';
import { KalypsoError, refuse } from '../../errors.js';
import type { Prompts } from '../../io.js';
import { accessProblem } from '../access.js';
import { branchKey, type Draft, type Folder, newErrors, newFindings } from '../draft.js';
import { editManifest } from '../objects.js';
import { ownFolder } from '../open.js';
import {
  findWorkloadFolder,
  readWorkload,
  type TeamBranch,
  unusable,
  type Workload,
} from './find.js';
import { generateWorkload } from './generate.js';
import { draftPlacement, type EnvironmentFolders } from './placement.js';
import { draftRegistration } from './registration.js';
import { missingTargets } from './targets.js';

export interface WorkloadRequest {
  readonly team: TeamBranch;
  readonly chain: readonly string[];
  readonly path?: string;
  readonly workspace?: string;
  readonly clusterTypes: readonly string[];
  readonly prompts?: Prompts;
}

export interface WorkloadPlan {
  readonly workload: Workload;
  readonly folder: Folder;
  readonly workspace: string;
  readonly isGenerated: boolean;
  /** The environments for which a target is drafted into the team's own Workload. */
  readonly extendedTo: readonly string[];
  /** Why no such target could be drafted. */
  readonly obstacle?: string;
  /** By environment. */
  readonly folders: ReadonlyMap<string, EnvironmentFolders>;
  /** The control plane once all is merged and promoted, with the findings that are new in it. */
  readonly model: CheckedControlPlane;
  readonly findings: readonly Finding[];
}

export async function planWorkload(draft: Draft, request: WorkloadRequest): Promise<WorkloadPlan> {
  const { team, chain, path, clusterTypes, prompts } = request;
  const [pinned, promoted] = [await draft.model('pinned'), await draft.model('promoted')];
  requireClusterTypes(promoted, clusterTypes);

  const found = await findWorkloadFolder(draft, team, path);
  const taken = promoted.environments.flatMap(({ outcome }) =>
    validOfKind(outcome().schedule.objects, 'Workload').map(({ name }) => name),
  );
  const folder = {
    ...team,
    path: found ?? (await generateWorkload(draft, team, { path, chain, taken })),
  };
  const extension = found ? await extend(draft, folder, chain) : await requireAccess(draft, team);
  const { workload, others } = await readWorkload(draft, folder);

  const folders = await foldersByEnvironment(draft, promoted, chain);
  const registrant = { folder, workload, others, workspace: request.workspace };
  const workspaces = new Map<string, string>();
  for (const environment of promoted.environments) {
    const base = folders.get(environment.name)?.base;
    const key = base && `${branchKey(base)} ${base.path}`;
    if (key && !workspaces.has(key))
      workspaces.set(key, await draftRegistration(draft, environment, base, registrant));
  }
  for (const environment of (await draft.model('promoted')).environments) {
    const own = folders.get(environment.name);
    const wish = { workload: workload.name, clusterTypes, prompts };
    if (own) await draftPlacement(draft, environment, own, wish);
  }

  const model = await draft.model('promoted');
  // A policy takes effect at once, and so meets the pinned commit before the promoted one.
  const errors = [...newErrors(promoted, model), ...newErrors(pinned, await draft.model('pinned'))];
  const problems = errors.map((error) => ({
    code: 'WORKLOAD_UNUSABLE' as const,
    message: `With ${workload.name}, the scheduler would fail. ${describeFinding(error)}`,
    remedy: error.fix,
  }));
  if (problems.length > 0)
    throw new KalypsoError([...new Map(problems.map((one) => [one.message, one])).values()]);
  const [workspace = ''] = workspaces.values();
  const findings = newFindings(promoted, model);
  return {
    workload,
    folder,
    workspace,
    isGenerated: !found,
    ...extension,
    folders,
    model: { ...model, environments: alongChain(model.environments, chain) },
    findings,
  };
}

/** Environments outside the chain come last. */
function alongChain<T extends { readonly name: string }>(
  environments: readonly T[],
  chain: readonly string[],
): T[] {
  const rank = ({ name }: T): number => (chain.includes(name) ? chain.indexOf(name) : chain.length);
  return environments.toSorted((one, other) => rank(one) - rank(other));
}

type Extension = Pick<WorkloadPlan, 'extendedTo' | 'obstacle'>;

async function extend(draft: Draft, folder: Folder, chain: readonly string[]): Promise<Extension> {
  const { workload } = await readWorkload(draft, folder);
  // Kustomize may build the targets from the namespace, as in the sample.
  const isMissing = async (environment: string): Promise<boolean> =>
    !validOfKind((await draft.sync(folder, environment))?.manifests ?? [], 'Workload').some(
      ({ spec }) => spec.deploymentTargets?.some((target) => target.environment === environment),
    );
  const targets = [];
  for (const target of await missingTargets(draft, workload.spec.deploymentTargets ?? [], chain))
    if (await isMissing(target.environment)) targets.push(target);
  if (targets.length === 0) return { extendedTo: [] };
  const problem = await accessProblem(draft.github, folder.repository);
  if (problem) return { extendedTo: [], obstacle: problem.message };
  for (const append of targets) {
    if (await editManifest(draft, folder, workload, ['spec', 'deploymentTargets'], { append }))
      continue;
    draft.withdraw(folder, workload.placeOf().file ?? '');
    return { extendedTo: [], obstacle: 'Its file cannot be edited safely.' };
  }
  return { extendedTo: [...new Set(targets.map(({ environment }) => environment))] };
}

/** A registration of a folder that nobody is asked to create would fail in every environment. */
async function requireAccess(draft: Draft, team: TeamBranch): Promise<Extension> {
  const problem = await accessProblem(draft.github, team.repository);
  if (!problem) return { extendedTo: [] };
  const files = draft.filesOn(team).map(({ path, after }) => `${path}:\n\n${after}`);
  return unusable(
    `${fullName(team.repository)} has no Workload, and none can be proposed. ${problem.message}`,
    `${problem.remedy} Or have the team commit this to ${team.branch}, and then run this again.\n\n${files.join('\n')}`,
  );
}

function requireClusterTypes(
  { environments }: CheckedControlPlane,
  wanted: readonly string[],
): void {
  if (environments.length === 0)
    refuse('CONTROL_PLANE_INVALID', 'The control plane declares no environment.', 'Add one first.');
  const known = new Set(environments.flatMap(({ clusterTypes }) => clusterTypes));
  const unknown = wanted.find((name) => !known.has(name));
  if (unknown === undefined) return;
  refuse(
    'USAGE',
    `No environment has the cluster type ${unknown}.`,
    `Give --cluster-type some of: ${[...known].join(', ')}. Or first merge the pull request that adds it.`,
  );
}

async function foldersByEnvironment(
  draft: Draft,
  { environments }: CheckedControlPlane,
  chain: readonly string[],
): Promise<Map<string, EnvironmentFolders>> {
  const entries = alongChain(await draft.declarations(), chain).map(({ name, title, spec }) => {
    const own = ownFolder(draft, { title, reference: spec.controlPlane });
    const objects = environments.find((one) => one.name === name)?.outcome().schedule.objects;
    const bases = validOfKind(objects ?? [], 'BaseRepo');
    const main = bases.find((one) => one.name === 'main') ?? bases[0];
    const base =
      main && ownFolder(draft, { title: `${main.title} of ${name}`, reference: main.spec });
    return [name, { own, base: base ?? own }] as const;
  });
  return new Map(entries);
}
