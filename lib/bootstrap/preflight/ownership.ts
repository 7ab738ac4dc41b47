import type { ManagedResource } from '../resources/managed-resource.js';
import { type Check, type CheckOutput, warning } from './check.js';
import type { CheckContext } from './context.js';

/**
 * Takes out of state the resources that are no longer ours. Returns the context for later checks,
 * whose `imports` also have the untracked resources that are proven ours.
 */
export async function* checkOwnership(
  context: CheckContext,
  resources: readonly ManagedResource[],
): Check<CheckContext> {
  const { live } = context;
  const looks = resources.map(async (resource) => ({ resource, ...(await live.look(resource)) }));
  const imports = [...context.imports];
  for (const { resource, is } of await Promise.all(looks)) {
    const isInState = live.inState.includes(resource);
    if (!isInState && is === 'ours') imports.push(resource);
    if (isInState && is === 'theirs') {
      const description = `remove ${live.describe(resource)} from state, because it is not the one that this installation made`;
      yield { stateEdit: { addresses: [resource.address ?? ''], description } };
    }
  }
  return { ...context, imports };
}

/** The resources that are in state or will be imported. Call it only after `checkOwnership`. */
export function ours({ live, imports }: CheckContext): ManagedResource[] {
  return [...live.inState, ...imports];
}

export function isOurs(context: CheckContext, address: string): boolean {
  return ours(context).some((resource) => resource.address === address);
}

export function missingStateWarning(what: string): CheckOutput {
  return warning(
    'STATE_MISSING',
    `${what} was created by kalypso-bootstrap, but is not in this state. It is treated as brought.`,
    'If this is the same installation, stop and point `state` at its state, or restore .kalypso/.',
  );
}
