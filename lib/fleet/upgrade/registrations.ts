/** Replaces earlier releases' WorkloadRegistrations with targets pinned at what runs now. */
import { isDeepStrictEqual } from 'node:util';
import type { CheckedControlPlane } from '../../scheduler/model/control-plane.js';
import { describeFinding } from '../../scheduler/model/finding.js';
import { type Manifest, validOfKind } from '../../scheduler/model/read/manifest.js';
import type { Spec } from '../../scheduler/model/read/schemas.js';
import { OWNER_LABEL } from '../../scheduler/model/schedule/targets.js';
import { type ErrorCode, KalypsoError } from '../../base/errors.js';
import { type Draft, newErrors } from '../proposals/draft.js';
import { headOfManifests } from '../proposals/manifests.js';
import { copyTargets } from '../workloads/copy.js';
import { manifestsIn, unusable } from '../workloads/find.js';
import { requireBuildable, requireRendered } from '../workloads/pins.js';
import { atCommit, type DeploymentTarget } from '../workloads/target-file.js';
import { replacementText } from './replacement.js';

/** The first line that older releases wrote in a registration. `--register` writes another. */
const FIRST_LINE = /^\uFEFF?# Tells the scheduler where a team keeps its Workload\.\r?\n/;

/** The errors that concern one workload, and so leave the rest of an upgrade alone. */
const OBSTACLES: readonly ErrorCode[] = ['WORKLOAD_UNUSABLE', 'CONTROL_PLANE_INVALID'];

type Registration = Manifest<Spec<'WorkloadRegistration'>>;

export interface Replaced {
  readonly workload: string;
  readonly path: string;
  readonly targets: readonly DeploymentTarget[];
}

export interface KeptRegistration {
  readonly name: string;
  /** Its file on main. */
  readonly path: string;
  readonly reason: string;
  readonly remedy: string;
}

/** Call it once the templates are drafted, because an older template ignores a target's commit. */
export async function draftPinnedTargets(
  draft: Draft,
): Promise<{ replaced: Replaced[]; kept: KeptRegistration[] }> {
  const replaced: Replaced[] = [];
  const kept: KeptRegistration[] = [];
  let model = await draft.model('promoted');
  const running = await draft.model('pinned');
  for (const [path, registration] of await earlierRegistrations(draft, model)) {
    const before = (await draft.text(draft.main, path)) ?? '';
    try {
      if (manifestsIn(before).length > 1)
        unusable('Its file holds other objects too.', 'Move them to a file of their own.');
      const copies = targetsOf(model, registration);
      const targets = await Promise.all(copies.map((one) => atRunningCommit(draft, running, one)));
      // A member that cannot apply the head of a branch still runs an earlier commit.
      await requireBuildable(draft, targets);
      const workload = targets[0]?.labels.workload ?? '';
      const text = replacementText(workload, targets, before.replace(FIRST_LINE, ''));
      draft.put(draft.main, { path, before, after: text });
      const after = await draft.model('promoted');
      requireRendered(after, workload);
      requireSameDeployments(model, after, targets);
      replaced.push({ workload, path, targets });
      model = after;
    } catch (error) {
      const [problem] = error instanceof KalypsoError ? error.problems : [];
      if (!problem || !OBSTACLES.includes(problem.code)) throw error;
      draft.withdraw(draft.main, path);
      kept.push({ name: registration.name, path, reason: problem.message, remedy: problem.remedy });
    }
  }
  return { replaced, kept };
}

/** The old registrations on main, by path. Only main is promoted together with the templates. */
async function earlierRegistrations(
  draft: Draft,
  { environments }: CheckedControlPlane,
): Promise<Map<string, Registration>> {
  const found = new Map<string, Registration>();
  for (const { name, outcome } of environments) {
    for (const registration of validOfKind(outcome().schedule.objects, 'WorkloadRegistration')) {
      const { file = '' } = registration.placeOf();
      const isFromMain = registration.labels[OWNER_LABEL] === `${name}-main`;
      if (isFromMain && FIRST_LINE.test((await draft.text(draft.main, file)) ?? ''))
        found.set(file, registration);
    }
  }
  return found;
}

