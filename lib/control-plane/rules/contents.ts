import { asWarning, type Finding } from '../finding.js';
import type { Sync } from '../read/sync.js';
import { checkConfig } from './config.js';
import { checkNames } from './names.js';
import { checkPlacement } from './placement.js';
import { checkReferences } from './references.js';
import { checkTemplates } from './templates.js';

/** Everything that one source shows by itself, when it is applied into an environment. */
export function checkContents(sync: Sync): Finding[] {
  const checks = [checkNames, checkReferences, checkPlacement, checkTemplates, checkConfig];
  const findings = checks.flatMap((check) => [...check(sync.manifests)]);
  return [...sync.findings, ...judged(findings, [sync])];
}

/** Kustomize may patch away a fault that is there in the file. */
export function judged(findings: Finding[], syncs: readonly Sync[]): Finding[] {
  return syncs.some((sync) => sync.transformed) ? findings.map(asWarning) : findings;
}
