import { someOf } from '../../base/words.js';
import type { Member } from '../../config/members.js';
import type { CheckedControlPlane } from '../../scheduler/model/control-plane.js';
import { refusedObjects, remedyForRefused } from '../proposals/admission.js';
import type { Draft } from '../proposals/draft.js';
import { syncOfTarget } from '../proposals/manifests.js';
import { PLATFORM_SERVICE, rightsOf } from '../proposals/target-rights.js';
import { unusable } from './find.js';
import { copiesIn } from './neighbours.js';
import { requireOneCopy } from './platform-copies.js';

/** Refuses a workload that members are sure to refuse, since it would stop every team's promotions. */
export async function requireAdmitted(
  draft: Draft,
  model: CheckedControlPlane,
  workload: string,
  members: readonly Member[] = [],
): Promise<void> {
  for (const copy of copiesIn(model)) {
    const { target } = copy;
    // The team may still push a fix to a branch that a target follows.
    if (target.workload !== workload || !target.manifests.commit) continue;
    const rights = rightsOf(copy.schedule, copy);
    const sync = await syncOfTarget(draft, target, rights.namespace);
    // A patch that was not followed may correct an object, and a brought Flux may fetch a remote base.
    if (!sync?.complete) continue;
    const objects = refusedObjects(sync, [rights]);
    const [refused, mend] = [someOf('Members would refuse', objects), remedyForRefused(objects)];
    if (!refused) continue;
    const needsRights =
      refusedObjects(sync, [{ ...PLATFORM_SERVICE, namespace: rights.namespace }]).length === 0;
    unusable(
      `${refused}, among the manifests of ${target.name}.`,
      needsRights
        ? `If ${workload} is trusted to change whole clusters, add --platform. Otherwise: ${mend}`
        : mend,
    );
  }
  await requireOneCopy(draft, model, workload, members);
}
