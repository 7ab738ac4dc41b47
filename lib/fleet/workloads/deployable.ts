/** Judges a team's folder by what Flux would build from it. */
import { posix } from 'node:path';
import { repositoryUrl } from '../../../constructs/github/repository-address.js';
import { PLATFORM_LABEL } from '../../../constructs/member-layout.js';
import { someOf } from '../../base/words.js';
import { describeFinding, isError } from '../../scheduler/model/finding.js';
import type { Labels } from '../../scheduler/model/read/schemas.js';
import type { Sync } from '../../scheduler/model/read/sync.js';
import { customKinds, refusedObjects, remedyForRefused } from '../proposals/admission.js';
import type { Draft } from '../proposals/draft.js';
import { syncOfTarget } from '../proposals/manifests.js';
import { isInside } from '../proposals/objects.js';
import { PLATFORM_SERVICE, TENANT } from '../proposals/target-rights.js';
import type { TeamBranch } from './find.js';
import type { Layout } from './layout.js';
import { toolObjectIn } from './tool-files.js';

export interface Fault {
  /** A sentence without its subject, which is the folder. */
  readonly predicate: string;
  readonly remedy: string;
}

export interface Verdict {
  /** Why Flux cannot build it. */
  readonly fault?: Fault;
  /** What members would refuse under the seeded templates, even with --platform. */
  readonly refusal?: Fault;
  /** Whether it holds what only a platform service may create. */
  readonly needsPlatform?: boolean;
  /** The kinds for which members need a CRD from elsewhere. */
  readonly crds?: readonly string[];
}

/** The `manifests` of a target for this folder. `values` is set if the folder is a chart. */
export function manifestsOf(team: TeamBranch, folder: string, values?: readonly string[]): Labels {
  return {
    repo: repositoryUrl(team.repository),
    branch: team.branch,
    path: folder === '.' ? folder : `./${folder}`,
    ...(values && { type: 'helm' }),
    ...(values?.length && { values: values.join(',') }),
  };
}

export async function judgeFolder(
  draft: Draft,
  team: TeamBranch,
  layout: Layout,
  { folder, values, platform }: { folder: string; values?: readonly string[]; platform?: boolean },
): Promise<Verdict> {
  const sync = await syncOfTarget(draft, {
    manifests: {
      ...manifestsOf(team, folder, values),
      ...(team.commit && { commit: team.commit }),
    },
    labels: platform ? { [PLATFORM_LABEL]: 'true' } : {},
  });
  const [finding, tool] = [sync?.findings.find(isError), sync && toolObjectIn(sync)];
  if (finding) {
    const predicate = `cannot be applied by Flux. ${describeFinding({ ...finding, branch: undefined })}`;
    const isStray = finding.rule === 'not-kubernetes';
    const remedy = (isStray && listingFor(layout, folder, finding.file)) || finding.fix;
    return { fault: { predicate, remedy } };
  }
  if (tool) {
    const { file = '' } = tool.placeOf();
    const predicate = `cannot be applied by Flux. ${file} configures a tool, and no cluster knows its kind.`;
    const remedy = listingFor(layout, folder, file) ?? `Take ${file} out of the kustomization.`;
    return { fault: { predicate, remedy } };
  }
  return sync?.complete ? admissionOf(sync, platform) : {};
}

function admissionOf(sync: Sync, platform = false): Verdict {
  const objects = refusedObjects(sync, [PLATFORM_SERVICE]);
  const refused = someOf('holds what members refuse:', objects);
  if (refused) return { refusal: { predicate: `${refused}.`, remedy: remedyForRefused(objects) } };
  const needsPlatform = !platform && refusedObjects(sync, [TENANT]).length > 0;
  return { needsPlatform, crds: customKinds(sync) };
}

/** A kustomization keeps out every other file at once, whereas a first .sourceignore lets `.github/` in. */
function listingFor(layout: Layout, folder: string, stray = ''): string | undefined {
  const inside = layout.folders.filter((one) => isInside(one, folder));
  const files = inside.flatMap((one) => layout.objectFilesIn(one));
  if (files.length === 0 || files.includes(stray)) return undefined;
  if (inside.some((one) => layout.hasKustomization(one))) return undefined;
  const resources = files.map((file) => posix.relative(`/${folder}`, `/${file}`));
  return `Flux applies every YAML file of a folder that has no kustomization. Commit ${posix.join(folder, 'kustomization.yaml')} with this line, and run this again:\n  resources: ${JSON.stringify(resources)}`;
}
