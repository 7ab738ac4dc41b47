/** The results of the commands that open pull requests, as people read them. */
import type { ProposedPullRequest } from '../propose/proposal.js';
import type { AddWorkloadResult, UpgradeResult } from '../runner.js';
import { section } from '../words.js';
import { printable } from '../text/findings.js';

/** No lines when there are no pull requests. */
export function pullRequestLines(pullRequests: readonly ProposedPullRequest[]): string[] {
  return section(
    pullRequests.length > 1
      ? 'Merge these pull requests, in this order:'
      : 'Merge this pull request:',
    pullRequests.flatMap(({ url, base, title, isNew, optional, note }, at) => [
      `${at + 1}. ${url} (${[`into ${base}`, isNew ? 'new' : 'already open', ...(optional ? ['optional'] : [])].join(', ')})`,
      `   ${title}`,
      ...(note ? [`   ${note}`] : []),
    ]),
  );
}

export function workloadText({ workload, pullRequests, unreached }: AddWorkloadResult): string {
  const lines = [
    ...(pullRequests.length === 0 ? [`No changes. ${workload} is registered.`] : []),
    ...pullRequestLines(pullRequests),
    ...section(
      `${workload} will not run in:`,
      unreached.map(({ environment, reason }) => `${environment}: ${reason}`),
    ),
  ];
  return printable(lines.join('\n'));
}

export function upgradeText({ pullRequests, left }: UpgradeResult): string {
  const lines = [
    ...(pullRequests.length === 0 ? ['There is nothing to propose.'] : []),
    ...pullRequestLines(pullRequests),
    ...section(
      'Left as they are:',
      left.flatMap(({ repository, branch, path, message, released }) => [
        `${path} on ${branch} of ${repository}`,
        `  ${message}`,
        `  This release's version: ${released}`,
      ]),
    ),
  ];
  return printable(lines.join('\n'));
}
