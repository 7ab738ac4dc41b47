/** What `validate` and `preview` return. */
import { EXIT } from '../base/errors.js';
import type { Finding } from './model/finding.js';
import type { EnvironmentPreview } from './model/preview/environment.js';

export interface ValidateResult {
  readonly exitCode: number;
  readonly valid: boolean;
  readonly findings: readonly Finding[];
}

export interface PreviewResult extends ValidateResult {
  readonly environments: readonly EnvironmentPreview[];
}

export function verdictOn(findings: readonly Finding[]): ValidateResult {
  const valid = findings.every(({ severity }) => severity !== 'error');
  return { exitCode: valid ? EXIT.done : EXIT.checkFailed, valid, findings };
}
