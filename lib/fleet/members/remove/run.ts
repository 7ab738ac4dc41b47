/** Removes several stacks under one confirmation: the members first, and then the control plane. */
import { EXIT, type RemovalResult } from '../../../base/errors.js';
import { section } from '../../../base/words.js';
import { type KeptLines, splitKept } from '../../../bootstrap/remove/kept.js';
import { carryOut, changesOf, describeRun, keptBy } from '../../../bootstrap/remove/run.js';
import { type RemovalQuestion, type RemovalRun, withKept } from '../../../bootstrap/remove/run.js';
import { recheckAfterPrompt } from '../../../bootstrap/remove/open.js';
import type { Change } from '../../../bootstrap/resources/change.js';
import type {
  ClusterLocation,
  ManagedResource,
} from '../../../bootstrap/resources/managed-resource.js';
import { aboutMember } from '../open.js';

export interface StackRun extends RemovalRun {
  /** For a member on the control plane's cluster, that cluster as the control plane names it. */
  readonly sharedCluster?: ClusterLocation;
}

/** A failure among the members stops the rest, which may have counted on what was to be deleted. */
export async function runWithMembers(
  controlPlane: RemovalRun,
  members: ReadonlyMap<string, StackRun>,
  question: RemovalQuestion,
): Promise<RemovalResult> {
  const { live, removal } = controlPlane;
  const { confirmation, journal } = live.installation;
  const all = [...members.values(), controlPlane];
  const changes = [...all.flatMap(changesOf), ...[...members.keys()].map(memberRemoved)];
  const planOf = (run: StackRun): string => describeRun(run, leftBy(run, removal.going));
  const parts = [...members].flatMap(([name, run]) =>
    section(`Member ${name}:`, planOf(run).split('\n')),
  );
  const text = [...parts, planOf(controlPlane)].join('\n');
  const wasAsked = await confirmation.obtain(changes, { ...question, text });
  for (const run of members.values()) run.live.installation.confirmation.accept(changesOf(run));
  if (wasAsked) for (const run of all) await recheckAfterPrompt(run.live);

  const ended: { name?: string; run: StackRun; result: RemovalResult }[] = [];
  // Only at the end is it known which containers have gone.
  const total = (): RemovalResult =>
    combined(
      new Map(
        ended.map(({ name, run, result }) => [
          name,
          withKept(result, leftBy(run, removal.deleted)),
        ]),
      ),
    );
  for (const [name, run] of members) {
    const result = await carryOut(run);
    ended.push({ name, run, result });
    if (result.exitCode !== EXIT.done) return total();
    journal.begin(live);
    await journal.write(memberRemoved(name), () => Promise.resolve());
  }
  ended.push({ run: controlPlane, result: await carryOut(controlPlane) });
  for (const run of members.values()) await forgetWithCluster(run, removal.deleted);
  return total();
}

/** In the installation's record, so that its rollback does not claim to have restored the member. */
function memberRemoved(name: string): Change {
  return { action: 'delete', description: `remove the member ${name}`, irreversible: true };
}

/** What a run leaves, given what the control plane's removal deletes. */
function leftBy(run: StackRun, deleted: readonly ManagedResource[]): KeptLines {
  const { live, sharedCluster: cluster } = run;
  const located = keptBy(run).map((one) =>
    cluster && one.location.cluster ? { ...one, location: { cluster } } : one,
  );
  return splitKept(live.kinds, located, deleted);
}

/** What a member's state still has is gone once its cluster is. */
async function forgetWithCluster(
  { live, sharedCluster: cluster }: StackRun,
  deleted: readonly ManagedResource[],
): Promise<void> {
  if (!deleted.some((container) => live.kinds.holds(container, { location: { cluster } }))) return;
  const { stack } = live.installation;
  const state = await stack.state();
  if (!state.isEmpty)
    await stack.pushState(state.without(state.addresses.map(({ address }) => address)));
}

/** The results of several stacks as one. Each member's lines name it. */
export function combined(results: ReadonlyMap<string | undefined, RemovalResult>): RemovalResult {
  const lines = (key: 'removed' | 'restored' | 'kept' | 'failed'): string[] =>
    [...results].flatMap(([member, result]) =>
      result[key].map((line) => (member === undefined ? line : `${member}: ${line}`)),
    );
  const errors = [...results].flatMap(([member, result]) =>
    result.errors.map((error) => (member === undefined ? error : aboutMember(member, error))),
  );
  return {
    exitCode: errors.length > 0 ? EXIT.failed : EXIT.done,
    removed: lines('removed'),
    restored: lines('restored'),
    kept: lines('kept'),
    failed: lines('failed'),
    errors,
  };
}
