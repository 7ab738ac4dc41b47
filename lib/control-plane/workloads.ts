import { asWarning, type Finding, warning } from './finding.js';
import { type Manifest, validOfKind } from './read/manifest.js';
import { MAX_LABEL_LENGTH } from './rules/names.js';
import type { Selectable } from './rules/selectors.js';
import { follow, pointerAt, type Sources } from './read/sources.js';

export interface Workloads {
  readonly targets: readonly Selectable[];
  readonly findings: readonly Finding[];
  /** The registered repositories that this token cannot see. */
  readonly unread: readonly string[];
  /** Whether a source that could be seen may hold more targets than were found. */
  readonly mayHaveMore: boolean;
}

/** An environment's targets. A fault in a team's repository is a warning: pull requests do not wait for it. */
export async function readWorkloads(
  sources: Sources,
  manifests: readonly Manifest[],
  environment: string | undefined,
): Promise<Workloads> {
  const targets: Selectable[] = validOfKind(manifests, 'DeploymentTarget');
  const findings: (readonly Finding[])[] = [];
  const unread: string[] = [];
  let mayHaveMore = false;

  for (const registration of validOfKind(manifests, 'WorkloadRegistration')) {
    const { workload: reference, workspace } = registration.spec;
    const sync = await follow(sources, pointerAt(registration, reference, 'workload'));
    findings.push(sync.findings.filter(({ rule }) => rule !== 'not-checked').map(asWarning));
    if (sync.findings.some(({ rule }) => rule === 'repository-unreadable'))
      unread.push(reference.repo);
    else mayHaveMore ||= !sync.complete;
    if (sync.transformed) continue;

    for (const workload of validOfKind(sync.manifests, 'Workload')) {
      const inherited = { ...workload.labels, workload: workload.name, workspace: workspace ?? '' };
      for (const [index, target] of (workload.spec.deploymentTargets ?? []).entries()) {
        if (target.environment !== environment) continue;
        const name = `${workload.name}-${target.name}`;
        targets.push({ name, labels: { ...target.labels, ...inherited } });
        if (name.length > MAX_LABEL_LENGTH) findings.push([tooLong(name, workload, index)]);
      }
    }
  }
  return { targets, findings: findings.flat(), unread, mayHaveMore };
}

function tooLong(name: string, workload: Manifest, index: number): Finding {
  return warning(
    'name-too-long',
    workload.placeOf('spec', 'deploymentTargets', index, 'name'),
    `The target ${name} is too long for a label, and blocks pull requests once it is scheduled.`,
    `Shorten the workload or target name by ${name.length - MAX_LABEL_LENGTH} characters.`,
  );
}
