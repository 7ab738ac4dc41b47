/**
 * The branch of a proposal. Its name ends in a hash of the files, so other content gets another
 * branch, and no branch is ever moved or deleted.
 */
import { createHash } from 'node:crypto';
import { at, type GitHub, headOf } from '../../services/github/client.js';
import { unlessAbsent } from '../../services/http.js';
import { refuse } from '../../base/errors.js';
import { describeBase, type Proposal } from './proposal.js';

const HASH = /^([0-9a-f]{10})(-\d+)?$/;

export interface OpenPullRequest {
  readonly number: number;
  readonly url: string;
  readonly branch: string;
}

/** How much of one proposal is on GitHub already. */
export interface Progress {
  readonly branch: string;
  readonly hasBranch: boolean;
  readonly url?: string;
  /** Open pull requests on the same topic with other content, to which nobody has added. */
  readonly superseded: readonly OpenPullRequest[];
}

function blobId(text: string | undefined): string | null {
  if (text === undefined) return null;
  return createHash('sha1')
    .update(`blob ${Buffer.byteLength(text)}\0${text}`)
    .digest('hex');
}

function hashOf(files: readonly (readonly [path: string, blob: string | null])[]): string {
  const lines = files.map((file) => JSON.stringify(file)).sort();
  return createHash('sha256').update(lines.join('\n')).digest('hex').slice(0, 10);
}

function prefixOf(topic: string, { base }: Pick<Proposal, 'base'>): string {
  // git forbids some uses of a dot in a branch's name.
  return `kalypso/${topic.replaceAll('.', '_')}/${base}-`;
}

/** Whether a branch is one commit with exactly the files from which its name was made. */
export async function isUntouched(
  github: GitHub,
  topic: string,
  proposal: Proposal,
  branch: string,
): Promise<boolean> {
  const { repository, parent } = proposal;
  const head = await headOf(github, repository, branch);
  if (!head) return false;
  const comparison = await unlessAbsent(
    github.repos.compareCommitsWithBasehead({ ...at(repository), basehead: `${parent}...${head}` }),
  );
  const { ahead_by: commits, files = [] } = comparison?.data ?? {};
  const named = HASH.exec(branch.slice(prefixOf(topic, proposal).length))?.[1];
  // GitHub shows a deleted file and a similar new one as one that was renamed.
  const blobs = files.flatMap(({ filename, sha, status, previous_filename: former }) => [
    [filename, status === 'removed' ? null : sha] as const,
    ...(status === 'renamed' && former ? [[former, null] as const] : []),
  ]);
  return commits === 1 && hashOf(blobs) === named;
}

/** Whether the base has changed one of the files since the branch left it, so that the two conflict. */
async function isOutdated(github: GitHub, proposal: Proposal, branch: string): Promise<boolean> {
  const { repository, parent, files } = proposal;
  const head = await headOf(github, repository, branch);
  if (!head) return false;
  const since = await unlessAbsent(
    github.repos.compareCommitsWithBasehead({ ...at(repository), basehead: `${head}...${parent}` }),
  );
  return (since?.data.files ?? []).some(({ filename }) =>
    files.some(({ path }) => path === filename),
  );
}

/** The open pull requests on a topic, against `base` or against any branch. */
export async function openOnTopic(
  github: GitHub,
  topic: string,
  { repository, base }: Pick<Proposal, 'repository'> & Partial<Pick<Proposal, 'base'>>,
): Promise<OpenPullRequest[]> {
  const pulls = await github.paginate(github.pulls.list, {
    ...at(repository),
    base,
    state: 'open',
    per_page: 100,
  });
  // Anyone can give a fork's branch such a name. A fork that was deleted is null.
  const idOf = (one: { id: number } | null): number | undefined => one?.id;
  return pulls
    .filter((pull) => idOf(pull.head.repo) === idOf(pull.base.repo))
    .filter(({ head, base: { ref } }) => {
      const prefix = prefixOf(topic, { base: ref });
      return head.ref.startsWith(prefix) && HASH.test(head.ref.slice(prefix.length));
    })
    .map(({ number, html_url: url, head }) => ({ number, url, branch: head.ref }));
}

export async function findProgress(
  github: GitHub,
  topic: string,
  proposal: Proposal,
): Promise<Progress> {
  const hash = hashOf(proposal.files.map(({ path, after }) => [path, blobId(after)]));
  const name = prefixOf(topic, proposal) + hash;
  const open = await openOnTopic(github, topic, proposal);
  const found = open.find(({ branch }) => branch.startsWith(name));
  // A release can be proposed from one version, and again from another.
  const isDead =
    found &&
    (await isOutdated(github, proposal, found.branch)) &&
    (await isUntouched(github, topic, proposal, found.branch));
  const same = isDead ? undefined : found;
  const superseded = open.filter(
    (one) => !one.branch.startsWith(name) || (isDead && one === found),
  );
  for (const { branch, url } of superseded) {
    if (await isUntouched(github, topic, proposal, branch)) continue;
    refuse(
      'PROPOSAL_CONFLICT',
      `${url} proposes other files for ${describeBase(proposal)}, and someone has committed to it.`,
      'Merge or close it, and run this again.',
    );
  }
  if (same) return { branch: same.branch, hasBranch: true, url: same.url, superseded };
  for (let attempt = 1; ; attempt++) {
    const branch = attempt === 1 ? name : `${name}-${attempt}`;
    const hasBranch = (await headOf(github, proposal.repository, branch)) !== undefined;
    if (
      !hasBranch ||
      ((await isUntouched(github, topic, proposal, branch)) &&
        !(await isOutdated(github, proposal, branch)))
    )
      return { branch, hasBranch, superseded };
  }
}
