import { asWarning, type Finding } from '../finding.js';
import type { Sync } from '../read/sync.js';
import { checkConfig } from './config.js';
import { HOST_RULE } from './hosts.js';
import { checkNames } from './names.js';
import { checkPlacement } from './placement.js';
import { checkReferences } from './references.js';
import { checkTargetCommits } from './targets.js';
import { checkTemplates } from './templates.js';

/** Everything that one source shows by itself, when it is applied into an environment. */
export function checkContents(sync: Sync): Finding[] {
  const checks = [
    checkNames,
    checkReferences,
    checkTargetCommits,
    checkPlacement,
    checkTemplates,
    checkConfig,
  ];
  const findings = checks.flatMap((check) => [...check(sync.manifests)]);
  return [...sync.findings, ...judged(findings, [sync])];
}

/** Kustomize may patch away a fault that is there in the file. A leak of the token gets no such benefit. */
export function judged(findings: Finding[], syncs: readonly Sync[]): Finding[] {
  if (!syncs.some((sync) => sync.transformed)) return findings;
  return findings.map((one) => (leaksToken(one) ? one : asWarning(one)));
}

export function leaksToken({ rule }: Finding): boolean {
  return rule === HOST_RULE || rule === 'template-reads-pod';
}
