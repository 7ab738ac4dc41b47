/** What may keep a workload from running, although the scheduler accepts it. */
import { describeFinding, isError } from '../../control-plane/finding.js';
import type { Warning } from '../../io.js';
import type { Draft } from '../draft.js';
import { configurationOf, folderOfManifests, rightsOf } from '../manifests.js';
import { refusedObjects } from '../refusals.js';
import { commandToAdd, missingConfigKeys } from './config-keys.js';
import type { WorkloadPlan } from './plan.js';

export interface Unreached {
  readonly environment: string;
  readonly reason: string;
}

export function unreachedBy(plan: WorkloadPlan, chain: readonly string[]): Unreached[] {
  const { model, workload, obstacle } = plan;
  return chain.flatMap((environment) => {
    const schedule = model.environments
      .find(({ name }) => name === environment)
      ?.outcome().schedule;
    if (schedule?.assignments.some(({ target }) => target.workload === workload.name)) return [];
    const reason = schedule?.targets.some((target) => target.workload === workload.name)
      ? 'It has no cluster type that was chosen.'
      : `The Workload has no target for it.${obstacle ? ` None can be proposed. ${obstacle}` : ''}`;
    return [{ environment, reason }];
  });
}

/** A team's pipeline may write its manifests later, so a fault in them is only a warning. */
export async function doubtsAbout(
  draft: Draft,
  { model, workload }: WorkloadPlan,
): Promise<Warning[]> {
  const warnings: Warning[] = [];
  const warn = (message: string, remedy: string): void =>
    void warnings.push({ code: 'CONTROL_PLANE_DOUBTFUL', message, remedy });
  for (const { name, outcome } of model.environments) {
    const { schedule } = outcome();
    const lacking = new Set<string>();
    for (const target of schedule.targets.filter((one) => one.workload === workload.name)) {
      const folder = folderOfManifests(target.manifests);
      if (!folder) continue;
      const sync = await draft.syncIfAllowed(folder);
      const fault = sync?.findings.find(isError);
      const assignments = schedule.assignments.filter((one) => one.target === target);
      const rights = assignments.map((one) => rightsOf(schedule, one));
      const refused = refusedObjects(sync, rights);
      const subject = `The manifests of ${target.name} in ${name}`;
      if (!sync || fault) {
        warn(
          `${subject} cannot be applied. ${fault ? describeFinding({ ...fault, branch: undefined }) : `The branch ${folder.branch} of ${target.manifests.repo ?? ''} does not exist, or this token cannot see it.`}`,
          `Have the team mend that first: a member that cannot apply them stops promotion in ${name}.`,
        );
      } else if (refused.length > 0) {
        warn(
          `${subject} hold what a target may not create: ${refused.join(', ')}.`,
          'Change those objects, or see templates/flux.yaml for how a platform service gets more.',
        );
      }
      for (const assignment of assignments) {
        const rendered = configurationOf(schedule, assignment);
        if (rendered === undefined) continue;
        for (const key of missingConfigKeys(sync?.manifests ?? [], rendered)) lacking.add(key);
      }
    }
    if (lacking.size > 0) {
      warn(
        `The pods of ${workload.name} cannot start in ${name}, where platform-config lacks ${[...lacking].join(', ')}.`,
        `On that environment's branch of the control plane, run this with your own values, and commit the file: ${commandToAdd([...lacking], workload.name)}`,
      );
    }
  }
  return warnings;
}
