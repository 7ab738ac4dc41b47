/** The scheduler says that something failed. The model of the control plane says where. */
import { describeFinding, type ModelOptions, validateRepository } from '../../scheduler/index.js';
import { stopsScheduler } from '../../scheduler/model/schedule/limits.js';
import type { HealthLink } from '../../health/verdict.js';
import type { View } from '../../health/view.js';

const EXPLAINED = /^(.*):(assignments|workloads)$/;

/** Adds the file, line and fix to each failed link whose fault the model finds too. */
export async function withCauses(
  links: readonly HealthLink[],
  { github, repositories }: View,
  options: ModelOptions,
): Promise<readonly HealthLink[]> {
  const isExplained = ({ id, state }: HealthLink): boolean =>
    state === 'failed' && EXPLAINED.test(id);
  if (!links.some(isExplained)) return links;
  // The cluster's own report stands, also where GitHub cannot be read.
  const report = await validateRepository(github, repositories.controlPlane, options).catch(
    () => undefined,
  );
  options.signal?.throwIfAborted();
  return links.map((link) => {
    const [, name, stage] = (isExplained(link) && EXPLAINED.exec(link.id)) || [];
    const outcome = report?.environments.find((one) => one.name === name)?.outcome();
    const faults =
      stage === 'assignments' ? outcome?.schedule.faults.values() : outcome?.workloadFaults;
    const cause = [...(faults ?? [])].find(stopsScheduler);
    return cause
      ? { ...link, message: `${describeFinding(cause)} (${link.message})`, remedy: cause.fix }
      : link;
  });
}
