/** What `workload add` shows before it asks, on about one screen. */
import { fullName } from '../../../constructs/github/repository-address.js';
import type { Warning } from '../../base/io.js';
import { columns } from '../../base/words.js';
import { describeFinding, isError } from '../../scheduler/model/finding.js';
import type { EnvironmentPreview } from '../../scheduler/model/preview/environment.js';
import { isChart } from '../../scheduler/model/read/target-manifests.js';
import { folderPath } from '../proposals/objects.js';
import type { WorkloadPlan } from './request.js';
import { describeVersion, versionAt } from './revision.js';
import { valuesOf } from './targets.js';

/** `isFound` says that the folders come from the layout, and not from a flag or a Workload. */
export function summaryOf(plan: WorkloadPlan, isFound: boolean): string {
  const { workload, workspace, folder, model } = plan;
  const schedules = model.environments.map(({ outcome }) => outcome().schedule);
  const targets = schedules
    .flatMap(({ targets }) => targets)
    .filter((one) => one.workload === workload.name);
  const rows = targets.flatMap((target) => {
    const { commit, revision, branch = 'main', path = '.' } = target.manifests;
    const types = schedules
      .flatMap(({ assignments }) => assignments)
      .filter((one) => one.target === target)
      .map(({ clusterType }) => clusterType.name);
    const version = commit ? describeVersion(versionAt(commit, revision)) : `follows ${branch}`;
    const deployed = `${folderPath(path)}${isChart(target) ? ' (chart)' : ''}`;
    return [
      [target.environment, types.join(',') || 'none', version, deployed],
      ...valuesOf(target.manifests).map((file) => ['', '', '', `+ ${file}`]),
    ];
  });
  return [
    `${workload.name}, from ${fullName(folder.repository)}, in the workspace ${workspace}:`,
    ...columns([['Environment', 'Cluster type', 'Version', 'Deploys'], ...rows]).map(
      (line) => `  ${line}`,
    ),
    ...(isFound ? ['For other folders give --path, and for another name --as.'] : []),
  ].join('\n');
}

/** The model's new findings. Older errors are among them only if they block an environment. */
export function findingsAsWarnings(
  plan: WorkloadPlan,
  previews: readonly EnvironmentPreview[],
): Warning[] {
  const isBlocked = previews.some(({ verdict }) => verdict === 'blocked');
  const findings = [...(isBlocked ? plan.model.findings.filter(isError) : []), ...plan.findings];
  return [...new Set(findings)].map((one) => ({
    code: 'CONTROL_PLANE_DOUBTFUL',
    message: `${isError(one) ? 'The control plane has an error. ' : ''}${describeFinding(one)}`,
    remedy: one.fix,
  }));
}
