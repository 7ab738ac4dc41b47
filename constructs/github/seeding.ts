import { Branch } from '@cdktf/provider-github/lib/branch/index.js';
import { DataGithubRepositoryFile } from '@cdktf/provider-github/lib/data-github-repository-file/index.js';
import { RepositoryFile } from '@cdktf/provider-github/lib/repository-file/index.js';
import type { TerraformResource } from 'cdktf';
import { Construct } from 'constructs';
import { SEEDING_MARKER_VALUE, seedingMarker } from '../layout.js';
import { dataAddress, declare, SELF } from '../terraform/logical-ids.js';
import { all, evaluate, type Expression, expressionOf, local } from '../terraform/expressions.js';
import { condition, type GuardedProps, preventDestroy } from '../terraform/guards.js';
import { quote } from '../terraform/strings.js';
import { Inventory } from './inventory.js';
import { OwnershipRecord, type Owned, type OwnOptions } from './ownership-record.js';
import { EACH_KEY } from './probe.js';
import type { IRepository } from './repository.js';
import { repositoryVariable } from './variable.js';
import { markTrailer } from '../marks.js';
import { runInputs } from '../terraform/run-inputs.js';

/** No such branch exists, so cutting from it fails with these words in the error. */
const NEVER_ADOPT = 'kalypso/refusing-to-adopt-a-branch-that-someone-else-made';

export interface SeedingProps extends GuardedProps {
  readonly repository: IRepository;
  /** What is seeded: `main` for the repository itself, else an environment's name. */
  readonly subject: string;
  /** Whether it is ours to seed at all. */
  readonly when: Expression;
  readonly after: readonly string[];
}

export interface SeededBranch extends Owned {
  readonly name: string;
}

interface BranchOptions {
  readonly name: string;
  readonly fromBranch: string;
  /** Wins over `fromBranch`. */
  readonly fromCommit?: string;
}

interface FilesOptions {
  /** A branch that was cut here gets files only if it turned out to be ours. */
  readonly branch: SeededBranch | string;
  /** Terraform templates, by path. */
  readonly files: Readonly<Record<string, string>>;
  /** The paths that are known to exist on the branch, which need no probe. */
  readonly listed?: Expression;
  /** The one file that the branch starts with, replaced while `isUntouched` holds of its text. */
  readonly inherited?: {
    readonly path: string;
    readonly isUntouched: (content: Expression) => Expression;
  };
  readonly after?: readonly string[];
}

/**
 * Branches and files that are written once and are the team's from then on. An Actions variable,
 * written last, marks the end: unlike a file or branch, it survives any clean-up done with git.
 */
export class Seeding extends Construct {
  /** The address of the marker, which comes after everything else. */
  readonly finished: string;
  /** Whether there is still something to seed. */
  readonly open: Expression;
  readonly #props: SeedingProps;
  readonly #seeded: string[];

  constructor(scope: Construct, id: string, props: SeedingProps) {
    super(scope, id);
    this.#props = props;
    this.#seeded = [...props.after];
    const marker = repositoryVariable(this, 'seeded', {
      ...props,
      name: seedingMarker(props.subject),
      value: SEEDING_MARKER_VALUE,
      after: this.#seeded,
    });
    this.finished = marker.address;
    this.open = local(this, 'seeding', evaluate(all(props.when, `!(${marker.probe.found})`)));
  }

  /** Hands `resource` to the team once it is made: by default never changed, restored or deleted. */
  handOver(record: OwnershipRecord, resource: TerraformResource, options: OwnOptions = {}): Owned {
    const owned = record.own(resource, {
      open: this.open,
      ...options,
      lifecycle: { ignore_changes: 'all', ...preventDestroy(this.#props), ...options.lifecycle },
    });
    this.#seeded.push(owned.address);
    return owned;
  }

  branch(id: string, options: BranchOptions): SeededBranch {
    const { repository, when, after } = this.#props;
    const record = new OwnershipRecord(this, id, {
      repository,
      when,
      keys: [options.name],
      endpoint: `/git/ref/heads/${EACH_KEY}`,
      listed: Inventory.of(repository)?.branches,
      after,
    });
    // The provider silently adopts a branch that exists. A failed run can leave a record with no
    // branch, so one that exists by the next plan gets a source that makes the create fail.
    const unlessPresent = (key: string, value: string, otherwise: Expression): string =>
      evaluate(`${record.exists} ? ${otherwise} : ${expressionOf(record, key, value)}`);
    const branch = new Branch(record, 'branch', {
      provider: repository.provider,
      repository: repository.name,
      branch: EACH_KEY,
      sourceBranch: unlessPresent('source', options.fromBranch, `"${NEVER_ADOPT}"`),
      sourceSha: options.fromCommit && unlessPresent('commit', options.fromCommit, 'null'),
    });
    // One that appears between plan and apply shows by its head, before any file is written to it.
    const postcondition = [
      condition(
        `${record.exists} || self.sha == self.source_sha`,
        `The branch ${EACH_KEY} already exists: someone pushed it during this run. Nothing was written to it. With plain Terraform, take it and its _claim out of state.`,
      ),
    ];
    const owned = this.handOver(record, branch, { lifecycle: { postcondition } });
    return { ...owned, name: options.name };
  }

  files(id: string, options: FilesOptions): Owned {
    const { repository, when, after } = this.#props;
    const { files, inherited, listed } = options;
    const cut = typeof options.branch === 'string' ? undefined : options.branch;
    const branch = typeof options.branch === 'string' ? options.branch : options.branch.name;
    const record = new OwnershipRecord(this, id, {
      repository,
      when: cut?.ours ?? when,
      keys: Object.keys(files),
      endpoint: `/contents/${EACH_KEY}?ref=${branch}`,
      listed,
      after: [...after, ...(cut ? [cut.address] : []), ...(options.after ?? [])],
    });
    const replaces = inherited && this.#replaces(record, branch, inherited);
    const mark = runInputs(this)?.mark;
    const file = new RepositoryFile(record, 'file', {
      provider: repository.provider,
      repository: repository.name,
      branch,
      file: EACH_KEY,
      content: evaluate(`${local(record, 'content', files)}[each.key]`),
      commitMessage: `Seed ${EACH_KEY} [skip ci]${mark ? `\n\n${markTrailer(mark)}` : ''}`,
    });
    if (replaces) file.addOverride('overwrite_on_create', evaluate(replaces));
    return this.handOver(record, file, { free: replaces && `!${record.exists} || ${replaces}` });
  }

  /** Whether `each.key` is the inherited file, and nobody has edited it. */
  #replaces(
    record: OwnershipRecord,
    branch: string,
    file: NonNullable<FilesOptions['inherited']>,
  ): Expression {
    const { repository } = this.#props;
    const path = quote(file.path);
    const current = declare(
      new DataGithubRepositoryFile(new Construct(record, 'inherited'), SELF, {
        provider: repository.provider,
        repository: repository.fullName,
        branch,
        file: file.path,
      }),
      { count: evaluate(`${this.open} && contains(${record.probe.present}, ${path}) ? 1 : 0`) },
    );
    const untouched = `[for file in ${dataAddress(current)} : ${file.isUntouched('file.content')}]`;
    return all(
      `each.key == ${path}`,
      local(record, 'untouched', evaluate(`alltrue(${untouched})`)),
    );
  }
}
