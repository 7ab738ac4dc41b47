import { EXIT, type Problem, type RemovalResult } from '../../base/errors.js';
import type { Io } from '../../base/io.js';

export type Report = Pick<RemovalResult, 'removed' | 'kept' | 'failed'>;

/** `again` is the command line that takes up what is left. */
export function incomplete(
  left: readonly string[],
  remedies: readonly string[],
  again: string,
  title = 'This could not be removed:',
): Problem {
  const first = remedies.length > 0 ? `${remedies.join(' ')} Then` : 'Mend the cause, then';
  return {
    code: 'REMOVAL_INCOMPLETE',
    message: [title, ...left].join('\n  '),
    remedy: `${first} run \`${again}\` again.`,
  };
}

/** Reports the `problem`, if the removal left one, and gives the command's result. */
export function removalResult(
  io: Io,
  report: Report & Partial<Pick<RemovalResult, 'restored'>>,
  problem?: Problem,
): RemovalResult {
  const errors = problem ? [problem] : [];
  for (const error of errors) io.tell({ type: 'error', ...error });
  return { exitCode: errors.length > 0 ? EXIT.failed : EXIT.done, restored: [], ...report, errors };
}
