import { TerraformResource } from 'cdktf';
import type { Construct } from 'constructs';
import { declare } from './logical-ids.js';
import { evaluate, type Expression } from './expressions.js';

export interface GuardedProps {
  /**
   * Lets Terraform delete what this construct created. Set it for one run and do not commit it.
   * @default false - a plan that would delete or replace it fails
   */
  readonly allowDestroy?: boolean;
}

export function preventDestroy(props: GuardedProps): { prevent_destroy: boolean } {
  return { prevent_destroy: props.allowDestroy !== true };
}

export function condition(holds: Expression, message: string): Record<string, string> {
  return { condition: evaluate(holds), error_message: message };
}

/** Keeps the value that `input` had when first applied. It is known at plan time. */
export function frozenValue(
  scope: Construct,
  id: string,
  input: Record<string, string>,
  raw: Readonly<Record<string, unknown>> = {},
): TerraformResource {
  return terraformData(scope, id, { input, 'lifecycle.ignore_changes': ['input'], ...raw });
}

/** Not CDKTF's `DataResource`, each of which runs `terraform version` and fails without it. */
export function terraformData(
  scope: Construct,
  id: string,
  raw: Readonly<Record<string, unknown>>,
): TerraformResource {
  return declare(
    new TerraformResource(scope, id, { terraformResourceType: 'terraform_data' }),
    raw,
  );
}
