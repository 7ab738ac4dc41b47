import type { RepositoryAddress } from '../../constructs/github/repository-address.js';
import { MAIN_BRANCH } from '../../constructs/layout.js';
import { addressIn } from './read/addresses.js';
import { mapBounded } from './collections.js';
import type { Assignments, CheckedEnvironment } from './environment.js';
import { checkWithPins } from './stale-pins.js';
import { asWarning, error, type Finding, warning } from './finding.js';
import { type Branch, DECLARATIONS_FOLDER } from './read/branch.js';
import type { Sync } from './read/sync.js';
import { hasKind, type Manifest, validOfKind } from './read/manifest.js';
import { checkContents, judged } from './rules/contents.js';
import { checkDestinations } from './rules/gitops.js';
import { checkNames } from './rules/names.js';
import { checkDeclarationPlacement } from './rules/placement.js';
import { checkReferences } from './rules/references.js';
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
  readonly assignments: () => Assignments;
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
  const declarations = main.declarations();
  const environments = await mapBounded(
    validOfKind(declarations.manifests, 'Environment'),
    ENVIRONMENTS_AT_ONCE,
    (declaration) => followEnvironment(sources, declaration),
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
  ];
  return {
    findings: [
      ...checkDeclarations(declarations, main),
      ...checkNextPromotion(sources, main, environments),
      ...judged(followed, [declarations]),
    ],
    environments: environments.map(summarize),
  };
}

async function followEnvironment(
  sources: Sources,
  declaration: Followed['declaration'],
): Promise<Followed> {
  const { name, title, spec } = declaration;
  const pointer = pointerAt(declaration, spec.controlPlane, 'controlPlane');
  const own = await follow(sources, pointer);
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
  return [...declarations.findings, ...judged(findings, [declarations])];
}

/** Environments may be pinned to older commits, but the head of main is what they get next. */
function checkNextPromotion(
  sources: Sources,
  main: Branch,
  environments: readonly Followed[],
): Finding[] {
  const bases = environments.flatMap(({ baseRepos }) => baseRepos);
  const onMain = bases.filter(({ spec }) => sources.isOwn(spec) && spec.branch === MAIN_BRANCH);
  if (onMain.length > 0) {
    const syncs = onMain.map(({ spec, placeOf }) => main.sync(spec.path, placeOf('spec', 'path')));
    return [...new Set(syncs)].flatMap(checkContents);
  }
  // An environment that lives in a folder of main has been followed there already.
  const holdsEnvironments = environments.some(
    ({ declaration }) => declaration.spec.controlPlane.branch === MAIN_BRANCH,
  );
  if (holdsEnvironments) return [];
  const findings = checkContents(main.sync());
  const isKnownToBeUnread = bases.length > 0;
  return isKnownToBeUnread ? findings.map(asWarning) : findings;
}

function summarize(followed: Followed): DeclaredEnvironment {
  const { declaration, clusterTypes, gitopsRepos, assignments } = followed;
  const { name, spec, placeOf } = declaration;
  const environment = { name, file: placeOf().file ?? '', branch: spec.controlPlane.branch };
  const [gitops] = gitopsRepos;
  return {
    ...environment,
    clusterTypes,
    assignments,
    ...(gitops && { gitops: destinationOf(gitops) }),
  };
}

export function destinationOf({ spec, placeOf }: Manifest<Spec<'GitOpsRepo'>>): Destination {
  const { file = '', line = 1 } = placeOf('spec', 'repo');
  return { repository: addressIn(spec.repo), url: spec.repo, branch: spec.branch, file, line };
}
