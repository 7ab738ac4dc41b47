/** The results of the member commands, as people read them. */
import type * as runner from '../runner.js';
import { section, shortId } from '../base/words.js';
import { pullRequestLines } from './proposals.js';

/** Every column but the last is as wide as its longest cell. */
function columns(rows: readonly (readonly string[])[]): string[] {
  const width = (index: number): number => Math.max(...rows.map((row) => row[index]?.length ?? 0));
  const widths = rows[0]?.map((_, index) => width(index)) ?? [];
  return rows.map((row) =>
    row
      .map((cell, index) => cell.padEnd(widths[index] ?? 0))
      .join('  ')
      .trimEnd(),
  );
}

export function outcomesText(members: readonly runner.MemberOutcome[]): string {
  const rows = members.map(({ name, changed, errors: [error] }) => [
    name,
    error ? `failed (${error.code})` : changed ? 'changed' : 'no changes',
  ]);
  return section('Members:', columns(rows)).join('');
}

export function addedText(result: runner.AddMemberResult): string {
  const { name, changed, clusterType, environments, pullRequests } = result;
  return [
    `${changed ? '' : 'No changes. '}${name} syncs the cluster type ${clusterType} of ${environments.join(', ')}.`,
    ...(pullRequests.length > 0 ? ['It gets workloads once that cluster type exists.'] : []),
    ...pullRequestLines(pullRequests),
  ].join('\n');
}

export function membersText({ members }: runner.MemberList): string {
  if (members.length === 0) return 'There are no members.';
  const short = (commit: string | null): string => (commit === null ? '-' : shortId(commit));
  const rows = members.map((one) => [
    ...[one.name, one.environment, one.clusterType, short(one.promotedCommit), short(one.commit)],
    one.state === 'ok' ? 'healthy' : `${one.state}: ${one.message.replace(/\s+/g, ' ')}`,
  ]);
  return columns([['MEMBER', 'ENV', 'TYPE', 'MAIN', 'GITOPS', 'HEALTH'], ...rows]).join('\n');
}
