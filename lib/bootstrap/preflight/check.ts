/**
 * What a check is. It only reads. It yields its problems, warnings, settings and needed changes,
 * and returns what later checks build on. Run one check from another with `yield*`. Checks are
 * generators so that what one has found is still reported when it then throws.
 */
import type { RepositoryAddress } from '../../../constructs/github/repository-address.js';
import { type ErrorCode, KalypsoError, messageOf, type Problem } from '../../base/errors.js';
import type { Warning, WarningCode } from '../../base/io.js';
import type { SettingPath, Settings } from '../../config/load.js';
import { generalRemedy } from '../../services/failure.js';
import type { Link } from '../../services/github/links.js';
import type { Revision } from '../resources/cluster/helm-records.js';
import type {
  GitHubResource,
  InAzure,
  ManagedResource,
  NamespacedResource,
} from '../resources/managed-resource.js';
import type { Reviewer } from './facts.js';
import type { KubeObject } from '../../services/kubernetes/client.js';

export type Check<T = void> = AsyncGenerator<CheckOutput, T, void>;
/** A check that asks no service. */
export type SyncCheck<T = void> = Generator<CheckOutput, T, void>;

export type CheckOutput =
  | { readonly problem: Problem }
  | { readonly warning: Warning }
  /** What was found out, as keys that a user could have typed. */
  | { readonly settings: Settings }
  | { readonly change: NeededChange }
  | { readonly stateEdit: StateEdit };

/** Resources to take out of state, with their ownership records. Nothing is deleted. */
export interface StateEdit {
  readonly addresses: readonly string[];
  readonly description: string;
}

/** A write that Terraform cannot make. `apply/direct-changes.ts` knows how to make each. */
export type NeededChange =
  /** The reviewer cannot read the control plane. */
  | { readonly type: 'grant-access'; readonly reviewer: Reviewer }
  /** A GitHub environment of ours has lost all of its reviewers. */
  | {
      readonly type: 'require-reviewers';
      readonly resource: GitHubResource;
      readonly reviewers: readonly Reviewer[];
    }
  /** A brought repository is to be seeded, and has no commit yet. */
  | { readonly type: 'first-commit'; readonly repository: RepositoryAddress }
  /** A brought GitOps repository lacks a commit for new branches to start from. */
  | { readonly type: 'base-commit' }
  /** Helm must go over a release again. `restores` lists what a deployed one has lost. */
  | {
      readonly type: 'fail-release';
      readonly release: NamespacedResource;
      readonly revisions: readonly Revision[];
      readonly restores?: readonly string[];
    }
  /** A Deployment of our release has started with a Secret that this run restores. */
  | {
      readonly type: 'restart';
      readonly release: NamespacedResource;
      readonly deployment: KubeObject['metadata'];
    }
  /** An environment is about to need this namespace. */
  | { readonly type: 'create-namespace'; readonly name: string }
  /** The subscription has yet to register the resource provider of AKS. */
  | { readonly type: 'register-provider' }
  /** Our cluster has authorized IP ranges, and the settings ask for none. */
  | { readonly type: 'lift-ranges' }
  /** The last operation failed on an AKS cluster of ours that is not in state. */
  | { readonly type: 'repair-cluster'; readonly cluster: ManagedResource<InAzure> }
  /** A link outside state leads elsewhere than it should. */
  | { readonly type: 'relink'; readonly link: Link; readonly to: string };

export type Needed<T extends NeededChange['type']> = Extract<NeededChange, { type: T }>;

export function changesOfType<T extends NeededChange['type']>(
  changes: readonly NeededChange[],
  type: T,
): Needed<T>[] {
  return changes.filter((change): change is Needed<T> => change.type === type);
}

export function problem(code: ErrorCode, message: string, remedy: Problem['remedy']): CheckOutput {
  return { problem: { code, message, remedy } };
}

export function warning(
  code: WarningCode,
  message: string,
  remedy?: Warning['remedy'],
): CheckOutput {
  return { warning: { code, message, remedy } };
}

export function setting(path: SettingPath, value: unknown): CheckOutput {
  return { settings: { [path]: value } };
}

/** Runs a check. One that cannot finish is a problem, never a pass, and stops no other check. */
export async function* attempt<T>(subject: string, check: Check<T>): Check<T | undefined> {
  try {
    return yield* check;
  } catch (error) {
    if (error instanceof KalypsoError) yield* error.problems.map((one) => ({ problem: one }));
    else {
      const message = `Could not check ${subject}: ${messageOf(error)}`;
      yield problem('SERVICE_UNAVAILABLE', message, generalRemedy(error));
    }
    return undefined;
  }
}

type Values<C> = { -readonly [K in keyof C]: C[K] extends Check<infer T> ? T : never };

/** Runs checks at the same time, and yields their outputs in the order given. */
export async function* together<const C extends readonly Check<unknown>[]>(
  checks: C,
): Check<Values<C>> {
  const runs = checks.map((check) => {
    const outputs: CheckOutput[] = [];
    return { outputs, value: drain(check, outputs) };
  });
  await Promise.allSettled(runs.map(({ value }) => value));
  yield* runs.flatMap(({ outputs }) => outputs);
  return (await Promise.all(runs.map(({ value }) => value))) as Values<C>;
}

/** Runs a check, and also returns whether it found no problem. */
export async function* judged<T>(check: Check<T>): Check<{ value: T; passed: boolean }> {
  const outputs: CheckOutput[] = [];
  try {
    const value = await drain(check, outputs);
    return { value, passed: !outputs.some((one) => 'problem' in one) };
  } finally {
    yield* outputs;
  }
}

export interface CheckReport<T> {
  readonly value: T;
  readonly problems: readonly Problem[];
  readonly warnings: readonly Warning[];
  readonly settings: Settings;
  readonly changes: readonly NeededChange[];
  readonly stateEdits: readonly StateEdit[];
}

/** Runs a check to its end, and sorts its outputs. */
export async function runCheck<T>(check: Check<T> | SyncCheck<T>): Promise<CheckReport<T>> {
  const outputs: CheckOutput[] = [];
  const value = await drain(check, outputs);
  const problems = outputs.flatMap((one) => ('problem' in one ? one.problem : []));
  return {
    value,
    // Two checks can run into the same failure.
    problems: problems.filter(
      (one, index) => problems.findIndex(({ message }) => message === one.message) === index,
    ),
    warnings: outputs.flatMap((one) => ('warning' in one ? one.warning : [])),
    settings: Object.fromEntries(
      outputs.flatMap((one) => ('settings' in one ? Object.entries(one.settings) : [])),
    ),
    changes: outputs.flatMap((one) => ('change' in one ? one.change : [])),
    stateEdits: outputs.flatMap((one) => ('stateEdit' in one ? one.stateEdit : [])),
  };
}

async function drain<T>(check: Check<T> | SyncCheck<T>, outputs: CheckOutput[]): Promise<T> {
  for (;;) {
    const next = await check.next();
    if (next.done) return next.value;
    outputs.push(next.value);
  }
}
