/** The files that an upgrade leaves for a person, each with this release's version beside it. */
import { mkdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { fullName } from '../../../constructs/github/repository-address.js';
import type { LoadedConfig } from '../../config/load.js';
import { prepareWorkingFiles, workingFiles } from '../../config/working-files.js';
import { isYaml } from '../../scheduler/model/read/snapshot.js';
import { type BranchUpgrade, RECORD_FILE } from './branch.js';
import type { Reason } from './decide.js';
import type { StarterFile } from './releases.js';

export interface LeftFile {
  /** As `owner/name`. */
  readonly repository: string;
  readonly branch: string;
  readonly path: string;
  readonly reason: Reason;
  readonly message: string;
  /** The path of a local copy of this release's version, relative to the working folder. */
  readonly released: string;
}

function explain(reason: Reason, { path: file, current }: StarterFile): string {
  return {
    conflict: `It cannot be merged safely with this release's. Once you have done that by hand, set "${file}": "${current.id}" under "basedOn" in ${RECORD_FILE}.`,
    deleted: 'It was deleted, so it is not brought back.',
    foreign: 'This tool did not write it, so it is left unchanged.',
    newer: `Its id in ${RECORD_FILE} is unknown: it is mistyped, or from a later release.`,
  }[reason];
}

export function saveLeftFiles(
  upgrades: readonly BranchUpgrade[],
  { folder, config }: LoadedConfig,
  cwd: string,
): LeftFile[] {
  const working = workingFiles(folder, config.name);
  return upgrades.flatMap(({ at: { repository, branch }, entries }) =>
    entries.flatMap(({ file, decision }) => {
      if (decision.action !== 'leave') return [];
      const { reason } = decision;
      // A README that the team wrote or deleted needs no action.
      if (reason !== 'conflict' && !isYaml(file.path)) return [];
      const copy = path.join(working.root, 'upgrade', fullName(repository), branch, file.path);
      prepareWorkingFiles(working);
      mkdirSync(path.dirname(copy), { recursive: true });
      writeFileSync(copy, file.current.text);
      const [message, released] = [explain(reason, file), path.relative(cwd, copy)];
      return {
        repository: fullName(repository),
        branch,
        path: file.path,
        reason,
        message,
        released,
      };
    }),
  );
}
