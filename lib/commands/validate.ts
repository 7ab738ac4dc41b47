import type { Finding } from '../scheduler/model/finding.js';
import { EXIT } from '../base/errors.js';
import { readControlPlane, type SourceOptions } from '../scheduler/sources/open.js';
import type { Invocation } from '../base/invocation.js';

export type ValidateOptions = SourceOptions;

export interface ValidateResult {
  readonly exitCode: number;
  readonly valid: boolean;
  readonly findings: readonly Finding[];
}

export async function validate(
  invocation: Invocation<ValidateOptions>,
  argument: string,
): Promise<ValidateResult> {
  return verdictOn(
    (await readControlPlane(invocation, argument, { foldersAreOffline: true })).findings,
  );
}

export function verdictOn(findings: readonly Finding[]): ValidateResult {
  const valid = findings.every(({ severity }) => severity !== 'error');
  return { exitCode: valid ? EXIT.done : EXIT.checkFailed, valid, findings };
}
