/** Lists a control plane's workloads, and finds the one that belongs to a team's repository. */
import { repositoryUrl } from '../../../constructs/github/repository-address.js';
import { groupBy } from '../../base/collections.js';
import type { CheckedControlPlane } from '../../scheduler/model/control-plane.js';
import { repositoryKey } from '../../scheduler/model/read/addresses.js';
import { type Manifest, validOfKind } from '../../scheduler/model/read/manifest.js';
import type { Labels, Spec } from '../../scheduler/model/read/schemas.js';
import { OWNER_LABEL, type Target } from '../../scheduler/model/schedule/targets.js';
import type { BranchAddress } from '../proposals/draft.js';
import { folderPath, isInside } from '../proposals/objects.js';
import { type TeamBranch, workloadNamesIn } from './find.js';
import { Layout } from './layout.js';
import type { Source } from './source.js';
import { applicationOf } from './workload-name.js';

export interface KnownWorkload {
  readonly name: string;
  readonly workspace: string;
  /** Its targets in all environments. Empty for a registration whose folder cannot be read. */
  readonly targets: readonly Target[];
  readonly registration?: Manifest<Spec<'WorkloadRegistration'>>;
}

type WithManifests = readonly { readonly manifests: Labels }[];

export function knownWorkloads({ environments }: CheckedControlPlane): KnownWorkload[] {
  const registrations = new Map<string, KnownWorkload['registration']>();
  for (const { name, outcome } of environments) {
    const { objects } = outcome().schedule;
    for (const registration of validOfKind(objects, 'WorkloadRegistration')) {
      const brought = validOfKind(objects, 'Workload').filter(
        ({ labels }) => labels[OWNER_LABEL] === `${name}-${registration.name}`,
      );
      // A folder that cannot be read may hold a Workload, most likely of the registration's name.
      for (const one of brought.length > 0 ? brought : [registration])
        registrations.set(one.name, registration);
    }
  }
  const all = environments.flatMap(({ outcome }) => outcome().schedule.targets);
  const byWorkload = groupBy(all, ({ workload }) => (workload ? [workload] : []));
  return [...new Set([...byWorkload.keys(), ...registrations.keys()])].map((name) => {
    const [targets = [], registration] = [byWorkload.get(name), registrations.get(name)];
    const workspace = registration?.spec.workspace ?? targets[0]?.labels.workspace ?? '';
    return { name, workspace, targets, registration };
  });
}

function keyOf({ repository }: BranchAddress): string {
  return repositoryKey(repositoryUrl(repository));
}

export function foldersIn(team: BranchAddress, targets: WithManifests): string[] {
  return targets
    .filter(({ manifests }) => repositoryKey(manifests.repo ?? '') === keyOf(team))
    .map(({ manifests }) => folderPath(manifests.path ?? '.'));
}

/** The one workload that deploys from `path` of a repository, wherever its manifests have moved since. */
export function deployedFrom(
  known: readonly KnownWorkload[],
  team: BranchAddress,
  path = '.',
): KnownWorkload | undefined {
  const [only, second] = known.filter(({ targets }) =>
    foldersIn(team, targets).some((folder) => isInside(folder, folderPath(path))),
  );
  return second ? undefined : only;
}

/**
 * Whether existing or deleted targets belong to the team that is adding `source`. A team cannot
 * take over another's targets by naming that team's repository beside its own.
 */
export function areFrom(targets: WithManifests, { folder, workload }: Source): boolean {
  const keyIn = ({ manifests }: WithManifests[number]): string =>
    repositoryKey(manifests.repo ?? '');
  const theirs = targets.map(keyIn);
  const named = (workload.spec.deploymentTargets ?? []).map(keyIn);
  return (
    theirs.includes(keyOf(folder)) ||
    (named.length > 0 && named.every((one) => theirs.includes(one)))
  );
}

export function isRegisteredFrom(
  { spec }: NonNullable<KnownWorkload['registration']>,
  team: BranchAddress,
): boolean {
  return repositoryKey(spec.workload.repo) === keyOf(team);
}

/** What tells the applications of one repository apart. */
export interface Team {
  readonly team: TeamBranch;
  readonly chain: readonly string[];
}

function sharesFolder(team: BranchAddress, targets: WithManifests, { workload }: Source): boolean {
  const own = foldersIn(team, workload.spec.deploymentTargets ?? []);
  return foldersIn(team, targets).some((folder) => own.includes(folder));
}

/** Whether targets deploy from the team's repository, but another application than `source` does. */
export function areOfOtherApplication(
  { team, chain }: Team,
  targets: WithManifests,
  source: Source,
): boolean {
  const theirs = foldersIn(team, targets);
  const own = foldersIn(team, source.workload.spec.deploymentTargets ?? []);
  if (theirs.length === 0 || own.length === 0 || sharesFolder(team, targets, source)) return false;
  const layout = new Layout(team.snapshot, team.repository.name, chain);
  const applications = own.map((folder) => applicationOf(layout, folder));
  return !theirs.some((folder) => applications.includes(applicationOf(layout, folder)));
}

/** The workload that `source` was added as. The team may have written or renamed its Workload since. */
export function addedAs(
  known: readonly KnownWorkload[],
  request: Team & { readonly name?: string },
  source: Source,
): KnownWorkload | undefined {
  const { team } = request;
  const { workload, isGenerated } = source;
  const existing = known.find(({ name }) => name === workload.name);
  const { registration, targets = [] } = existing ?? {};
  const isOwn = registration ? isRegisteredFrom(registration, team) : areFrom(targets, source);
  const written = isGenerated ? [] : workloadNamesIn(team);
  const isOnlyOne = written.filter((name) => name === workload.name).length === 1;
  // Two applications of one repository can have folders of one name, or Workloads of one name.
  const isSame = isOwn && (isOnlyOne || !areOfOtherApplication(request, targets, source));
  if (request.name !== undefined) return isSame ? existing : undefined;
  if (isSame && (!isGenerated || targets.length === 0)) return existing;
  const others = known.filter(
    (one) => !written.includes(one.name) && foldersIn(team, one.targets).length > 0,
  );
  return (
    others.find((one) => sharesFolder(team, one.targets, source)) ??
    others.find((one) => isGenerated && !areOfOtherApplication(request, one.targets, source))
  );
}
