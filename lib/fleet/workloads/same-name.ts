/**
 * Detects two applications whose workloads have one name. They would share pull request branches,
 * and namespaces on the members.
 */
import { posix } from 'node:path';
import { fullName } from '../../../constructs/github/repository-address.js';
import { repositoryName } from '../../scheduler/model/read/addresses.js';
import { type Manifest, validOfKind } from '../../scheduler/model/read/manifest.js';
import { refuse } from '../../base/errors.js';
import type { Draft } from '../proposals/draft.js';
import { folderPath } from '../proposals/objects.js';
import { commitsOf, heldAt, openProposals } from './earlier.js';
import { workloadFoldersIn } from './find.js';
import { basesOf } from './folders.js';
import { areFrom, areOfOtherApplication, foldersIn, isRegisteredFrom, type Team } from './known.js';
import type { WorkloadPlan } from './request.js';
import { targetsIn, WORKLOADS_FOLDER } from './target-file.js';

export function topicOf(workload: string): string {
  return `workload-${workload}`;
}

/** The repository or folder that these registrations or targets are for, unless it is the plan's. */
function otherOwner(
  manifests: readonly Manifest[],
  plan: WorkloadPlan,
  request: Team,
): string | undefined {
  const [registrations, targets] = [
    validOfKind(manifests, 'WorkloadRegistration'),
    targetsIn(manifests),
  ];
  const own = registrations.filter((one) => isRegisteredFrom(one, plan.folder));
  const url = registrations[0]?.spec.workload.repo ?? targets[0]?.manifests.repo;
  if (url === undefined) return undefined;
  if (own.length === 0 && !areFrom(targets, plan)) return repositoryName(url);
  const registered = own.map(({ spec }) => folderPath(spec.workload.path));
  const [folder] = areOfOtherApplication(request, targets, plan)
    ? foldersIn(plan.folder, targets)
    : registered.filter(
        (one) =>
          !plan.isGenerated &&
          !registered.includes(plan.folder.path) &&
          workloadFoldersIn(request.team).includes(one),
      );
  return folder && `${folder} of ${repositoryName(url)}`;
}

/** Refuses if an open pull request on the topic adds another application, and so is not ours to close. */
export async function requireOwnTopic(
  draft: Draft,
  plan: WorkloadPlan,
  request: Team,
): Promise<void> {
  const { folder, folders, workload, isGenerated, isRegistered } = plan;
  for (const { url, manifests } of await openProposals(draft, topicOf(workload.name), folders)) {
    const other = otherOwner(manifests, plan, request);
    if (other === undefined) continue;
    const rename =
      isRegistered && !isGenerated
        ? `Rename the Workload in ${fullName(folder.repository)}`
        : 'Give this one another name with --as';
    refuse(
      'PROPOSAL_CONFLICT',
      `${url} adds ${other}, whose workload is also named ${workload.name}.`,
      `${rename}, or close that pull request if it is not wanted.`,
    );
  }
}

/** The target `shop-cart-dev` can be of `shop` or of `shop-cart`, and has the same namespace either way. */
function possibleWorkloads(target: string): string[] {
  return [...target.matchAll(/-/g)].map(({ index }) => target.slice(0, index));
}

/** A caution if the workload would get the namespaces of another application's deleted workload. */
export async function inheritedData(
  draft: Draft,
  plan: WorkloadPlan,
  request: Team,
): Promise<string | undefined> {
  const { name: own, spec } = plan.workload;
  const targets = (spec.deploymentTargets ?? []).map(({ name }) => `${own}-${name}`);
  for (const base of basesOf(plan.folders)) {
    if (!plan.isNew || draft.filesOn(base).length === 0) continue;
    const files = (await draft.remote.read(base.repository, base.branch))?.snapshot.files;
    for (const name of new Set([own, ...targets.flatMap(possibleWorkloads)])) {
      const path = posix.join(folderPath(base.path), WORKLOADS_FOLDER, `${name}.yaml`);
      if (files?.has(path)) continue;
      // The newest commit deleted the file, so the one before it has its last text.
      const last = await heldAt(draft, base, path, (await commitsOf(draft, base, path))[1]);
      const isShared =
        name.startsWith(own) || targetsIn(last).some((one) => targets.includes(one.name));
      const other = isShared ? otherOwner(last, plan, request) : undefined;
      if (other)
        return `${other} once had the name ${name}. Unless its namespaces have been deleted on every member, this workload gets them, with their Secrets and volumes. If it must not, give it another name with --as.`;
    }
  }
  return undefined;
}
