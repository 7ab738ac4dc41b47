import type { ManagedResource } from '../resources/managed-resource.js';
import type { CheckContext, PreflightResult } from './result.js';

/** Notes the untracked resources that are proven ours, and those in state that no longer are. */
export async function checkOwnership(
  { live, result }: CheckContext,
  resources: readonly ManagedResource[],
): Promise<void> {
  await Promise.all(
    resources.map(async (resource) => {
      const { is } = await live.look(resource);
      if (!live.inState.includes(resource)) {
        if (is === 'ours') result.imports.push(resource);
      } else if (is === 'theirs') {
        result.stateEdits.push({
          addresses: [resource.address ?? ''],
          description: `remove ${live.kinds.describe(resource)} from state, because it is not the one that this installation made`,
        });
      }
    }),
  );
}

/** What is in state or is to be imported, once `checkOwnership` has seen it. */
export function ours({ live, result }: CheckContext): ManagedResource[] {
  return [...live.inState, ...result.imports];
}

export function isOurs(context: CheckContext, address: string): boolean {
  return ours(context).some((resource) => resource.address === address);
}

export function warnOfMissingState(result: PreflightResult, what: string): void {
  result.warn(
    'STATE_MISSING',
    `${what} was created by kalypso-bootstrap, but is not in this state. It is treated as brought.`,
    'If this is the same installation, stop and point `state` at its state, or restore .kalypso/.',
  );
}
