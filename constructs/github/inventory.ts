import { evaluate } from '../terraform/expressions.js';
import { ModuleCall } from '../terraform/module-call.js';
import { runnerVariable } from '../terraform/run-inputs.js';
import type { IRepository } from './repository.js';

/** The id of the module call whose output `repository` describes its parent. */
export const CONTENTS = 'contents';

/** A repository as the modules take it. A reference gets its listing when it is first used. */
export function inventoryOf(repository: IRepository): string {
  const call =
    (repository.node.tryFindChild(CONTENTS) as ModuleCall | undefined) ??
    new ModuleCall(repository, CONTENTS, {
      module: 'inventory',
      providers: { github: repository.provider },
      inputs: {
        full_name: repository.fullName,
        runner: runnerVariable(repository),
        after: afterVariable(repository.readyAfter),
      },
    });
  return evaluate(call.output('repository'));
}

/** A module's `after`. `depends_on` on the call would put its probes off until apply. */
export function afterVariable(addresses: readonly string[]): string[] | undefined {
  return addresses.length > 0 ? addresses.map(evaluate) : undefined;
}
