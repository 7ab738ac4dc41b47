import { someOf } from '../../../base/words.js';
import { type Finding, warning } from '../finding.js';
import { INSTALL_KUBECTL } from '../read/sync.js';
import type { Followed } from '../registrations.js';
import { checkConfig } from './config.js';
import { judged } from './contents.js';
import { checkHosts } from './hosts.js';
import { checkTargetCommits } from './targets.js';
import { checkTemplates } from './templates.js';

/** What a team's folder shows by itself. If Flux refuses it, the scheduler goes on without its workloads. */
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
    ...judged(findings, [sync]),
  ];
}
