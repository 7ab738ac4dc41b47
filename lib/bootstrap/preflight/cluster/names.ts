import { MAIN_BRANCH } from '../../../../constructs/layout.js';
import type { PreflightResult } from '../result.js';

/**
 * The scheduler gives an environment a namespace and Flux objects of its name, and would take over
 * someone else's. Only the environments in `mayReuse` may have a namespace that is not proven ours.
 */
export function checkEnvironmentNames(
  result: PreflightResult,
  arriving: readonly string[],
  mayReuse: readonly string[],
): void {
  for (const name of arriving) {
    const refuse = (
      message: string,
      remedy = `Name the environment otherwise, such as ${name.slice(0, 17)}env.`,
    ): void => result.refuse('NAMESPACE_TAKEN', message, remedy);
    const sync = [name, `${name}-${MAIN_BRANCH}`].find((one) => result.foreignSyncs.includes(one));
    if (sync)
      refuse(
        `Flux already has a sync named ${sync}, which the scheduler would overwrite for the environment ${name}.`,
      );
    const namespace = result.namespaces.get(name);
    if (namespace === undefined && !result.clusterFirst) result.missingNamespaces.push(name);
    const terminating = result.terminating.get(name);
    if (terminating) refuse(terminating.message, terminating.remedy);
    else if (namespace === 'theirs' && !mayReuse.includes(name))
      refuse(
        `The cluster already has a namespace ${name}, and an environment needs one of its own name.`,
      );
  }
}
