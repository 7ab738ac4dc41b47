/** Which rules of a ruleset stop the commits that seeding makes. */
import path from 'node:path';
import { markTrailer } from '../../../../constructs/marks.js';
import { matchesGlob } from '../../../base/patterns.js';

export interface Rule {
  readonly type: string;
  readonly ruleset_id?: number;
  readonly parameters?: object;
}

/** What a run writes to one branch. */
export interface BranchWrite {
  readonly branch: string;
  readonly isNew: boolean;
  readonly files: readonly string[];
}

interface Parameters {
  readonly operator?: 'starts_with' | 'ends_with' | 'contains' | 'regex';
  readonly pattern?: string;
  readonly negate?: boolean;
  readonly restricted_file_paths?: readonly string[];
  readonly restricted_file_extensions?: readonly string[];
  readonly max_file_path_length?: number;
}

type Stops = (write: BranchWrite, parameters: Parameters) => boolean;

function breaks(text: string, { operator = 'regex', pattern = '', negate }: Parameters): boolean {
  // GitHub's expressions are RE2. One that JavaScript cannot read is left for GitHub to judge.
  try {
    const fits = {
      starts_with: () => text.startsWith(pattern),
      ends_with: () => text.endsWith(pattern),
      contains: () => text.includes(pattern),
      regex: () => new RegExp(pattern).test(text),
    }[operator]();
    return fits === Boolean(negate);
  } catch {
    return false;
  }
}

/** The commit message that the module `seeded-files` writes, with a made-up mark. */
export function seedingMessage(file: string, branch = 'main'): string {
  const isDispatched =
    branch === 'main' && /^\.github\/workflows\/(cd|check-promote|health-gate)\.yaml$/.test(file);
  return `Seed ${file}${isDispatched ? '' : ' [skip ci]'}\n\n${markTrailer('0')}`;
}

const anyCommit: Stops = ({ files }) => files.length > 0;

const STOPS: Readonly<Record<string, Stops>> = {
  creation: ({ isNew }) => isNew,
  branch_name_pattern: ({ isNew, branch }, parameters) => isNew && breaks(branch, parameters),
  update: anyCommit,
  pull_request: anyCommit,
  merge_queue: anyCommit,
  required_status_checks: anyCommit,
  required_signatures: anyCommit,
  required_deployments: anyCommit,
  workflows: anyCommit,
  code_scanning: anyCommit,
  commit_message_pattern: ({ files, branch }, parameters) =>
    files.some((file) => breaks(seedingMessage(file, branch), parameters)),
  file_path_restriction: ({ files }, { restricted_file_paths: patterns }) =>
    files.some((file) => matchesGlob(patterns, file)),
  file_extension_restriction: ({ files }, { restricted_file_extensions: patterns }) =>
    files.some((file) => matchesGlob(patterns, path.posix.basename(file))),
  max_file_path_length: ({ files }, { max_file_path_length: most = Infinity }) =>
    files.some(({ length }) => length > most),
};

export function stoppingRules(rules: readonly Rule[], write: BranchWrite): Rule[] {
  return rules.filter(({ type, parameters = {} }) => STOPS[type]?.(write, parameters));
}
