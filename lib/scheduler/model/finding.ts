export interface Place {
  readonly branch?: string;
  readonly file?: string;
  readonly line?: number;
}

export interface Finding extends Place {
  /** An error stops the scheduler, loses a workload or is unsafe. A warning does not, or cannot be shown to. */
  readonly severity: 'error' | 'warning';
  /** Stable: programs match on it. */
  readonly rule: string;
  readonly message: string;
  readonly fix: string;
}

export function error(rule: string, place: Place, message: string, fix: string): Finding {
  return { severity: 'error', rule, ...place, message, fix };
}

export function warning(rule: string, place: Place, message: string, fix: string): Finding {
  return { severity: 'warning', rule, ...place, message, fix };
}

export function isError({ severity }: Finding): boolean {
  return severity === 'error';
}

export function asWarning(finding: Finding): Finding {
  return { ...finding, severity: 'warning' };
}

export function describePlace({ branch, file, line }: Place): string {
  return [branch, file, line].filter((part) => part !== undefined).join(':');
}

export function describeFinding(finding: Finding): string {
  const place = describePlace(finding);
  return place ? `${place}: ${finding.message}` : finding.message;
}

/** Errors first, then by place. A fault that several environments share is reported once. */
export function tidy(findings: readonly Finding[]): Finding[] {
  const seen = new Set<string>();
  return findings.toSorted(bySeverityThenPlace).filter((finding) => {
    // A pinned commit ("main@1a2b3c4") sorts after its branch, and mostly repeats its faults.
    const branch = finding.branch?.replace(/@[0-9a-f]{7}$/, '');
    const key = `${finding.rule} ${describeFinding({ ...finding, branch })}`;
    return !seen.has(key) && seen.add(key);
  });
}

function bySeverityThenPlace(a: Finding, b: Finding): number {
  return (
    compare(a.severity, b.severity) ||
    compare(a.branch, b.branch) ||
    compare(a.file, b.file) ||
    (a.line ?? 0) - (b.line ?? 0)
  );
}

function compare(a = '', b = ''): number {
  return Number(a > b) - Number(a < b);
}
