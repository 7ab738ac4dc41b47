/** The rules that need only one source: an environment's own, a BaseRepo's or a registered folder. */
import { someOf } from '../../../base/words.js';
import { asWarning, type Finding, warning } from '../finding.js';
import { INSTALL_KUBECTL, type Sync } from '../read/sync.js';
import type { Followed } from '../registrations.js';
import { checkConfig } from './config.js';
import { checkHosts, HOST_RULE } from './hosts.js';
import { checkNames } from './names.js';
import { checkPlacement } from './placement.js';
import { checkReferences } from './references.js';
import { checkSecrets } from './secrets.js';
import { checkTargetCommits } from './targets.js';
import { checkTemplates } from './templates.js';

/** Checks a source that Flux applies into an environment. */
export function checkContents(sync: Sync): Finding[] {
  const checks = [
    checkNames,
    checkReferences,
    checkTargetCommits,
    checkPlacement,
    checkTemplates,
    checkConfig,
    checkSecrets,
  ];
  const findings = checks.flatMap((check) => [...check(sync.manifests)]);
  return [...sync.findings, ...asWarningsIfTransformed(findings, [sync])];
}

/** Kustomize may patch away a fault in a file, so errors become warnings. A token leak stays an error. */
export function asWarningsIfTransformed(findings: Finding[], syncs: readonly Sync[]): Finding[] {
  if (!syncs.some((sync) => sync.transformed)) return findings;
  return findings.map((one) => (leaksToken(one) ? one : asWarning(one)));
}

export function leaksToken({ rule }: Finding): boolean {
  return rule === HOST_RULE || rule === 'template-reads-pod';
}

/** Checks a team's registered folder. If Flux refuses it, the scheduler goes on without its workloads. */
export function checkRegistered({ by, sync }: Followed): Finding[] {
  const others = sync.manifests.filter(({ kind }) => kind !== 'Workload');
  const findings = [
    ...checkHosts(others),
    ...checkTemplates(others),
    ...checkConfig(others),
    ...checkTargetCommits(sync.manifests),
  ];
  const [first] = others;
  if (first) {
    const listed =
      someOf(
        'also holds',
        others.map(({ title }) => title),
      ) ?? '';
    findings.push(
      warning(
        'registration-contents',
        first.placeOf(),
        `The folder of ${by.title} ${listed}. Flux applies all of it to the control plane, where it can affect other teams.`,
        'Keep only Workloads there, or register a folder that does.',
      ),
    );
  }
  // Our own sample needs Kustomize, and a machine without kubectl is not at fault.
  return [
    ...sync.findings.filter(({ fix }) => fix !== INSTALL_KUBECTL),
    ...asWarningsIfTransformed(findings, [sync]),
  ];
}
