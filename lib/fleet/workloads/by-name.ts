/** What a command says when the workload that a person names is not one that it can act on. */
import { commandLine } from '../../base/command-line.js';
import { refuse } from '../../base/errors.js';
import { nearest } from '../../base/nearest.js';
import type { CheckedControlPlane } from '../../scheduler/model/control-plane.js';
import { describePlace } from '../../scheduler/model/finding.js';
import { LABEL_VALUE } from '../../scheduler/model/read/schemas.js';
import { unusable } from './find.js';
import { knownWorkloads } from './known.js';

export function requireWorkloadName(workload: string): void {
  if (workload !== '' && LABEL_VALUE.test(workload)) return;
  const message = `${JSON.stringify(workload)} is not the name of a workload.`;
  refuse('USAGE', message, 'Give its name, such as shop, and not its repository.');
}

export function refuseRegistered(model: CheckedControlPlane, workload: string): void {
  const { registration } = knownWorkloads(model).find(({ name }) => name === workload) ?? {};
  if (!registration) return;
  unusable(
    `${workload} is registered, in ${describePlace(registration.placeOf())}, so its Workload decides what runs.`,
    `To pin it, run \`${commandLine('upgrade')}\` and merge what it proposes. Or delete the registration, and add it again without --register.`,
  );
}

export function refuseUnknown(model: CheckedControlPlane, workload: string): never {
  // A workload can be hidden by an unreadable main, but not by an unreadable registration.
  const isPartlyUnread = model.environments.some(({ outcome }) =>
    outcome().sources.some(
      ({ title, unknown }) => unknown && !title.startsWith('WorkloadRegistration'),
    ),
  );
  if (isPartlyUnread) {
    refuse(
      'CONTROL_PLANE_INVALID',
      `The control plane cannot be read in full, and what can be read has no workload ${workload}.`,
      `Run \`${commandLine('validate')}\`, and mend what it names.`,
    );
  }
  const close = nearest(
    workload,
    knownWorkloads(model).map(({ name }) => name),
  );
  return refuse(
    'USAGE',
    `The control plane has no workload ${workload}.${close ? ` The nearest name is ${close}.` : ''}`,
    `Correct the name, or first merge the pull requests of \`${commandLine('workload add <repository>')}\`.`,
  );
}
