import type { Attributes, StateFile } from '../../../lib/services/terraform/state.js';

/** A state file of Terraform's with these instances, by address. */
export function stateFile(
  instances: Iterable<readonly [string, Attributes]>,
  serial = 1,
): StateFile {
  const resources = [...instances].map(([address, { tainted, ...attributes }]) => {
    const [, module, data, type = '', name = '', key] =
      /^(?:(module\.\w+(?:\.module\.\w+)*)\.)?(data\.)?(\w+)\.(\w+)(?:\[(.*)\])?$/.exec(address) ??
      [];
    const status = tainted ? 'tainted' : undefined;
    const instance = { index_key: key && JSON.parse(key), status, attributes };
    return { module, mode: data ? 'data' : 'managed', type, name, instances: [instance] };
  });
  return { version: 4, lineage: 'first', serial, resources };
}

/** The attributes of an ownership record. */
export function recordOf(value: unknown): Attributes {
  return { input: { value } };
}
