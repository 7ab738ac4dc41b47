import { describeFinding } from '../model/finding.js';
import type { ValidateResult } from '../results.js';
import { counted } from '../../base/words.js';

export function findingsText(result: ValidateResult): string {
  const lines = result.findings.map(
    (one) => `${one.severity} ${describeFinding(one)}\n  Fix: ${one.fix}`,
  );
  return printable([...lines, findingsTotal(result)].join('\n'));
}

export function findingsTotal({ findings }: ValidateResult): string {
  const errors = findings.filter(({ severity }) => severity === 'error').length;
  return `${counted(errors, 'error')}, ${counted(findings.length - errors, 'warning')}.`;
}

/** Text from a repository must not steer the terminal, or reorder a line. */
export function printable(text: string): string {
  return text.replace(/(?![\n\t])[\p{Cc}\u202A-\u202E\u2066-\u2069]/gu, (control) => {
    const hex = control.charCodeAt(0).toString(16).padStart(2, '0');
    return hex.length > 2 ? `\\u${hex}` : `\\x${hex}`;
  });
}
