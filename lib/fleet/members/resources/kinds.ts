/** The kinds of a member's stack: those of an installation, and what its release brings about. */
import { MEMBER_ADDRESS } from '../../../../constructs/terraform/state-addresses.js';
import { markAsKept } from '../../../bootstrap/resources/cluster/helm-records.js';
import { helmRelease, lookIfInReach } from '../../../bootstrap/resources/cluster/helm-release.js';
import { clusterOf } from '../../../bootstrap/resources/cluster/waiting.js';
import { KINDS } from '../../../bootstrap/resources/kinds.js';
import { policiesOf, POLICY_KINDS } from './admission-policies.js';
import { rootSyncsOf, runningSync } from './workloads.js';
import { workloadClaim, workloadNamespace, workloads } from './workloads.js';

const releaseOfMember: typeof helmRelease = {
  ...helmRelease,
  async dependents(release, live) {
    if (release.address !== MEMBER_ADDRESS.release)
      return (await helmRelease.dependents?.(release, live)) ?? [];
    const ownership = await lookIfInReach(release, live);
    if (!ownership || ownership.is === 'theirs') return [];
    return [
      ...(ownership.is === 'ours' ? await rootSyncsOf(live, release) : []),
      // Helm also leaves the policies when it undoes a first install that failed.
      ...(await policiesOf(live, release.name, release.location.cluster)),
    ];
  },
  async delete(release, revisions, live) {
    const last = revisions.at(-1);
    // The policies are judged by themselves, also where the chart did not mark them as kept.
    if (last && release.address === MEMBER_ADDRESS.release)
      await markAsKept(await clusterOf(release, live), last, /^ValidatingAdmissionPolicy/);
    await helmRelease.delete(release, revisions, live);
  },
};

export const MEMBER_KINDS = KINDS.replacing(helmRelease, [
  runningSync,
  workloads,
  workloadClaim,
  workloadNamespace,
  releaseOfMember,
  ...POLICY_KINDS,
]);
