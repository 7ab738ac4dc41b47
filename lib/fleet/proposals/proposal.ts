import { fullName, type RepositoryAddress } from '../../../constructs/github/repository-address.js';

export interface ProposedFile {
  readonly path: string;
  /** Undefined for a new file. */
  readonly before?: string;
  /** Undefined for a file that is deleted. */
  readonly after?: string;
}

/** Changes to the files of one branch, which become one commit and one pull request. */
export interface Proposal {
  readonly repository: RepositoryAddress;
  readonly base: string;
  /** The commit of `base` at which the files were read. */
  readonly parent: string;
  readonly files: readonly ProposedFile[];
  readonly title: string;
  /** Markdown paragraphs. */
  readonly body: readonly string[];
  /** What whoever merges it must know. It is also shown in the terminal. */
  readonly note?: string;
  /** Whether the other proposals work without it. */
  readonly optional?: boolean;
}

export interface ProposedPullRequest {
  /** As `owner/name`. */
  readonly repository: string;
  readonly base: string;
  readonly url: string;
  readonly title: string;
  /** False if it was open already. */
  readonly isNew: boolean;
  /** Whether the other pull requests work without it. */
  readonly optional: boolean;
  readonly files: readonly string[];
  /** What whoever merges it must know. */
  readonly note?: string;
}

export function describeBase({ repository, base }: Pick<Proposal, 'repository' | 'base'>): string {
  return `${base} of ${fullName(repository)}`;
}
