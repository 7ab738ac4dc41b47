import { PROMOTION_FOLDER } from '../../../../constructs/promotion-layout.js';
import { SOURCE_IGNORE } from '../read/snapshot.js';
import { error, type Finding, warning } from '../finding.js';
import { DECLARATIONS_FOLDER, isDeclaration } from '../read/branch.js';
import type { Manifest } from '../read/manifest.js';

/** For what the chart applies into the scheduler's own namespace. */
export function* checkDeclarationPlacement(manifests: readonly Manifest[]): Generator<Finding> {
  for (const { kind, title, placeOf } of manifests) {
    if (kind === undefined || kind === 'Environment' || kind === 'ConfigMap') continue;
    const message = `${title} is in ${DECLARATIONS_FOLDER}/, which is not meant to reach environments.`;
    yield warning('misplaced', placeOf(), message, 'Move it to another folder.');
  }
}

/** For what an Environment or a BaseRepo applies into an environment's namespace. */
export function* checkPlacement(manifests: readonly Manifest[]): Generator<Finding> {
  for (const { kind, title, labels, placeOf } of manifests) {
    if (kind === 'AssignmentPackage' && labels['cluster-type'] === PROMOTION_FOLDER) continue;
    const place = placeOf();
    if (kind === 'Workload') {
      yield error(
        'workload-unregistered',
        place,
        `${title} does not arrive through a WorkloadRegistration, so the scheduler fails on it.`,
        "Move it to the team's repository, and run `workload add`.",
      );
    } else if (kind === 'Assignment' || kind === 'AssignmentPackage') {
      const message = `${title} is of a kind that the scheduler makes itself, and a preview leaves it out.`;
      yield warning('misplaced', place, message, 'Remove it, and write a SchedulingPolicy.');
    } else if (kind === 'Environment' && isDeclaration(place.file)) {
      yield warning(
        'sourceignore-environments',
        { branch: place.branch, file: SOURCE_IGNORE },
        `${DECLARATIONS_FOLDER}/ is also applied into each environment, where a stale copy ` +
          "overwrites an environment's sync and a deleted one removes it.",
        `List both ${DECLARATIONS_FOLDER}/ and .github/ in ${SOURCE_IGNORE}.`,
      );
    } else if (kind === 'Environment') {
      const message = `${title} is outside ${DECLARATIONS_FOLDER}/, where the scheduler looks for it.`;
      yield warning('misplaced', place, message, `Move it to ${DECLARATIONS_FOLDER}/ on main.`);
    }
  }
}
