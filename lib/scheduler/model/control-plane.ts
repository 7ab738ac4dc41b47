import pMap from 'p-map';
import type { RepositoryAddress } from '../../../constructs/github/repository-address.js';
import { DEFAULTS } from '../../../constructs/defaults.js';
import { MAIN_BRANCH } from '../../../constructs/layout.js';
import { addressIn } from './read/addresses.js';
import { refuse } from '../../base/errors.js';
import { built } from './read/kustomize.js';
import { checkTargetEnvironments } from './rules/unmatched.js';
import type { CheckedEnvironment, Outcome } from './environment.js';
import { checkWithPins } from './stale-pins.js';
import { asWarning, error, type Finding, warning } from './finding.js';
import { type Branch, DECLARATIONS_FOLDER } from './read/branch.js';
import { fails, type Sync } from './read/sync.js';
import { hasKind, type Manifest, validOfKind } from './read/manifest.js';
import { followRegistrations } from './registrations.js';
import { checkContents, asWarningsIfTransformed } from './rules/contents.js';
import { checkDestinations } from './rules/gitops.js';
import { checkHosts } from './rules/hosts.js';
import { checkNames } from './rules/names.js';
import { checkDeclarationPlacement } from './rules/placement.js';
import { checkReferences } from './rules/references.js';
import { checkVersions } from './rules/targets.js';
import type { Spec } from './read/schemas.js';
import { follow, pointerAt, type Sources } from './read/sources.js';

const ENVIRONMENTS_AT_ONCE = 4;

export interface DeclaredEnvironment {
  readonly name: string;
  /** The path of its declaration on main. */
  readonly file: string;
  readonly branch: string;
  readonly clusterTypes: string[];
  readonly gitops?: Destination;
  /** A function, so that a report can be printed or compared without it. */
  readonly outcome: () => Outcome;
}

/** Where a GitOpsRepo sends manifests. */
export interface Destination {
  /** Undefined if `url` names no repository on github.com. */
  readonly repository?: RepositoryAddress;
  readonly url: string;
  readonly branch: string;
  /** With `line`, where `url` is written. */
  readonly file: string;
  readonly line: number;
}

export interface CheckedControlPlane {
  readonly findings: Finding[];
  readonly environments: DeclaredEnvironment[];
}

interface Followed extends CheckedEnvironment {
  readonly declaration: Manifest<Spec<'Environment'>>;
}

/** Starts at main, as the chart does, and follows each environment that it declares. */
export async function checkControlPlane(
  sources: Sources,
  main: Branch,
): Promise<CheckedControlPlane> {
  const { kustomize, only } = sources.options;
  const declarations = await built(main.declarations(), DEFAULTS.scheduler.namespace, kustomize);
  const declared = validOfKind(declarations.manifests, 'Environment');
  const names = declared.map(({ name }) => name);
  if (only && !names.includes(only) && !fails(declarations))
    refuse('USAGE', `There is no environment ${only}.`, `Give --env one of: ${names.join(', ')}.`);
  const environments = await pMap(
    declared.filter(({ name }) => !only || name === only),
    (declaration) => followEnvironment(sources, declaration),
    { concurrency: ENVIRONMENTS_AT_ONCE },
  );
  const destinations = environments.flatMap(({ declaration, gitopsRepos }) =>
    gitopsRepos.map((gitops) => ({ environment: declaration.name, gitops })),
  );
  const read = environments.flatMap(({ declaration, baseRepos }) => [
    declaration.spec.controlPlane,
    ...baseRepos.map(({ spec }) => spec),
  ]);
  const followed = [
    ...environments.flatMap(({ findings }) => findings),
    ...checkDestinations(destinations, read),
    ...(declarations.complete
      ? checkTargetEnvironments(
          environments.map(({ schedule }) => schedule),
          names,
        )
      : []),
    ...(only ? [] : unmatchedEverywhere(environments)),
  ];
  return {
    findings: [
      ...checkDeclarations(declarations, main),
      ...(await checkNextPromotion(sources, main, environments, names)),
      ...asWarningsIfTransformed(followed, [declarations]),
    ],
    environments: environments.map((one) => {
      const { name, spec, placeOf } = one.declaration;
      return summarize(one, { name, file: placeOf().file ?? '', branch: spec.controlPlane.branch });
    }),
  };
}

