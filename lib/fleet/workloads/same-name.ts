/**
 * Detects two repositories whose workloads have one name. They would share pull request branches,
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
import { basesOf } from './folders.js';
import { areFrom, isRegisteredFrom } from './known.js';
import type { WorkloadPlan } from './request.js';
import { targetsIn, WORKLOADS_FOLDER } from './target-file.js';

export function topicOf(workload: string): string {
  return `workload-${workload}`;
}

/** The repository that these registrations or targets are for, unless it is the plan's. */
function otherOwner(manifests: readonly Manifest[], plan: WorkloadPlan): string | undefined {
  const [registrations, targets] = [
    validOfKind(manifests, 'WorkloadRegistration'),
    targetsIn(manifests),
  ];
  const isOwn =
    registrations.some((one) => isRegisteredFrom(one, plan.folder)) || areFrom(targets, plan);
  const url = registrations[0]?.spec.workload.repo ?? targets[0]?.manifests.repo;
  return isOwn || url === undefined ? undefined : repositoryName(url);
}

/** Refuses if an open pull request on the topic adds another repository, and so is not ours to close. */
export async function requireOwnTopic(draft: Draft, plan: WorkloadPlan): Promise<void> {
  const { folder, folders, workload, isGenerated } = plan;
  for (const { url, manifests } of await openProposals(draft, topicOf(workload.name), folders)) {
    const other = otherOwner(manifests, plan);
    if (other === undefined) continue;
    refuse(
      'PROPOSAL_CONFLICT',
      `${url} adds ${other}, whose workload is also named ${workload.name}.`,
      isGenerated
        ? `Wait until it is merged or closed, and run this again. Or commit a Workload with another name to ${fullName(folder.repository)}.`
        : `Rename the Workload in ${fullName(folder.repository)}, or close that pull request if it is not wanted. Then run this again.`,
    );
  }
}

/** The target `shop-cart-dev` can be of `shop` or of `shop-cart`, and has the same namespace either way. */
function possibleWorkloads(target: string): string[] {
  return [...target.matchAll(/-/g)].map(({ index }) => target.slice(0, index));
}

/** A caution if the workload would get the namespaces of another repository's deleted workload. */
export async function inheritedData(draft: Draft, plan: WorkloadPlan): Promise<string | undefined> {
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
      const other = isShared ? otherOwner(last, plan) : undefined;
      if (other)
        return `${other} once had the name ${name}. Unless its namespaces have been deleted on every member, this workload gets them, with their Secrets and volumes. If it must not, give its Workload another name.`;
    }
  }
  return undefined;
}
