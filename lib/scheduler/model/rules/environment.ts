import { describePlace, error, type Finding, type Place, warning } from '../finding.js';
import type { Sync } from '../read/sync.js';
import { hasKind, type Manifest } from '../read/manifest.js';
import type { Schedule } from '../schedule/schedule.js';
import { MAX_LABEL_LENGTH } from '../schedule/targets.js';
import { asWarningsIfTransformed } from './contents.js';
import { takesOverBaseRepo } from './names.js';
import { checkPolicies } from './policies.js';
import { checkTemplateUse } from './templates.js';

/** The sources that Flux applies into one environment's namespace. */
export interface Namespace {
  readonly name: string;
  /** Where to report what is missing. */
  readonly place: Place;
  readonly own: Sync;
  readonly bases: readonly Sync[];
  /** The registered folders that we could read. There may be more. */
  readonly teams: readonly Sync[];
  readonly scheduled: Schedule;
}

/** The objects of a namespace, the environment's own first. */
export function manifestsIn({ own, bases }: Pick<Namespace, 'own' | 'bases'>): Manifest[] {
  const byId = new Map<string, Manifest>();
  for (const manifest of [own, ...bases].flatMap((sync) => sync.manifests)) {
    if (!byId.has(manifest.id)) byId.set(manifest.id, manifest);
  }
  return [...byId.values()];
}

/** Finds the faults that appear only when an environment's sources are combined. */
export function checkNamespace(namespace: Namespace): Finding[] {
  const { own, bases, teams, scheduled } = namespace;
  const syncs = [own, ...bases];
  const manifests = manifestsIn(namespace);
  const complete = syncs.every((sync) => sync.complete);
  const findings = [
    ...checkRequired(namespace, manifests, complete),
    ...checkShared([...syncs, ...teams]),
    ...checkRegistrations(namespace, manifests),
    ...checkTemplateUse(scheduled.objects, complete),
    ...checkPolicies(scheduled),
  ];
  return asWarningsIfTransformed(findings, syncs);
}

function* checkRequired(
  { own, place }: Namespace,
  manifests: readonly Manifest[],
  complete: boolean,
): Generator<Finding> {
  if (!own.complete) return;
  if (!hasKind(manifests, 'GitOpsRepo')) {
    const message = 'There is no GitOpsRepo, so the scheduler opens no pull requests.';
    const fix = 'Add gitops-repo.yaml: a GitOpsRepo that names the GitOps repository and branch.';
    yield error('gitops-repo-missing', place, message, fix);
  }
  const bases = manifests.filter(({ kind }) => kind === 'BaseRepo');
  if (!bases.some(({ name }) => name === 'main')) {
    yield warning(
      'base-repo-missing',
      bases[0]?.placeOf('metadata', 'name') ?? place,
      'There is no BaseRepo named main, so promotion is not tracked.',
      'Keep a BaseRepo named main in base-repo.yaml, pinned to a commit of main.',
    );
  }
  if (complete && !hasKind(manifests, 'ClusterType')) {
    const message = 'There is no ClusterType, so nothing can be scheduled.';
    yield warning('cluster-type-missing', place, message, 'Add one for each group of clusters.');
  }
}

function* checkShared(syncs: readonly Sync[]): Generator<Finding> {
  const earlier = new Map<string, Manifest>();
  for (const manifests of new Set(syncs.map((sync) => sync.manifests))) {
    for (const { id, title, placeOf } of manifests) {
      const first = earlier.get(id);
      if (!first) continue;
      const message = `${title} also comes from ${describePlace(placeOf())}; each sync undoes the other.`;
      yield warning('duplicate', first.placeOf(), message, 'Rename or remove one.');
    }
    for (const manifest of manifests) earlier.set(manifest.id, manifest);
  }
}

function* checkRegistrations(
  { name }: Namespace,
  manifests: readonly Manifest[],
): Generator<Finding> {
  const bases = new Set(manifests.filter(({ kind }) => kind === 'BaseRepo').map((b) => b.name));
  for (const registration of manifests.filter(({ kind }) => kind === 'WorkloadRegistration')) {
    if (bases.has(registration.name)) yield takesOverBaseRepo(registration);
    const fluxName = `${name}-${registration.name}`;
    if (fluxName.length <= MAX_LABEL_LENGTH) continue;
    yield warning(
      'name-too-long',
      registration.placeOf('metadata', 'name'),
      `Flux cannot apply this registration's Workloads: ${fluxName} is too long for a label.`,
      `Shorten the name by ${fluxName.length - MAX_LABEL_LENGTH} characters.`,
    );
  }
}