/** What the scheduler makes of a registration. Kustomize can build another Workload in each environment. */
function targetsOf({ environments }: CheckedControlPlane, by: Registration): DeploymentTarget[] {
  const targets = environments.flatMap(({ name, outcome }) => {
    const { schedule, sources } = outcome();
    const source = sources.find(({ title }) => title === by.title);
    if (!source) return [];
    if (source.unknown !== undefined)
      unusable(`Its folder could not be read. ${source.unknown}`, 'Correct that.');
    const held = schedule.objects.filter((one) => one.labels[OWNER_LABEL] === `${name}-${by.name}`);
    const [workload] = validOfKind(held, 'Workload');
    if (!workload || held.length > 1) {
      const titles = held.map(({ title }) => title).join(', ') || 'nothing';
      unusable(
        `Its folder holds ${titles}, and only a single Workload can be replaced.`,
        'Move everything else to the control plane.',
      );
    }
    return copyTargets(workload, by.spec.workspace ?? '', [name]);
  });
  if (targets.length === 0)
    unusable('Its Workload has no target in any environment.', 'Give it one.');
  const repeated = targets.find(
    ({ name }, at) => targets.findIndex((one) => one.name === name) < at,
  );
  if (repeated) {
    unusable(
      `Several environments have a target named ${repeated.name}, which one folder cannot hold.`,
      'Renaming a target changes its namespace, so move its data first.',
    );
  }
  return targets;
}

function reconcilersOf(model: CheckedControlPlane, target: DeploymentTarget): string[] {
  const { assignments = [], files } =
    model.environments.find(({ name }) => name === target.environment)?.outcome().schedule ?? {};
  return assignments
    .filter((one) => one.target.name === target.name)
    .map(
      ({ clusterType }) => files?.get(`${clusterType.name}/${target.name}/reconciler.yaml`) ?? '',
    );
}

/** Pins a target at its branch's head, or at the team's own commit if the template uses that. */
async function atRunningCommit(
  draft: Draft,
  running: CheckedControlPlane,
  target: DeploymentTarget,
): Promise<DeploymentTarget> {
  const own = running.environments
    .find(({ name }) => name === target.environment)
    ?.outcome()
    .schedule.targets.find(({ name }) => name === target.name)?.manifests.commit;
  const isHonoured = own && reconcilersOf(running, target).some((text) => text.includes(own));
  const commit = isHonoured ? own : await headOfManifests(draft, target.manifests);
  if (commit) return atCommit(target, commit);
  return unusable(
    `The branch of its target ${target.name} could not be read.`,
    'It must be on github.com, and this token must be able to read it.',
  );
}

/** Refuses a replacement that would change a target's folders, namespaces or configuration. */
function requireSameDeployments(
  before: CheckedControlPlane,
  after: CheckedControlPlane,
  targets: readonly DeploymentTarget[],
): void {
  const [error] = newErrors(before, after);
  if (error) unusable(`The scheduler would fail. ${describeFinding(error)}`, error.fix);
  for (const target of targets) {
    const { name, environment } = target;
    const [was, is] = [before, after].map((model) => placementOf(model, target));
    if (!was || !isDeepStrictEqual(was, is)) {
      unusable(
        `It cannot be shown that ${name} would stay as it is in ${environment}.`,
        'Correct what `preview` reports, and let no policy, configuration or template rely on the labels of Flux.',
      );
    }
  }
}

/** A target's generated files, without the reconciler's text. Undefined if any is unpredictable. */
function placementOf(
  { environments }: CheckedControlPlane,
  target: DeploymentTarget,
): Map<string, string | undefined> | undefined {
  const { files } =
    environments.find(({ name }) => name === target.environment)?.outcome().schedule ?? {};
  if (!files) return undefined;
  const own = [...files].filter(([path]) => path.split('/')[1] === target.name);
  if (own.some(([, text]) => text === undefined)) return undefined;
  return new Map(own.map(([path, text]) => [path, path.endsWith('/reconciler.yaml') ? '' : text]));
}
