/** Turns proposals into pull requests: plan, confirm, write. */
import { structuredPatch } from 'diff';
import { fullName } from '../../../constructs/github/repository-address.js';
import { Confirmation } from '../../bootstrap/journal/confirm.js';
import { printable } from '../../scheduler/text/findings.js';
import { at, type GitHub } from '../../services/github/client.js';
import { KalypsoError, ReportedError } from '../../base/errors.js';
import { reportFailure } from '../../services/failure.js';
import type { Invocation } from '../../base/invocation.js';
import type { PlannedChange } from '../../base/io.js';
import { accessProblem } from './access.js';
import { findProgress, openOnTopic, type Progress } from './branches.js';
import {
  describeBase,
  type Proposal,
  type ProposedFile,
  type ProposedPullRequest,
} from './proposal.js';
import { commit, createBranch, openPullRequest } from './writes.js';

/** A longer change is read more easily in its pull request. */
const MOST_LINES_SHOWN = 40;

type Planned = Progress & { readonly proposal: Proposal };

export interface Request {
  /** Part of each branch's name. A proposal replaces an earlier one on the same topic and base. */
  readonly topic: string;
  /** The proposals, in merge order. */
  readonly proposals: readonly Proposal[];
  /** Shown above the plan. */
  readonly preview?: string;
  /** A risk that a person must accept, so that an unattended run needs `--yes`. */
  readonly caution?: string;
  /** Whether the preview says what the files do, so that only `--verbose` shows them. */
  readonly hidesFiles?: boolean;
}

export async function propose(
  invocation: Invocation,
  github: GitHub,
  request: Request,
): Promise<ProposedPullRequest[]> {
  const { topic, proposals, caution, hidesFiles } = request;
  const planned: Planned[] = [];
  for (const proposal of proposals)
    planned.push({ proposal, ...(await findProgress(github, topic, proposal)) });
  const pending = planned.filter(({ url, superseded }) => !url || superseded.length > 0);
  await requireAccess(github, pending);
  const detailed = pending.map((one) => describe(one, true)).join('\n\n');
  if (hidesFiles) invocation.io.tell({ type: 'debug', message: printable(detailed) });
  const plan = hidesFiles ? pending.map((one) => describe(one, false)).join('\n') : detailed;
  await new Confirmation(invocation, () => false).obtain(pending.flatMap(changesOf), {
    text: printable([request.preview ?? [], plan].flat().join('\n\n')),
    question: 'Open the pull requests?',
    needsYes: caution !== undefined,
    caution,
  });

  // All commits come first, so that a missing permission shows before any branch is made.
  const commits = new Map<Planned, string>();
  for (const one of pending.filter(({ hasBranch }) => !hasBranch))
    commits.set(one, await commit(github, one.proposal));

  const created: string[] = [];
  const noteCreated = (what: string): void => {
    invocation.io.writes.note();
    created.push(what);
  };
  const pullRequests: ProposedPullRequest[] = [];
  try {
    for (const one of planned) {
      const { proposal, branch } = one;
      const repository = fullName(proposal.repository);
      const sha = commits.get(one);
      if (sha) {
        await createBranch(github, topic, proposal, { branch, sha });
        noteCreated(`branch ${branch} in ${repository}`);
      }
      const paragraphs = bodyOf(proposal, pullRequests);
      const url =
        one.url ?? (await openPullRequest(github, topic, proposal, { branch, paragraphs }));
      if (!one.url) noteCreated(url);
      for (const { number } of one.superseded)
        await github.pulls.update({
          ...at(proposal.repository),
          pull_number: number,
          state: 'closed',
        });
      const { base, title, note, optional = false } = proposal;
      const files = proposal.files.map(({ path }) => path);
      pullRequests.push({ repository, base, url, title, isNew: !one.url, optional, files, note });
    }
  } catch (error) {
    if (created.length === 0) throw error;
    const { problems } = reportFailure(invocation.io, error);
    const message = `Made so far: ${created.join(', ')}. The same command makes the rest.`;
    invocation.io.tell({ type: 'info', message, essential: true });
    throw new ReportedError(problems, { details: { created } });
  }
  await tellOfOthers(invocation, github, request, pullRequests);
  return pullRequests;
}

/** Mentions earlier runs' pull requests on the topic. They may still be wanted, so they stay open. */
async function tellOfOthers(
  { io }: Invocation,
  github: GitHub,
  { topic, proposals }: Request,
  listed: readonly ProposedPullRequest[],
): Promise<void> {
  for (const repository of repositoriesOf(proposals).values()) {
    for (const { url } of await openOnTopic(github, topic, { repository })) {
      if (listed.some((one) => one.url === url)) continue;
      const message = `${url} is from an earlier run, and is not part of this one. Close it unless you still want it.`;
      io.tell({ type: 'info', message, essential: true });
    }
  }
}

function repositoriesOf(proposals: readonly Proposal[]): Map<string, Proposal['repository']> {
  return new Map(proposals.map(({ repository }) => [fullName(repository), repository]));
}

async function requireAccess(github: GitHub, pending: readonly Planned[]): Promise<void> {
  const proposals = pending.map(({ proposal }) => proposal);
  const problems = [];
  for (const [name, repository] of repositoriesOf(proposals)) {
    const paths = proposals
      .filter((one) => fullName(one.repository) === name)
      .flatMap(({ files }) => files.map(({ path }) => path));
    problems.push((await accessProblem(github, repository, paths)) ?? []);
  }
  if (problems.flat().length > 0) throw new KalypsoError(problems.flat());
}

function changesOf({ proposal, url, superseded }: Planned): PlannedChange[] {
  const description = `pull request against ${describeBase(proposal)}`;
  return [
    ...(url ? [] : [{ action: 'create', description, detail: proposal.title } as const]),
    ...superseded.map(
      (one) => ({ action: 'update', description: one.url, detail: 'close' }) as const,
    ),
  ];
}

function describe({ proposal, url, superseded }: Planned, withFiles: boolean): string {
  const { title, optional, note, files } = proposal;
  return [
    `${optional ? 'Optional pull' : 'Pull'} request against ${describeBase(proposal)}: ${title}`,
    ...(note ? [note] : []),
    ...superseded.map((one) => `It replaces ${one.url}, which will be closed.`),
    ...(url || !withFiles ? [] : files.flatMap(describeFile)),
  ].join('\n  ');
}

function describeFile({ path, before, after }: ProposedFile): string[] {
  const { hunks } = structuredPatch('', '', before ?? '', after ?? '', '', '', { context: 2 });
  const lines = hunks.flatMap((hunk) => hunk.lines).filter((line) => !line.startsWith('\\'));
  const count = (sign: string): number => lines.filter((line) => line.startsWith(sign)).length;
  if (after === undefined) return [`- ${path}`];
  const heading = `${before === undefined ? '+' : '~'} ${path}`;
  return lines.length > MOST_LINES_SHOWN
    ? [`${heading} (${count('+')} lines added, ${count('-')} removed)`]
    : [heading, ...lines.map((line) => `    ${line.trimEnd()}`)];
}

function bodyOf({ body, note }: Proposal, earlier: readonly ProposedPullRequest[]): string[] {
  const first = earlier.map(({ url, optional }) => `- ${url}${optional ? ' (optional)' : ''}`);
  return [
    ...(note ? [`**${note}**`] : []),
    ...(first.length > 0 ? [['Merge these first:', ...first].join('\n')] : []),
    ...body,
  ];
}
