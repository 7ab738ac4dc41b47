import { FLUX_NAMESPACE } from '../../../constructs/layout.js';
import { describePlace, type Finding, isError, type Place } from './finding.js';
import { repositoryName } from './read/addresses.js';
import { type Manifest, validOfKind } from './read/manifest.js';
import type { Reference } from './read/schemas.js';
import type { Snapshot } from './read/snapshot.js';
import { follow, type Pointer, pointerAt, type Sources } from './read/sources.js';
import { fails, type Sync, unknownSync } from './read/sync.js';
import { type Followed, followRegistrations } from './registrations.js';
import { checkContents, checkRegistered, asWarningsIfTransformed } from './rules/contents.js';
import { checkNamespace, manifestsIn } from './rules/environment.js';
import { checkStaleFiles } from './rules/gitops.js';
import { checkNeededKeys } from './rules/config-keys.js';
import { checkDecryption } from './rules/secrets.js';
import { findUnmatched } from './rules/unmatched.js';
import { stopsScheduler } from './schedule/limits.js';
import { type Schedule, schedule } from './schedule/schedule.js';
import { OWNER_LABEL, OWNER_NAMESPACE_LABEL } from './schedule/targets.js';

/** One of the folders that Flux applies into an environment. */
export interface Source {
  /** The object that names it, such as `WorkloadRegistration sample`. */
  readonly title: string;
  readonly repository?: string;
  /** The branch or commit that was read. */
  readonly read?: string;
  /** Why its objects are not known. */
  readonly unknown?: string;
  /** Whether that is because this token cannot see the repository. */
  readonly isHidden?: boolean;
}

/** What the scheduler would do with an environment. */
export interface Outcome {
  readonly schedule: Schedule;
  readonly sources: readonly Source[];
  /** Whether a fault keeps the scheduler from opening a pull request. */
  readonly isBlocked: boolean;
  /** The errors that keep workloads from arriving. They block nothing else. */
  readonly workloadFaults: readonly Finding[];
  /** The files of its GitOps branch, if that can be read. */
  readonly readGitOps: () => Promise<Snapshot | undefined>;
}

export interface CheckedEnvironment extends Outcome {
  readonly findings: readonly Finding[];
  readonly baseRepos: readonly Manifest<Reference>[];
  readonly gitopsRepos: readonly Manifest<Reference>[];
  /** "Matches nothing" warnings for objects from a BaseRepo, by object id. Another environment may use them. */
  readonly unmatchedHere: ReadonlyMap<string, readonly Finding[]>;
}

