/** Reads the open pull requests of earlier runs, and the history of a control plane's file. */
import { at, headOf, readFile } from '../../services/github/client.js';
import { unlessAbsent } from '../../services/http.js';
import type { Manifest } from '../../scheduler/model/read/manifest.js';
import { isYaml } from '../../scheduler/model/read/snapshot.js';
import { openOnTopic } from '../proposals/branches.js';
import type { BranchAddress, Draft } from '../proposals/draft.js';
import { manifestsIn } from './find.js';
import { baseBranchesOf, type Folders } from './folders.js';

export interface OpenProposal {
  readonly url: string;
  /** The objects in the files that it changes, as the command wrote them. */
  readonly manifests: readonly Manifest[];
}

/** The open pull requests on a topic against the base folders' branches. */
export async function openProposals(
  draft: Draft,
  topic: string,
  folders: Folders,
): Promise<OpenProposal[]> {
  const proposals = [];
  for (const base of baseBranchesOf(folders)) {
    const against = { repository: base.repository, base: base.branch };
    for (const { url, branch } of await openOnTopic(draft.github, topic, against))
      proposals.push({ url, manifests: await proposedBy(draft, base, branch) });
  }
  return proposals;
}

async function proposedBy(draft: Draft, base: BranchAddress, branch: string): Promise<Manifest[]> {
  const { github } = draft;
  const { repository } = base;
  const [parent, head] = [await draft.head(base), await headOf(github, repository, branch)];
  if (!parent || !head) return [];
  const comparison = await unlessAbsent(
    github.repos.compareCommitsWithBasehead({ ...at(repository), basehead: `${parent}...${head}` }),
  );
  const first = comparison?.data.commits[0]?.sha ?? head;
  const paths = (comparison?.data.files ?? []).map(({ filename }) => filename).filter(isYaml);
  const files = await Promise.all(paths.map((path) => readFile(github, repository, first, path)));
  return files.flatMap((file) => manifestsIn(file?.text ?? ''));
}

/** The commits of a branch that changed a file, newest first. */
export async function commitsOf(
  draft: Draft,
  base: BranchAddress,
  path: string,
): Promise<string[]> {
  const { github } = draft;
  const query = { ...at(base.repository), sha: await draft.head(base), path, per_page: 100 };
  return (await github.paginate(github.repos.listCommits, query)).map(({ sha }) => sha);
}

/** The objects that a file held at a commit. */
export async function heldAt(
  { github }: Draft,
  { repository }: BranchAddress,
  path: string,
  commit: string | undefined,
): Promise<Manifest[]> {
  const file = commit && (await readFile(github, repository, commit, path));
  return file ? manifestsIn(file.text) : [];
}