async function followEnvironment(
  sources: Sources,
  declaration: Followed['declaration'],
): Promise<Followed> {
  const { name, title, spec } = declaration;
  const pointer = pointerAt(declaration, spec.controlPlane, 'controlPlane');
  const own = await follow(sources, pointer, name);
  const place = { branch: own.manifests[0]?.placeOf().branch ?? spec.controlPlane.branch };
  const checked = await checkWithPins(sources, own, place, name);
  if (sources.isOwn(spec.controlPlane) || !addressIn(spec.controlPlane.repo)) {
    return { ...checked, declaration };
  }
  const elsewhere = warning(
    'other-repository',
    pointer.placeOf('repo'),
    `${title} is read from another repository, so changes to its branch here have no effect.`,
    'After a fork, copy or rename, write the address of this repository.',
  );
  return { ...checked, declaration, findings: [elsewhere, ...checked.findings] };
}

function checkDeclarations(declarations: Sync, main: Branch): Finding[] {
  const { manifests, complete } = declarations;
  const checks = [checkNames, checkReferences, checkDeclarationPlacement];
  const findings = checks.flatMap((check) => [...check(manifests)]);
  if (complete && !hasKind(manifests, 'Environment')) {
    findings.push(
      error(
        'environments-missing',
        { branch: main.snapshot.branch, file: DECLARATIONS_FOLDER },
        'No Environment is declared here, so the scheduler has nothing to do.',
        `Add ${DECLARATIONS_FOLDER}/<name>.yaml with an Environment that names its branch.`,
      ),
    );
  }
  return [...declarations.findings, ...asWarningsIfTransformed(findings, [declarations])];
}

/** Environments may be pinned to older commits, but the head of main is what they get next. */
async function checkNextPromotion(
  sources: Sources,
  main: Branch,
  environments: readonly Followed[],
  declared: readonly string[],
): Promise<Finding[]> {
  const namespace = environments[0]?.declaration.name ?? 'default';
  const folderOf = ({ spec }: Manifest<Spec<'WorkloadRegistration'>>): string =>
    JSON.stringify(spec.workload);
  const followed = new Set(
    environments
      .flatMap(({ schedule }) => validOfKind(schedule.objects, 'WorkloadRegistration'))
      .map(folderOf),
  );
  const check = async (sync: Sync): Promise<Finding[]> => {
    const next = await built(sync, namespace, sources.options.kustomize);
    // Once a new registration is promoted, a leak in its folder has happened.
    const added = validOfKind(next.manifests, 'WorkloadRegistration').filter(
      (one) => !followed.has(folderOf(one)),
    );
    const folders = await followRegistrations(sources, added, namespace);
    return [
      ...checkContents(next),
      ...asWarningsIfTransformed([...checkVersions(next.manifests, declared)], [next]),
      ...folders.flatMap((one) => checkHosts(one.sync.manifests)),
    ];
  };
  const bases = environments.flatMap(({ baseRepos }) => baseRepos);
  const onMain = bases.filter(({ spec }) => sources.isOwn(spec) && spec.branch === MAIN_BRANCH);
  if (onMain.length > 0) {
    const syncs = onMain.map(({ spec, placeOf }) => main.sync(spec.path, placeOf('spec', 'path')));
    return (await Promise.all([...new Set(syncs)].map(check))).flat();
  }
  // An environment that lives in a folder of main has been followed there already.
  const holdsEnvironments = environments.some(
    ({ declaration }) => declaration.spec.controlPlane.branch === MAIN_BRANCH,
  );
  if (holdsEnvironments) return [];
  const findings = await check(main.sync());
  const isKnownToBeUnread = bases.length > 0;
  return isKnownToBeUnread ? findings.map(asWarning) : findings;
}

/** An object of main may be meant for any one environment. */
function unmatchedEverywhere([first, ...others]: readonly Followed[]): Finding[] {
  return [...(first?.unmatchedHere ?? [])]
    .filter(([id]) => others.every(({ unmatchedHere }) => unmatchedHere.has(id)))
    .flatMap(([, findings]) => findings);
}

export function summarize(
  checked: CheckedEnvironment,
  declared: Pick<DeclaredEnvironment, 'name' | 'file' | 'branch'>,
): DeclaredEnvironment {
  const [gitops] = checked.gitopsRepos;
  return {
    ...declared,
    clusterTypes: [...checked.schedule.clusterTypes],
    outcome: () => checked,
    ...(gitops && { gitops: destinationOf(gitops) }),
  };
}

export function destinationOf({ spec, placeOf }: Manifest<Spec<'GitOpsRepo'>>): Destination {
  const { file = '', line = 1 } = placeOf('spec', 'repo');
  return { repository: addressIn(spec.repo), url: spec.repo, branch: spec.branch, file, line };
}
