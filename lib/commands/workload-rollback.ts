import { parseRepositoryAddress } from '../../constructs/github/repository-address.js';
import { refuse } from '../base/errors.js';
import type { CommonOptions, Invocation } from '../base/invocation.js';
import { openDraft } from '../fleet/proposals/open.js';
import type { ProposedPullRequest } from '../fleet/proposals/proposal.js';
import { propose } from '../fleet/proposals/propose.js';
import { requireWorkloadName } from '../fleet/workloads/by-name.js';
import { wouldPublish } from '../fleet/workloads/other-repositories.js';
import { requireRefName } from '../fleet/workloads/refs.js';
import { rollbackPreview, rollbackWords } from '../fleet/workloads/release-text.js';
import type { Version } from '../fleet/workloads/revision.js';
import { planRollback } from '../fleet/workloads/rollback.js';
import type { VersionChange } from '../fleet/workloads/version-change.js';

export interface RollbackWorkloadOptions extends CommonOptions {
  /** The one environment in which it goes back. Required. */
  readonly env?: string;
  /** A tag or commit. @default - the version that ran there before */
  readonly to?: string;
}

export interface RollbackWorkloadResult {
  readonly workload: string;
  readonly environment: string;
  /** What it runs there once all is merged. There are several only if its targets' commits differ. */
  readonly versions: readonly Version[];
  /** Empty when it is held at that version already. */
  readonly changes: readonly VersionChange[];
  /** Empty when it is held at that version already. */
  readonly pullRequests: readonly ProposedPullRequest[];
}

export async function rollbackWorkload(
  invocation: Invocation<RollbackWorkloadOptions>,
  workload: string,
): Promise<RollbackWorkloadResult> {
  const { env: environment, to } = invocation.options;
  requireWorkloadName(workload);
  if (!environment || /[\s,]/.test(environment))
    refuse('USAGE', 'A rollback is for one environment.', 'Name it with --env.');
  if (to !== undefined) requireRefName(to);

  const { draft, chain } = await openDraft(invocation);
  const plan = await planRollback(draft, { workload, environment, to, chain });
  const { versions, changes, caution } = plan;
  if (changes.length === 0) return { workload, environment, versions, changes, pullRequests: [] };

  const teams = changes.map(({ repository }) => parseRepositoryAddress(repository));
  const words = rollbackWords(plan, await wouldPublish(draft, teams));
  const pullRequests = await propose(invocation, draft.github, {
    topic: `rollback-${workload}-${environment}`,
    proposals: await draft.proposal(plan.folder, words),
    preview: rollbackPreview(plan),
    caution,
  });
  return { workload, environment, versions, changes, pullRequests };
}
