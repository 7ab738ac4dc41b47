/** The DeploymentTargets of an environment, as the scheduler's Workload controller makes them. */
import { groupBy } from '../../../base/collections.js';
import { describePlace, error, type Finding, type Place } from '../finding.js';
import { type Manifest, validOfKind } from '../read/manifest.js';
import { type Labels, OBJECT_NAME, OBJECT_NAME_RULE, type Spec } from '../read/schemas.js';
import { labelOf, type Selectable } from './selectors.js';

/** Flux puts these on every object that it applies. */
export const OWNER_LABEL = 'kustomize.toolkit.fluxcd.io/name';
export const OWNER_NAMESPACE_LABEL = 'kustomize.toolkit.fluxcd.io/namespace';
/** These names end up in label values. */
export const MAX_LABEL_LENGTH = 63;

export interface Located {
  readonly text: string;
  readonly place: Place;
}

export interface Target extends Selectable {
  readonly workload: string;
  readonly environment: string;
  readonly manifests: Labels;
  readonly schemas: readonly Located[];
  readonly placeOf: Manifest['placeOf'];
}

export interface Targets {
  readonly targets: readonly Target[];
  /** The targets for other environments, which are not scheduled in this one. */
  readonly elsewhere: readonly Target[];
  readonly targetFaults: readonly Finding[];
}

export function targetsOf(environment: string, objects: readonly Manifest[]): Targets {
  const byName = new Map<string, Target>();
  const elsewhere: Target[] = [];
  const findings: Finding[] = [];
  const workspaces = new Map(
    validOfKind(objects, 'WorkloadRegistration').map(({ name, spec }) => [
      name,
      spec.workspace ?? '',
    ]),
  );

  function add(target: Target): void {
    const { name, placeOf } = target;
    if (target.environment !== environment) return void elsewhere.push(target);
    const first = byName.get(name);
    byName.set(name, target);
    if (!first) return;
    const message = `The target ${name} is also defined at ${describePlace(first.placeOf())}, and the scheduler keeps replacing one with the other.`;
    findings.push(error('target-duplicate', placeOf('name'), message, 'Rename one.'));
  }

  const written = validOfKind(objects, 'DeploymentTarget');
  for (const { name, labels, spec, placeOf } of written) {
    const inSpec: Target['placeOf'] = (...path) => placeOf('spec', ...path);
    const workload = labelOf(labels, 'workload') ?? '';
    add({ ...spec, name, labels, workload, schemas: schemasIn(spec, inSpec), placeOf: inSpec });
  }
  const byWorkload = groupBy(written, ({ labels }) => [labelOf(labels, 'workload')]);
  for (const workload of validOfKind(objects, 'Workload')) {
    // The scheduler finds the registration by what follows the first hyphen of Flux's label.
    const owner = labelOf(workload.labels, OWNER_LABEL);
    const workspace = owner ? workspaces.get(/-(.*)/.exec(owner)?.[1] ?? '') : '';
    if (workspace === undefined) continue;
    const declared = declaredTargets(workload, workspace);
    const listed = declared.filter((one) => one.environment === environment).map((one) => one.name);
    const deleted = byWorkload.get(workload.name)?.find(({ name }) => !listed.includes(name));
    if (deleted) findings.push(deletedBy(workload, deleted));
    for (const target of declared) {
      const isRefused = !OBJECT_NAME.test(target.name) || workload.name.length > MAX_LABEL_LENGTH;
      if (isRefused && target.environment === environment) {
        findings.push(refusedName(workload, target));
        break;
      }
      add(target);
    }
  }
  return { targets: [...byName.values()], elsewhere, targetFaults: findings };
}

function declaredTargets(workload: Manifest<Spec<'Workload'>>, workspace: string): Target[] {
  const inherited = { ...workload.labels, workload: workload.name, workspace };
  const shared = schemasIn(workload.spec, (...path) => workload.placeOf('spec', ...path));
  return (workload.spec.deploymentTargets ?? []).map((target, index) => {
    const placeOf: Target['placeOf'] = (...path) =>
      workload.placeOf('spec', 'deploymentTargets', index, ...path);
    return {
      name: `${workload.name}-${target.name}`,
      workload: workload.name,
      environment: target.environment,
      labels: { ...target.labels, ...inherited },
      manifests: target.manifests,
      schemas: [...schemasIn(target, placeOf), ...shared],
      placeOf,
    };
  });
}

function schemasIn(
  { configSchemas }: { readonly configSchemas?: readonly string[] | null },
  placeOf: Target['placeOf'],
): Located[] {
  return (configSchemas ?? []).map((text, at) => ({ text, place: placeOf('configSchemas', at) }));
}

/** A Workload deletes every DeploymentTarget with its label that it does not list. */
function deletedBy(workload: Manifest, { title, placeOf }: Manifest): Finding {
  return error(
    'target-duplicate',
    placeOf('metadata', 'labels', 'workload'),
    `${title} has the label of ${workload.title} (${describePlace(workload.placeOf())}), so the scheduler deletes it each time that Flux has applied it.`,
    'Remove the registration of that Workload, or give the target another workload label.',
  );
}

function refusedName({ title }: Manifest, { name, placeOf }: Target): Finding {
  return error(
    'target-name',
    placeOf('name'),
    `Kubernetes refuses the target ${name}, so ${title} loses it and the targets after it.`,
    `Use ${OBJECT_NAME_RULE}, and at most ${MAX_LABEL_LENGTH} characters.`,
  );
}
