import { type ValidateResult, verdictOn } from '../scheduler/results.js';
import { readControlPlane, type SourceOptions } from '../scheduler/sources/open.js';
import type { Invocation } from '../base/invocation.js';

export type ValidateOptions = SourceOptions;

export async function validate(
  invocation: Invocation<ValidateOptions>,
  argument: string,
): Promise<ValidateResult> {
  const scope = { foldersAreOffline: true, readsTargets: 'all' } as const;
  return verdictOn((await readControlPlane(invocation, argument, scope)).findings);
}
