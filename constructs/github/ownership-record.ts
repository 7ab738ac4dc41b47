import type { TerraformResource } from 'cdktf';
import { Construct } from 'constructs';
import { declare, logicalId, resourceAddress, SELF } from '../terraform/logical-ids.js';
import { evaluate, type Expression, listOf, local } from '../terraform/expressions.js';
import { frozenValue } from '../terraform/guards.js';
import { Probe, type ProbeProps } from './probe.js';
import { importedKeys } from '../terraform/run-inputs.js';

export interface OwnershipRecordProps extends ProbeProps {
  /** The addresses of the resources that must come first. */
  readonly after: readonly string[];
}

export interface OwnOptions {
  /**
   * Creates only while this holds. After that, a resource that people delete leaves the
   * configuration with its record, so it does not return, and is not ours if they add it again.
   * @default - always, so the resource follows the configuration
   */
  readonly open?: Expression;
  /** Whether `each.key` may be taken. @default - only when it is absent */
  readonly free?: Expression;
  readonly lifecycle?: Readonly<Record<string, unknown>>;
}

/**
 * Keeps what was there before out of state. The GitHub provider adopts or overwrites what it
 * finds, so each resource is probed first, and the first answer is recorded for as long as it
 * exists. The record of `<type>.<name>[key]` is `terraform_data.<name>_claim[key]`.
 */
export class OwnershipRecord extends Construct {
  readonly probe: Probe;
  /** Whether `each.key` exists now. */
  readonly exists: Expression;
  readonly #after: readonly string[];

  constructor(scope: Construct, id: string, props: OwnershipRecordProps) {
    super(scope, id);
    this.probe = new Probe(this, SELF, props);
    this.exists = `contains(${this.probe.present}, each.key)`;
    this.#after = props.after;
  }

  /** Makes one instance of `resource`, a child of this record, for each key that is ours. */
  own(resource: TerraformResource, options: OwnOptions = {}): Owned {
    const { asked, present } = this.probe;
    const { open, free = `!${this.exists}`, lifecycle } = options;
    const block = `${resource.terraformResourceType}.${logicalId(this)}`;
    const imported = importedKeys(this, block);
    const ours = imported.length > 0 ? `contains(${listOf(imported)}, each.key) || ${free}` : free;
    const records = resourceAddress(
      frozenValue(
        this,
        'claim',
        { ours: evaluate(ours) },
        {
          for_each: evaluate(`toset(${open ? `${open} ? ${asked} : ${present}` : asked})`),
          depends_on: this.#after,
        },
      ),
    );
    const keys = local(
      this,
      'ours',
      evaluate(`toset([for key, record in ${records} : key if record.input.ours])`),
    );
    declare(
      resource,
      { for_each: evaluate(keys), depends_on: [records], lifecycle },
      logicalId(this),
    );
    return { address: resourceAddress(resource), ours: `length(${keys}) > 0` };
  }
}

export interface Owned {
  readonly address: string;
  /** Whether any key is ours. */
  readonly ours: Expression;
}
