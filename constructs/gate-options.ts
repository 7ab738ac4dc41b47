import type { Construct } from 'constructs';
import { inventoryOf } from './github/inventory.js';
import type { IRepository } from './github/repository.js';
import { type GateOptions, gateVariable, MAX_SOAK_MINUTES } from './promotion-layout.js';
import { ModuleCall } from './terraform/module-call.js';
import { validate } from './validate.js';

/** The workflows read these from a variable, which is made only if one of them is set. */
export function addGateOptions(
  environment: Construct & { readonly name: string },
  gitops: IRepository,
  options: GateOptions,
): void {
  validate(environment, options.soakMinutes, (minutes) =>
    Number.isInteger(minutes) && minutes >= 0 && minutes <= MAX_SOAK_MINUTES
      ? undefined
      : `soakMinutes is ${minutes}. Use a whole number from 0 to ${MAX_SOAK_MINUTES}.`,
  );
  const variable = gateVariable(environment.name, options);
  if (!variable) return;
  new ModuleCall(environment, 'gate', {
    module: 'variable',
    providers: { github: gitops.provider },
    inputs: { repository: inventoryOf(gitops), values: { [variable.name]: variable.value } },
  });
}
