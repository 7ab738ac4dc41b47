/** The result of `preview`, for a terminal and for a pull request. */
import wrapAnsi from 'wrap-ansi';
import { groupBy } from '../../base/collections.js';
import { describeFinding } from '../model/finding.js';
import { code, codeBlock, table } from '../../base/markdown.js';
import type { EnvironmentPreview } from '../model/preview/environment.js';
import type { PreviewResult } from '../results.js';
import { counted } from '../../base/words.js';
import { findingsText, findingsTotal, printable } from './findings.js';

const WIDTH = 80;
const GAP = '  ';
/** GitHub drops a job's summary that is over 1 MiB. */
const MAX_MARKDOWN_BYTES = 1_000_000;
const MOST_ROWS_IN_MARKDOWN = 500;
const HEADER = ['Target', 'Cluster type', 'Policy'];
const SIGNS = { delete: '-', unknown: '?', update: '~', add: '+', write: '*' };
const VERDICTS = {
  ready: '',
  blocked: ': blocked, so the scheduler opens no pull request',
  incomplete: ': incomplete',
};

type Quote = (name: string) => string;

export function previewText(result: PreviewResult): string {
  const sections = result.environments.map((environment) =>
    [
      [
        `Environment ${environment.name}${VERDICTS[environment.verdict]}`,
        ...sourceLines(environment).map((line) => wrap(line, GAP)),
      ].join('\n'),
      environment.assignments.length > 0
        ? columns([HEADER, ...rowsOf(environment)])
        : noAssignments(environment),
      workloadLines(environment).join('\n'),
      changeLines(environment).join('\n'),
      wrap(changeTotal(environment), ''),
      wrap(effectLines(environment).join('\n'), ''),
    ]
      .filter(Boolean)
      .join('\n\n'),
  );
  return printable([...sections, findingsText(result)].join('\n\n'));
}

/** Whatever comes from a repository stays inside code, where it is text. */
export function previewMarkdown(result: PreviewResult): string {
  const blocks = [
    `## Kalypso preview\n\n${findingsTotal(result)}`,
    ...result.environments.flatMap((environment) =>
      effectLines(environment, code).map((line) => `- ${line}`),
    ),
    ...result.findings.map(
      (one) => `- **${one.severity}** ${code(describeFinding(one))}\n  Fix: ${code(one.fix)}`,
    ),
    ...result.environments.flatMap((environment) => {
      const rows = rowsOf(environment);
      const more = rows.length - MOST_ROWS_IN_MARKDOWN;
      const workload = workloadLines(environment);
      return [
        `### ${code(environment.name)}${VERDICTS[environment.verdict]}`,
        sourceLines(environment)
          .map((line) => `- ${code(line)}`)
          .join('\n'),
        rows.length > 0
          ? table(
              HEADER,
              rows.slice(0, MOST_ROWS_IN_MARKDOWN).map((row) => row.map(code)),
            )
          : noAssignments(environment),
        more > 0 ? `And ${counted(more, 'more assignment')}.` : '',
        workload.length > 0 ? codeBlock('text', workload.join('\n')) : '',
        changeTotal(environment, code),
      ];
    }),
    // Diffs come last, so that they are what a cut leaves out.
    ...result.environments.flatMap(({ name, files }) =>
      files
        .filter(({ change }) => change !== 'none')
        .map(({ change, path, diff }) =>
          [
            `**${change}** ${code(`${name}/${path}`)}`,
            ...(diff ? [codeBlock('diff', diff)] : []),
          ].join('\n\n'),
        ),
    ),
  ]
    .filter(Boolean)
    .map(printable);
  let bytes = 0;
  const fitting = blocks.filter(
    (block) => (bytes += Buffer.byteLength(block) + 2) < MAX_MARKDOWN_BYTES,
  );
  const cut =
    fitting.length < blocks.length
      ? ['The rest does not fit. Run `preview` on a clone to see it.']
      : [];
  return [...fitting, ...cut].join('\n\n');
}

function sourceLines({ sources }: EnvironmentPreview): string[] {
  const read = new Set(sources.flatMap((source) => source.read ?? []));
  return [
    ...(read.size > 0 ? [`Read from ${[...read].join(', ')}.`] : []),
    ...sources.flatMap(({ title, unknown }) => (unknown ? `Unknown: ${title}. ${unknown}` : [])),
  ];
}

function rowsOf({ assignments }: EnvironmentPreview): string[][] {
  return assignments.map(({ target, clusterType, policy }) => [target, clusterType, policy]);
}

function noAssignments({ sources }: EnvironmentPreview): string {
  return sources.some(({ unknown }) => unknown)
    ? 'No assignments in what could be read.'
    : 'No assignments.';
}

