import { EXIT, type Problem, type RemovalResult } from '../../base/errors.js';
import { aboutMember } from '../../fleet/members/open.js';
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

/** The results of several stacks as one. Each member's lines name it. */
export function combined(results: ReadonlyMap<string | undefined, RemovalResult>): RemovalResult {
  const lines = (key: 'removed' | 'restored' | 'kept' | 'failed'): string[] =>
    [...results].flatMap(([member, result]) =>
      result[key].map((line) => (member === undefined ? line : `${member}: ${line}`)),
    );
  const errors = [...results].flatMap(([member, result]) =>
    result.errors.map((error) => (member === undefined ? error : aboutMember(member, error))),
  );
  return {
    exitCode: errors.length > 0 ? EXIT.failed : EXIT.done,
    removed: lines('removed'),
    restored: lines('restored'),
    kept: lines('kept'),
    failed: lines('failed'),
    errors,
  };
}
