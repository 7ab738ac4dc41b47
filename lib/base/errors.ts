import { type ErrorCode, ERRORS } from './codes.js';

export { type ErrorCode, EXIT } from './codes.js';

export interface Problem {
  readonly code: ErrorCode;
  /** What happened, and to what. */
  readonly message: string;
  /** The next thing to type or do. */
  readonly remedy: string;
}

/** What a failed command says of the work that it had done. */
export interface FailureDetails {
  readonly created?: readonly string[];
  readonly rollback?: Partial<RemovalResult>;
  /** What became of each member, in a run that worked on several. */
  readonly members?: readonly MemberOutcome[];
  /** Whether the run has written to any of its stacks. */
  readonly changed?: boolean;
}

export interface MemberOutcome {
  readonly name: string;
  readonly changed: boolean;
  /** Empty if it succeeded. */
  readonly errors: readonly Problem[];
}

/** What a removal did, what it chose to leave, and what it could not do. */
export interface RemovalResult {
  readonly exitCode: number;
  readonly removed: readonly string[];
  readonly restored: readonly string[];
  readonly kept: readonly string[];
  readonly failed: readonly string[];
  readonly errors: readonly Problem[];
}

/** One or more problems that end a command together. */
export class KalypsoError extends Error {
  readonly problems: readonly Problem[];
  readonly exitCode: number;
  /** The host sets it, if only to an empty object, once the command has written something. */
  readonly details?: FailureDetails;

  constructor(
    problems: Problem | readonly Problem[],
    options?: ErrorOptions & { readonly details?: FailureDetails; readonly exitCode?: number },
  ) {
    const all = [problems].flat();
    super(all.map((problem) => problem.message).join('\n'), options);
    this.problems = all;
    this.details = options?.details;
    this.exitCode =
      options?.exitCode ?? Math.min(...all.map((problem) => ERRORS[problem.code].exit));
  }
}

/** An error whose problems have been told already. It is neither told again nor retried. */
export class ReportedError extends KalypsoError {}

export function refuse(code: ErrorCode, message: string, remedy: string): never {
  throw new KalypsoError({ code, message, remedy });
}

/** An error's message, with its causes where they add something. */
export function messageOf(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  const cause = error.cause === undefined ? '' : messageOf(error.cause);
  return error.message.includes(cause) ? error.message : `${error.message}: ${cause}`;
}
