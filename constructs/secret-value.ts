import { TerraformVariable, Token } from 'cdktf';
import type { Construct } from 'constructs';
import { declare } from './terraform/logical-ids.js';

/** A secret that Terraform learns when it runs, so that no synthesized file holds it. */
export class SecretValue {
  /** A secret from another resource or data source, such as a Key Vault secret's `value`. */
  static fromReference(reference: string): SecretValue {
    if (!Token.isUnresolved(reference)) {
      throw new Error(
        'A secret given as text would be written to the synthesized stack. ' +
          'Pass a Terraform reference, or use SecretValue.fromVariable().',
      );
    }
    return new SecretValue(reference);
  }

  /** Declares a sensitive input variable, to be set as `TF_VAR_<name>`. */
  static fromVariable(scope: Construct, name: string, description: string): SecretValue {
    const variable = new TerraformVariable(scope, name, {
      type: 'string',
      description,
      sensitive: true,
      validation: [
        {
          condition: `\${trimspace(var.${name}) != ""}`,
          errorMessage: `${name} must not be empty.`,
        },
      ],
    });
    return new SecretValue(declare(variable, {}, name).stringValue);
  }

  /** The Terraform reference that yields the secret. */
  readonly reference: string;

  private constructor(reference: string) {
    this.reference = reference;
  }
}
