/** An ephemeral environment copies another's branch, but not the targets that name that environment. */
import type { RepositoryAddress } from '../../../constructs/github/repository-address.js';
import { someOf } from '../../base/words.js';
import { type Check, warning } from '../../bootstrap/preflight/check.js';
import type { CheckContext } from '../../bootstrap/preflight/context.js';
import { modelOptions } from '../../bootstrap/preflight/github/control-plane.js';
import { ephemeralEnvironment, type EphemeralTarget } from '../../bootstrap/stack/targets.js';
import type { LoadedConfig } from '../../config/load.js';
import { workloadsLostInCopy } from '../../scheduler/index.js';

/** The stack of an ephemeral environment, whose checks also warn of the workloads that it will lack. */
export function ephemeralCopy(loaded: LoadedConfig, name: string, from: string): EphemeralTarget {
  const target = ephemeralEnvironment(loaded, name, from);
  return {
    ...target,
    async *check(context) {
      const facts = yield* target.check(context);
      if (facts?.github.added.includes(name))
        yield* warnOfLostWorkloads(context, facts.github.repositories.controlPlane, name, from);
      return facts;
    },
  };
}

async function* warnOfLostWorkloads(
  context: CheckContext,
  address: RepositoryAddress,
  name: string,
  from: string,
): Check {
  // This is advice, so a source that cannot be read stops nothing.
  const lost = await workloadsLostInCopy(
    context.services.github,
    address,
    { from, name },
    modelOptions(context),
  ).catch(() => []);
  const message = someOf(`${name} will lack these workloads of ${from}:`, lost);
  const remedy = `Each target names one environment. To run a workload there, add a DeploymentTarget with "environment: ${name}" on the branch ${name}.`;
  if (message) yield warning('CONTROL_PLANE_DOUBTFUL', `${message}.`, remedy);
}
