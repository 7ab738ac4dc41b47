import type { TerraformStack } from 'cdktf';
import { terraformData } from './guards.js';

const ALIAS = 'this_state_needs_a_newer_kalypso_bootstrap';

/**
 * Keeps releases from before the modules away from a state that has moved into them, where they
 * would delete everything or make it again. Terraform refuses to plan, even with `-target`, while a
 * resource in state has a provider configuration that is missing, and those releases lack this one.
 */
export function guardLayout(stack: TerraformStack): void {
  stack.addOverride('provider.terraform', [{ alias: ALIAS }]);
  terraformData(stack, 'layout', { provider: `terraform.${ALIAS}` });
}
