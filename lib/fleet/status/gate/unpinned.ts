/** A commit whose workflow failed before it was pinned leaves no trace in the environment. */
import { MAIN_BRANCH } from '../../../../constructs/layout.js';
import { headOf } from '../../../services/github/client.js';
import { ownStatus } from '../../../services/github/statuses.js';
import { promotedCommit } from '../../../health/installation.js';
import type { View } from '../../../health/view.js';
import type { GateVerdict } from './judge.js';

/** Looks at the commit that is next in line: the pin of `previous`, or else the head of main. */
export async function judgeUnpinned(
  view: View,
  name: string,
  previous?: string,
): Promise<GateVerdict | undefined> {
  const { github, repositories } = view;
  const { controlPlane } = repositories;
  const [pin, next] = await Promise.all([
    promotedCommit(view, name),
    previous ? promotedCommit(view, previous) : headOf(github, controlPlane, MAIN_BRANCH),
  ]);
  if (!next || next === pin) return undefined;
  const status = await ownStatus(github, controlPlane, next, `kalypso/${name}`);
  const url = status?.target_url;
  // The gate's own failure links to a merge, and may be from before a rollback.
  if (status?.state !== 'failure' || !url?.includes('/actions/runs/')) return undefined;
  return {
    state: 'stopped',
    message: `${next.slice(0, 7)} did not reach ${name}. ${status.description ?? ''}`,
    remedy: `Correct what ${url} names, and then push the fix or re-run that job.`,
    url,
  };
}