/** Reads an environment's own objects, and every source that they lead the scheduler to. */
export async function checkEnvironment(
  sources: Sources,
  own: Sync,
  place: Place,
  name: string,
): Promise<CheckedEnvironment> {
  const baseRepos = validOfKind(own.manifests, 'BaseRepo');
  const followedBases: Followed[] = [];
  for (const by of baseRepos) {
    const pointer = pointerAt(by, by.spec);
    followedBases.push({ by, pointer, sync: await follow(sources, pointer, name) });
  }
  const bases = followedBases.map(({ sync }) => sync);
  const manifests = manifestsIn({ own, bases });
  // A BaseRepo that is broken, or comes from another one, may supply anything.
  const unfollowed = manifests.filter(
    (one) => one.kind === 'BaseRepo' && !baseRepos.some((base) => base === one),
  );
  if (unfollowed.length > 0) bases.push(unknownSync());

  const gitopsRepos = validOfKind(manifests, 'GitOpsRepo');
  const pointers = gitopsRepos.map((gitops) => pointerAt(gitops, gitops.spec));
  const [registered, destinations] = await Promise.all([
    followRegistrations(sources, manifests, name),
    Promise.all(pointers.map((pointer) => sources.checkDestination(pointer))),
  ]);
  const readGitOps = (): Promise<Snapshot | undefined> => filesAt(sources, pointers[0]);

  const platform = [own, ...bases];
  const knowsPlatform = platform.every(isApplied);
  const knowsTargets = knowsPlatform && registered.every(({ sync }) => isApplied(sync));
  const teams = registered.filter(({ sync }) => !fails(sync) && !sync.transformed);
  const scheduled = await schedule(name, objectsIn(name, own, [...followedBases, ...teams]), {
    skipRendering: !knowsPlatform,
    signal: sources.options.signal,
  });

  const found = [
    ...checkContents(own),
    ...asWarningsIfTransformed([...bases.flatMap(checkContents), ...destinations.flat()], [own]),
    ...registered.flatMap(checkRegistered),
    ...checkNamespace({ name, place, own, bases, teams: teams.map(({ sync }) => sync), scheduled }),
  ];
  const told = new Set(found.filter(isError).map(describePlace));
  const fresh = scheduled.findings.filter((one) => !told.has(describePlace(one)));
  const unmatched = knowsPlatform
    ? findUnmatched(name, scheduled, knowsTargets)
    : new Map<string, Finding[]>();
  const shared = new Set(bases.flatMap((sync) => sync.manifests.map(({ id }) => id)));
  // The GitOps branch is read only for warnings, so a failed read must not stop `up`.
  const existing =
    scheduled.files && scheduled.folders.size > 0
      ? await readGitOps().catch(() => undefined)
      : undefined;
  const { readsTargets } = sources.options;
  return {
    schedule: scheduled,
    sources: [
      describeSource(`Environment ${name}`, own),
      ...[...followedBases, ...registered].map(({ by, sync, pointer }) =>
        describeSource(by.title, sync, pointer),
      ),
      ...unfollowed.map(({ title }) => describeSource(title, unknownSync())),
    ],
    isBlocked:
      platform.some(fails) ||
      destinations.flat().some(isError) ||
      (knowsPlatform &&
        ([...scheduled.faults.values()].some(stopsScheduler) || gitopsRepos.length === 0)),
    workloadFaults: [
      ...registered.flatMap(({ sync }) => sync.findings),
      ...scheduled.targetFaults,
    ].filter(isError),
    findings: [
      ...found,
      ...asWarningsIfTransformed(fresh, platform),
      ...[...unmatched].flatMap(([id, findings]) => (shared.has(id) ? [] : findings)),
      ...(existing ? checkStaleFiles(existing, scheduled) : []),
      ...(existing && readsTargets === 'changed'
        ? await checkNeededKeys(sources, scheduled, existing)
        : []),
      ...(readsTargets
        ? await checkDecryption(sources, scheduled, readsTargets === 'all' ? undefined : existing)
        : []),
    ],
    unmatchedHere: new Map([...unmatched].filter(([id]) => shared.has(id))),
    readGitOps,
    baseRepos,
    gitopsRepos,
  };
}

function isApplied(sync: Sync): boolean {
  return sync.complete && !fails(sync);
}

/** The objects as the cluster holds them, each with the labels of the Flux Kustomization that applied it. */
function objectsIn(environment: string, own: Sync, others: readonly Followed[]): Manifest[] {
  const byId = new Map<string, Manifest>();
  const owners = others.map(({ by, sync }) => [`${environment}-${by.name}`, sync] as const);
  for (const [owner, { manifests }] of [[environment, own] as const, ...owners]) {
    const added = { [OWNER_LABEL]: owner, [OWNER_NAMESPACE_LABEL]: FLUX_NAMESPACE };
    for (const one of manifests) {
      if (!byId.has(one.id)) byId.set(one.id, { ...one, labels: { ...one.labels, ...added } });
    }
  }
  return [...byId.values()];
}

function describeSource(title: string, sync: Sync, pointer?: Pointer): Source {
  const repository = pointer && repositoryName(pointer.reference.repo);
  if (isApplied(sync)) return { title, repository, read: sync.read };
  const cause =
    sync.findings.find(isError) ??
    sync.findings.find(({ rule }) => rule === 'not-checked' || rule === 'repository-unreadable');
  const unknown = cause?.message ?? 'It was not read.';
  const isHidden = cause?.rule === 'repository-unreadable';
  return {
    title,
    repository,
    unknown: cause?.rule === 'not-checked' ? `${unknown} ${cause.fix}` : unknown,
    isHidden,
  };
}

async function filesAt(sources: Sources, pointer?: Pointer): Promise<Snapshot | undefined> {
  const branch = pointer && (await sources.open(pointer));
  return !branch || Array.isArray(branch) || branch.snapshot.truncated
    ? undefined
    : branch.snapshot;
}