function workloadLines({ workload }: EnvironmentPreview): string[] {
  if (!workload) return [];
  const { name, versions, placements, otherEnvironments } = workload;
  const others =
    otherEnvironments.length > 0
      ? [`${name} has targets for other environments: ${otherEnvironments.join(', ')}.`]
      : [];
  const lines = placements.flatMap(({ target, clusterType, policy, values = [], reasons = [] }) => [
    wrap(
      policy
        ? `${target} runs on ${clusterType}, by policy ${policy}`
        : `${target} does not run on ${clusterType}`,
      '',
    ),
    ...reasons.map((reason) => wrap(reason, GAP)),
    ...values.flatMap(({ key, value, from }) => [
      `${GAP}${key} = ${JSON.stringify(value)}`,
      ...from.toReversed().map((place, at) => `${GAP}${GAP}${at === 0 ? 'from' : 'over'} ${place}`),
    ]),
  ]);
  const sources = versions.map(({ target, repository, branch, path, commit }) =>
    wrap(
      commit
        ? `${target} is pinned to ${path} of ${repository} at ${commit}, on ${branch}.`
        : `${target} follows ${path} of ${repository} on ${branch}, with no promotion.`,
      '',
    ),
  );
  return [...sources, ...lines, ...others];
}

/** What the change does to running workloads. */
function effectLines(environment: EnvironmentPreview, quote: Quote = String): string[] {
  return [...stopLines(environment, quote), ...restartLines(environment, quote)];
}

function restartLines({ name, reconfigured }: EnvironmentPreview, quote: Quote): string[] {
  const groups = groupBy(reconfigured, (one) => [`${one.clusterType} ${one.restartsPods}`]);
  return [...groups.values()].map((group) => {
    const { clusterType = '', restartsPods } = group[0] ?? {};
    const targets = group.map(({ target }) => quote(target)).join(', ');
    const where = `on the ${quote(clusterType)} clusters of ${quote(name)}`;
    return restartsPods
      ? `The pods of ${targets} restart ${where}, to take their configuration.`
      : `The configuration of ${targets} changes ${where}, and the template restarts no pod for that.`;
  });
}

function stopLines({ name, stops }: EnvironmentPreview, quote: Quote): string[] {
  return stops.map(({ target, clusterType, keepsData, losesClusterType }) => {
    if (losesClusterType)
      return `${quote(target)} loses its cluster type ${quote(clusterType)} in ${quote(name)}. Members of that type report a failure, and go on running it until they get another type.`;
    const data = keepsData
      ? 'Its namespace and volume claims stay.'
      : 'Its namespace and volume claims may be deleted, except where Flux deploys it on a member that `up` has brought up to date.';
    return `${quote(target)} stops on the ${quote(clusterType)} clusters of ${quote(name)}. ${data}`;
  });
}

function changeLines({ files }: EnvironmentPreview): string[] {
  return files.flatMap(({ change, path, diff }) =>
    change === 'none'
      ? []
      : [`${SIGNS[change]} ${path}`, ...(diff ? [diff.replace(/^/gm, GAP + GAP)] : [])],
  );
}

function changeTotal(
  { files, gitops, verdict }: EnvironmentPreview,
  quote: Quote = String,
): string {
  if (!gitops || verdict === 'blocked') return '';
  if (files.length === 0 && verdict === 'incomplete') return 'The files are unknown.';
  const count = (wanted: string): number => files.filter(({ change }) => change === wanted).length;
  const place = `${quote(gitops.branch)} of ${quote(gitops.repository)}`;
  const unknown = count('unknown') > 0 ? `, ${count('unknown')} unknown` : '';
  if (!gitops.compared)
    return `${counted(count('write'), 'file')} to write${unknown}. The branch ${place} cannot be read, so what changes is unknown.`;
  return `${count('delete')} to delete, ${count('update')} to update, ${count('add')} to add, ${count('none')} unchanged${unknown} on ${place}.`;
}

function wrap(text: string, indent: string): string {
  return wrapAnsi(text, WIDTH - indent.length, { hard: true }).replace(/^(?=.)/gm, indent);
}

/** The widest column gives way until the table fits, and its names continue on the next line. */
function columns(rows: readonly (readonly string[])[]): string {
  const widths = HEADER.map((_, at) =>
    rows.reduce((most, row) => Math.max(most, row[at]?.length ?? 0), 0),
  );
  while (widths.reduce((sum, width) => sum + width + GAP.length, 0) > WIDTH) {
    const widest = Math.max(...widths);
    widths[widths.indexOf(widest)] = widest - 1;
  }
  const linesOf = (row: readonly string[]): string[] => {
    const rest = widths.map((width, at) => row[at]?.slice(width) ?? '');
    const line = widths
      .map((width, at) => GAP + (row[at] ?? '').slice(0, width).padEnd(width))
      .join('');
    return [line.trimEnd(), ...(rest.some(Boolean) ? linesOf(rest) : [])];
  };
  return rows.flatMap(linesOf).join('\n');
}
