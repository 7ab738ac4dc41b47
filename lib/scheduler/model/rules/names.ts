import { PROMOTION_FOLDER } from '../../../../constructs/promotion-layout.js';
import { error, type Finding, warning } from '../finding.js';
import type { Manifest } from '../read/manifest.js';
import { MAX_LABEL_LENGTH } from '../schedule/targets.js';

const MAX_ENVIRONMENT_LENGTH = MAX_LABEL_LENGTH - '-main'.length;
const TAKEN_ENVIRONMENT_NAMES = new Map([
  ['main', 'the branch that all environments share'],
  ['default', 'a namespace that every cluster has'],
]);

/** Names that Kubernetes accepts and the scheduler trips over. */
export function* checkNames(manifests: readonly Manifest[]): Generator<Finding> {
  for (const manifest of manifests) {
    const { kind, name, title } = manifest;
    const place = manifest.placeOf('metadata', 'name');
    const limit = kind === 'Environment' ? MAX_ENVIRONMENT_LENGTH : MAX_LABEL_LENGTH;
    const isInLabels =
      kind === 'Environment' || kind === 'SchedulingPolicy' || kind === 'ClusterType';

    if (isInLabels && name.length > limit) {
      const message = `The name of ${title} does not fit in the labels that carry it.`;
      yield error('name-too-long', place, message, `Shorten it to ${limit} characters.`);
    }
    if (kind === 'Environment' && /[-.]/.test(name)) {
      const why = name.includes('-')
        ? 'the scheduler cuts the name at its first hyphen'
        : 'a namespace cannot have a dot in its name';
      const fix = `Rename it, for example to ${name.replace(/[-.]/g, '')}.`;
      yield error(
        'environment-name',
        place,
        `${title} never gets deployment targets: ${why}.`,
        fix,
      );
    }
    const holder = kind === 'Environment' && TAKEN_ENVIRONMENT_NAMES.get(name);
    if (holder) {
      const message = `${title} has the name of ${holder}.`;
      yield warning('environment-name', place, message, `Rename it, for example to ${name}env.`);
    }
    if (kind === 'ClusterType' && name === PROMOTION_FOLDER) {
      const message = `${title} has the name of the GitOps folder that proves a commit rendered.`;
      yield error('cluster-type-name', place, message, 'Rename the cluster type.');
    }
    if (kind === 'WorkloadRegistration' && name === 'main') yield takesOverBaseRepo(manifest);
  }
}

export function takesOverBaseRepo({ name, title, placeOf }: Manifest): Finding {
  return error(
    'registration-name',
    placeOf('metadata', 'name'),
    `${title} overwrites the Flux objects of BaseRepo ${name}, which have the same name.`,
    'Rename the registration.',
  );
}
