import { compareStrings } from '../../../go-template/index.js';
import type { DeclaredEnvironment } from '../control-plane.js';
import type { Source } from '../environment.js';
import { repositoryName } from '../read/addresses.js';
import { changesOf, type FileChange } from './changes.js';
import { type Reconfigured, reconfiguredAmong, type Stop, stopsAmong } from './running.js';
import { explainWorkload, type WorkloadView } from './workload.js';

export interface PreviewedAssignment {
  readonly workload: string;
  readonly target: string;
  readonly clusterType: string;
  readonly policy: string;
}

export interface EnvironmentPreview {
  readonly name: string;
  /** `blocked` gets no pull request. `incomplete` depends on something that a preview cannot know. */
  readonly verdict: 'ready' | 'blocked' | 'incomplete';
  readonly sources: readonly Omit<Source, 'isHidden'>[];
  readonly assignments: readonly PreviewedAssignment[];
  readonly stops: readonly Stop[];
  readonly reconfigured: readonly Reconfigured[];
  readonly gitops?: {
    readonly repository: string;
    readonly branch: string;
    readonly compared: boolean;
  };
  readonly files: readonly FileChange[];
  readonly workload?: WorkloadView;
}

/** With `workload`, only that one's assignments and files. */
export async function previewEnvironment(
  { name, gitops, outcome }: DeclaredEnvironment,
  workload?: string,
): Promise<EnvironmentPreview> {
  const { schedule, sources, isBlocked, readGitOps } = outcome();
  const files = isBlocked ? undefined : schedule.files;
  const existing = files && (await readGitOps());
  const isKnown = sources.every(({ unknown }) => !unknown);
  const changes = files ? changesOf({ ...schedule, files }, existing, isKnown) : [];
  const isComplete =
    isKnown && files !== undefined && changes.every(({ change }) => change !== 'unknown');
  const assignments = schedule.assignments
    .filter(({ target }) => !workload || target.workload === workload)
    .map(({ target, clusterType, policy }) => ({
      workload: target.workload,
      target: target.name,
      clusterType: clusterType.name,
      policy: policy.name,
    }))
    .sort(
      (a, b) => compareStrings(a.target, b.target) || compareStrings(a.clusterType, b.clusterType),
    );
  const owners = new Map(schedule.targets.map((target) => [target.name, target.workload]));
  // A target that is gone is known only by the name of its folder.
  const isShown = ({ path }: FileChange): boolean => {
    const folder = path.split('/')[1] ?? '';
    return (
      !workload ||
      (owners.has(folder) ? owners.get(folder) === workload : folder.startsWith(`${workload}-`))
    );
  };
  const shown = changes.filter(isShown);
  return {
    name,
    verdict: isBlocked ? 'blocked' : isComplete ? 'ready' : 'incomplete',
    sources: sources.map(({ title, repository, read, unknown }) => ({
      title,
      repository,
      read,
      unknown,
    })),
    assignments,
    stops: stopsAmong(shown, schedule, existing),
    reconfigured: reconfiguredAmong(shown, existing),
    gitops: gitops && {
      repository: repositoryName(gitops.url),
      branch: gitops.branch,
      compared: existing !== undefined,
    },
    files: shown,
    workload: workload ? explainWorkload(schedule, workload) : undefined,
  };
}
