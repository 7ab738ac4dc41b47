import type { TerraformStack } from 'cdktf';
import type { Construct } from 'constructs';
import { evaluate } from './expressions.js';
import { frozenValue } from './guards.js';
import { parseAddress } from './state-addresses.js';

/** The key of `RunInputs` in the app's context. */
export const RUN_INPUTS = 'kalypso-bootstrap:run';

/**
 * What the runner adds to the stack for one run. Each input affects only how a resource enters
 * state, so a stack that is synthesized without them plans no change afterwards.
 */
export interface RunInputs {
  /** A random value that goes on whatever is created, as proof in case the reply is lost. */
  readonly mark: string;
  /** The addresses that are in state already. */
  readonly inState: readonly string[];
  /** Untracked resources that are proven ours. One without an id is created again. */
  readonly imports: readonly { readonly address: string; readonly id?: string }[];
  /** The ownership records of environments that a failed run began. */
  readonly begunEnvironments: readonly string[];
}

export function runInputs(scope: Construct): RunInputs | undefined {
  return scope.node.tryGetContext(RUN_INPUTS) as RunInputs | undefined;
}

/** The keys of a block's instances that this run imports. */
export function importedKeys(scope: Construct, block: string): string[] {
  return (runInputs(scope)?.imports ?? [])
    .map(({ address }) => parseAddress(address))
    .flatMap((parsed) => (parsed?.block === block ? (parsed.key ?? []) : []));
}

/** Records the installation's mark in state, and adds this run's `import` blocks. */
export function addRunInputs(stack: TerraformStack): void {
  const inputs = runInputs(stack);
  frozenValue(stack, 'mark', { mark: inputs?.mark ?? evaluate('uuid()') });
  const blocks = inputs?.imports.flatMap(({ address, id }) => (id ? { to: address, id } : []));
  if (blocks?.length) stack.addOverride('import', blocks);
}
