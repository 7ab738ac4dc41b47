/** Copies the targets of a team's Workload as data, so that nothing of the team's is applied. */
import { PLATFORM_LABEL } from '../../../constructs/member-layout.js';
import { FLUX_GROUP } from '../../services/kubernetes/kinds.js';
import type { Labels, Spec } from '../../scheduler/model/read/schemas.js';
import { compileSchema, SchemaFault } from '../../scheduler/model/schedule/json-schema.js';
import { unusable } from './find.js';
import type { DeploymentTarget } from './target-file.js';

export interface WorkloadData {
  readonly name: string;
  readonly labels: Labels;
  readonly spec: Spec<'Workload'>;
}

/** The commands write these after they have checked a commit, so a team has no say in them. */
const OUR_KEYS = ['commit', 'revision', 'attempt', 'decryption'];

/** Whether a label grants rights, or is an order to Flux, such as never to update or prune the object. */
function isOrder(key: string): boolean {
  return key === PLATFORM_LABEL || key.includes(`${FLUX_GROUP}/`);
}

/**
 * The unpinned targets that the scheduler would make of a Workload for these environments, under
 * the same names. Two environments can use one name, so the caller must check for repeats.
 */
export function copyTargets(
  workload: WorkloadData,
  workspace: string,
  environments: readonly string[],
): DeploymentTarget[] {
  const { deploymentTargets, configSchemas: shared } = workload.spec;
  return (deploymentTargets ?? [])
    .filter(({ environment }) => environments.includes(environment))
    .map(({ name, labels, environment, manifests, configSchemas }) => {
      const own = Object.entries({ ...labels, ...workload.labels }).filter(
        ([key]) => !isOrder(key),
      );
      const target = {
        name: `${workload.name}-${name}`,
        labels: { ...Object.fromEntries(own), workload: workload.name, workspace },
        environment,
        manifests,
        configSchemas: [...(configSchemas ?? []), ...(shared ?? [])],
      };
      requireData(target);
      const kept = Object.entries(manifests).filter(([key]) => !OUR_KEYS.includes(key));
      return { ...target, manifests: Object.fromEntries(kept) };
    });
}

/** Refuses a target with anything that the scheduler would run, or that must not be committed. */
export function requireData({ name, manifests, configSchemas }: DeploymentTarget): void {
  // The scheduler renders its output again, and a template can read its token.
  const texts = [name, ...Object.entries(manifests).flat(), ...(configSchemas ?? [])];
  if (texts.some((text) => text.includes('{{'))) {
    unusable(
      `The target ${name} holds template text, which the scheduler would run.`,
      'Write plain values in its name, manifests and configSchemas, with no "{{".',
    );
  }
  if (configSchemas?.some(refersOutside)) {
    unusable(
      `A schema of the target ${name} refers to a file or URL, which the scheduler would open.`,
      'Copy what it refers to into "definitions".',
    );
  }
  if (/^\s*(https?:\/\/[^/]*@|[a-z+]+:\/\/[^/]*:[^/]*@)|[?#]/i.test(manifests.repo ?? '')) {
    unusable(
      `The repository of the target ${name} has a credential or a query in its address.`,
      'Write the plain address. Members read it with their own token.',
    );
  }
}

function refersOutside(schema: string): boolean {
  try {
    compileSchema(schema);
    return false;
  } catch (error) {
    return error instanceof SchemaFault && error.kind === 'external';
  }
}
