import { readRunRecord } from '../bootstrap/journal/run-record.js';
import { memberFiles } from '../config/state-location.js';
import { type WorkingFiles, workingFiles } from '../config/working-files.js';
import { EXIT, type RemovalResult } from '../base/errors.js';
import type { Invocation } from '../base/invocation.js';
import { listedMember, memberIo, openMember } from '../fleet/members/open.js';
import { openInstallation } from '../bootstrap/stack/open.js';
import { readSettings, requireComplete } from '../config/settings.js';
import { combined } from '../fleet/members/remove/run.js';
import { rollBack } from '../bootstrap/remove/roll-back.js';
import { reportFailure } from '../services/failure.js';
import type { Member } from '../config/members.js';

/** When a stack's last run began, if it failed. */
function failedAt(files: WorkingFiles): string | undefined {
  const record = readRunRecord(files);
  return record?.changes.length ? record.startedAt : undefined;
}

export async function rollback(invocation: Invocation): Promise<RemovalResult> {
  const loaded = requireComplete(readSettings(invocation));
  const { member: named } = invocation.options;
  const own =
    named === undefined ? failedAt(workingFiles(loaded.folder, loaded.config.name)) : undefined;
  const hasFailed = ({ name }: Member): boolean => {
    const at = failedAt(memberFiles(loaded, name));
    // A member that failed before the control plane did is from an earlier run.
    return at !== undefined && (own === undefined || at > own);
  };
  const members =
    named === undefined
      ? [...loaded.config.members, ...(loaded.config.removedMembers ?? [])].filter(hasFailed)
      : [listedMember(loaded, named)];
  if (members.length === 0) return rollBack(await openInstallation(invocation, loaded));

  const results = new Map<string | undefined, RemovalResult>();
  for (const member of [...members, ...(own ? [undefined] : [])]) {
    const io = member ? memberIo(invocation.io, member.name) : invocation.io;
    const opened = member
      ? openMember({ ...invocation, io }, loaded, member)
      : openInstallation(invocation, loaded);
    const result = await opened.then(rollBack).catch((error: unknown): RemovalResult => {
      // Once another stack has been rolled back, a refusal no longer means that nothing was changed.
      if (members.length === 1 && !own) throw error;
      const errors = reportFailure(io, error).problems;
      return { exitCode: EXIT.failed, removed: [], restored: [], kept: [], failed: [], errors };
    });
    results.set(member?.name, result);
  }
  return combined(results);
}
