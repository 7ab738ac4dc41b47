import { commandLine } from '../command-line.js';
import { EXIT, type Problem, type RemovalResult } from '../errors.js';
import type { Io } from '../io.js';

export type Report = Pick<RemovalResult, 'removed' | 'kept' | 'failed'>;

/** `again` is the command that takes up what is left. */
export function incomplete(left: readonly string[], again: string): Problem {
  const title =
    again === 'rollback' ? 'This is not as it was before the run:' : 'This could not be removed:';
  return {
    code: 'REMOVAL_INCOMPLETE',
    message: [title, ...left].join('\n  '),
    remedy: `Mend the cause, then run \`${commandLine(again)}\` again.`,
  };
}

/** Tells the error if anything is `left`, and gives the command's result. */
export function removalResult(
  io: Io,
  report: Report & Partial<Pick<RemovalResult, 'restored'>>,
  again: string,
  left = report.failed,
): RemovalResult {
  const errors = left.length > 0 ? [incomplete(left, again)] : [];
  for (const error of errors) io.tell({ type: 'error', ...error });
  return { exitCode: errors.length > 0 ? EXIT.failed : EXIT.done, restored: [], ...report, errors };
}
