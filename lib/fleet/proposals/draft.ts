/** The files that a command means to propose, and the control plane as it would be with them. */
import {
  fullName,
  type RepositoryAddress,
  repositoryUrl,
} from '../../../constructs/github/repository-address.js';
import { MAIN_BRANCH } from '../../../constructs/layout.js';
import type { GitHub } from '../../services/github/client.js';
import { isForbidden } from '../../services/http.js';
import {
  type CheckedControlPlane,
  checkControlPlane,
} from '../../scheduler/model/control-plane.js';
import { type Finding, isError, tidy } from '../../scheduler/model/finding.js';
import { addressIn } from '../../scheduler/model/read/addresses.js';
import { Branch } from '../../scheduler/model/read/branch.js';
import { GitHubSources } from '../../scheduler/sources/github-sources.js';
import { built } from '../../scheduler/model/read/kustomize.js';
import { type Manifest, validOfKind } from '../../scheduler/model/read/manifest.js';
import type { Spec } from '../../scheduler/model/read/schemas.js';
import { textOf } from '../../scheduler/model/read/snapshot.js';
import type { ModelOptions, Sources } from '../../scheduler/model/read/sources.js';
import type { Sync } from '../../scheduler/model/read/sync.js';
import { refuse } from '../../base/errors.js';
import type { Proposal, ProposedFile } from './proposal.js';

export interface BranchAddress {
  readonly repository: RepositoryAddress;
  readonly branch: string;
  /** Where to read the branch, if not at its head. Nothing can be drafted there. */
  readonly commit?: string;
}

/** A folder that Flux applies. */
export interface Folder extends BranchAddress {
  readonly path: string;
}

/** `promoted` is the control plane once the head of main has reached every environment. */
export type View = 'pinned' | 'promoted';

export function branchKey({ repository, branch }: BranchAddress): string {
  return `${fullName(repository).toLowerCase()} ${branch}`;
}

export class Draft {
  readonly remote: GitHubSources;
  readonly #files = new Map<string, Map<string, ProposedFile>>();

  constructor(
    readonly github: GitHub,
    readonly controlPlane: RepositoryAddress,
    private readonly options: ModelOptions,
  ) {
    this.remote = new GitHubSources(github, controlPlane, options);
  }

  get main(): BranchAddress {
    return { repository: this.controlPlane, branch: MAIN_BRANCH };
  }

  get isEmpty(): boolean {
    return [...this.#files.values()].every((files) => files.size === 0);
  }

  /** Records a file's new text, or its deletion. Putting its first text back withdraws the change. */
  put(at: BranchAddress, file: ProposedFile): void {
    const files = this.#files.get(branchKey(at)) ?? new Map<string, ProposedFile>();
    const { before } = files.get(file.path) ?? file;
    if (before === file.after) files.delete(file.path);
    else files.set(file.path, { ...file, before });
    this.#files.set(branchKey(at), files);
  }

  withdraw(at: BranchAddress, path: string): void {
    this.#files.get(branchKey(at))?.delete(path);
  }

  filesOn(at: BranchAddress): ProposedFile[] {
    return [...(this.#files.get(branchKey(at))?.values() ?? [])];
  }

  /** A branch with the drafted files laid over it. */
  async read(at: BranchAddress): Promise<Branch | undefined> {
    const branch = await this.remote.read(at.repository, at.branch, at.commit);
    return branch && !at.commit ? this.#overlaid(branch, at) : branch;
  }

  async text(at: BranchAddress, path: string): Promise<string | undefined> {
    return textOf((await this.read(at))?.snapshot.files.get(path));
  }

  /** What Flux would apply from a folder. Undefined if its branch cannot be read. */
  async sync(folder: Folder, namespace = 'default'): Promise<Sync | undefined> {
    const sync = (await this.read(folder))?.sync(folder.path);
    return sync && built(sync, namespace, this.options.kustomize);
  }

  /** As `sync`, but also undefined if the repository's organization refuses this token. */
  syncIfAllowed(folder: Folder): Promise<Sync | undefined> {
    return this.sync(folder).catch((error: unknown) => {
      if (isForbidden(error)) return undefined;
      throw error;
    });
  }

  async declarations(): Promise<Manifest<Spec<'Environment'>>[]> {
    const sync = (await this.#readMain()).declarations();
    return validOfKind(
      (await built(sync, 'default', this.options.kustomize)).manifests,
      'Environment',
    );
  }

  async model(view: View): Promise<CheckedControlPlane> {
    const { remote } = this;
    const sources: Sources = {
      options: this.options,
      isOwn: (reference) => remote.isOwn(reference),
      headOf: (reference) => remote.headOf(reference),
      checkDestination: (pointer) => remote.checkDestination(pointer),
      open: async (pointer) => {
        const { reference } = pointer;
        const commit = view === 'promoted' && remote.isOwn(reference) ? null : reference.commit;
        const found = await remote.open({ ...pointer, reference: { ...reference, commit } });
        const repository = addressIn(reference.repo);
        if (Array.isArray(found) || commit || !repository) return found;
        return this.#overlaid(found, { repository, branch: reference.branch });
      },
    };
    const { findings, environments } = await checkControlPlane(sources, await this.#readMain());
    return { findings: tidy(findings), environments };
  }

  /** The proposal for one branch, or none if nothing is drafted there. */
  async proposal(
    at: BranchAddress,
    words: Pick<Proposal, 'title' | 'body' | 'note' | 'optional'>,
  ): Promise<Proposal[]> {
    const files = this.filesOn(at);
    const parent = files.length > 0 ? await this.head(at) : undefined;
    return parent ? [{ ...words, repository: at.repository, base: at.branch, parent, files }] : [];
  }

  /** The commit at which a branch is read, which stays the same for the whole command. */
  head({ repository, branch }: BranchAddress): Promise<string | undefined> {
    return this.remote.headOf({ repo: repositoryUrl(repository), branch, path: '.' });
  }

  async #readMain(): Promise<Branch> {
    return (
      (await this.read(this.main)) ??
      refuse(
        'REPOSITORY_NOT_FOUND',
        `${fullName(this.controlPlane)} has no branch ${MAIN_BRANCH}, or this token cannot see it.`,
        'Install the control plane first, or use a token that can read it.',
      )
    );
  }

  #overlaid(branch: Branch, at: BranchAddress): Branch {
    const drafted = this.filesOn(at);
    if (drafted.length === 0) return branch;
    const files = new Map(branch.snapshot.files);
    for (const { path, after } of drafted) {
      if (after === undefined) files.delete(path);
      else files.set(path, { type: 'text', text: after });
    }
    return new Branch({ ...branch.snapshot, files });
  }
}

/** The findings that a change brings. An edit moves lines, so their numbers are not compared. */
export function newFindings(before: CheckedControlPlane, after: CheckedControlPlane): Finding[] {
  const keyOf = ({ rule, branch, file, message }: Finding): string =>
    JSON.stringify([rule, branch, file, message.replace(/:\d+/g, '')]);
  const known = new Set(before.findings.map(keyOf));
  return after.findings.filter((finding) => !known.has(keyOf(finding)));
}

export function newErrors(before: CheckedControlPlane, after: CheckedControlPlane): Finding[] {
  return newFindings(before, after).filter(isError);
}
