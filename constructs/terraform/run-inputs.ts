import type { TerraformStack } from 'cdktf';
import type { Construct } from 'constructs';
import { markTrailer } from '../marks.js';
import { evaluate } from './expressions.js';
import { frozenValue } from './guards.js';
import { logicalId } from './logical-ids.js';
import type { Move } from './moves.js';
import { parseAddress, roleOf, type StateAddress } from './state-addresses.js';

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
  /** By environment, the commit of `main` that last passed it, where a new environment follows. */
  readonly passed?: Readonly<Record<string, string>>;
  /** In place of the constructs' own `moved` blocks, whose cost is quadratic in their number. */
  readonly moves: readonly Move[];
}

export function runInputs(scope: Construct): RunInputs | undefined {
  return scope.node.tryGetContext(RUN_INPUTS) as RunInputs | undefined;
}

/** A resource's REST path below its repository, as the module `ownership` is given it. */
function pathOf({ type, key = '', environment = '' }: StateAddress): string[] {
  const collection = {
    github_branch: 'git/ref/heads',
    github_issue_label: 'labels',
    github_actions_secret: 'actions/secrets',
    github_actions_variable: 'actions/variables',
    github_repository_environment: 'environments',
    github_actions_environment_variable: `environments/${environment}/variables`,
  }[type];
  return collection ? [`${collection}/${key}`] : [];
}

/** The variable `runner` of the module `inventory`, for one repository. */
export function runnerVariable(repository: Construct): Record<string, unknown> | undefined {
  const inputs = runInputs(repository);
  if (!inputs) return undefined;
  const inRepository = (addresses: readonly string[]): StateAddress[] =>
    addresses
      .flatMap((address) => parseAddress(address) ?? [])
      .filter(({ role }) => role === roleOf(logicalId(repository)));
  return {
    is_running: true,
    commit_trailer: `\n\n${markTrailer(inputs.mark)}`,
    imported: inRepository(inputs.imports.map(({ address }) => address)).flatMap(pathOf),
    begun_environments: inRepository(inputs.begunEnvironments).map((one) => one.environment),
    passed: inputs.passed,
  };
}

/** Records the installation's mark in state, and adds this run's `import` and `moved` blocks. */
export function addRunInputs(stack: TerraformStack): void {
  const inputs = runInputs(stack);
  frozenValue(stack, 'mark', { mark: inputs?.mark ?? evaluate('uuid()') });
  const blocks = inputs?.imports.flatMap(({ address, id }) => (id ? { to: address, id } : []));
  if (blocks?.length) stack.addOverride('import', blocks);
  if (inputs?.moves.length) stack.addOverride('moved', inputs.moves);
}
