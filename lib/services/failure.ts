import { isNetworkError, statusOf } from './http.js';
import { type FailureDetails, KalypsoError, messageOf, ReportedError } from '../base/errors.js';
import type { Io } from '../base/io.js';
import { explainFailure, TerraformFailure } from './terraform/diagnostics.js';

interface RequestFailure {
  readonly status?: number;
  readonly code?: string;
  /** Set only on file system errors. */
  readonly path?: string;
  /** Set only on errors from GitHub's client. */
  readonly request?: { readonly method: string; readonly url: string };
}

const UNWRITABLE = ['EACCES', 'EROFS', 'ENOSPC', 'EDQUOT'];

/** What to do about a failure that has no explanation of its own. */
export function generalRemedy(error: unknown): string {
  const status = statusOf(error) ?? 0;
  if (isNetworkError(error)) return 'Check the network and any proxy, then run this again.';
  if (status === 429 || status >= 500 || /rate limit/i.test(messageOf(error)))
    return 'The service is busy or failing. Wait a few minutes, then run this again.';
  if (status === 401 || status === 403)
    return 'Use credentials that have that right, then run this again.';
  return 'Mend the cause above, then run this again. --verbose shows each request.';
}

export function classify({ signal, commands, secrets }: Io, error: unknown): KalypsoError {
  if (signal.aborted) {
    const remedy = 'Run the same command again to go on.';
    return new KalypsoError({ code: 'INTERRUPTED', message: 'Interrupted.', remedy });
  }
  if (error instanceof KalypsoError) return error;
  if (error instanceof TerraformFailure) return explainFailure(error);
  // Each client's errors carry the HTTP status, and a failed connection its system code.
  const { status, code = '', path, request } = Object(error) as RequestFailure;
  if (status !== undefined && request) {
    const summary = `${request.method} ${request.url}: ${status} ${messageOf(error)}`;
    return explainFailure(new TerraformFailure([{ severity: 'error', summary }], commands));
  }
  if (status !== undefined || isNetworkError(error)) {
    return new KalypsoError({
      code: 'NETWORK_FAILED',
      message: `A request failed: ${messageOf(error)}`,
      remedy: generalRemedy(error),
    });
  }
  if (UNWRITABLE.includes(code)) {
    return new KalypsoError({
      code: 'FILE_UNWRITABLE',
      message: messageOf(error),
      remedy: `Make room for ${path ?? 'it'} and make it writable, or work in another folder.`,
    });
  }
  return new KalypsoError({
    code: 'UNEXPECTED',
    // It may come from a program that was started, and quote its output.
    message: secrets.redactOutput(messageOf(error)),
    remedy: 'Run it again with --verbose, and report it if the cause is not on this machine.',
  });
}

/** Explains an error and reports its problems, unless they have been reported already. */
export function reportFailure(io: Io, error: unknown): ReportedError {
  if (error instanceof ReportedError) return error;
  const { problems, details } = classify(io, error);
  if (error instanceof Error)
    io.tell({ type: 'debug', message: io.secrets.redactOutput(error.stack ?? '') });
  for (const problem of problems) io.tell({ type: 'error', ...problem });
  return new ReportedError(problems, { details });
}

/** As `reportFailure`. The error gets these details, unless it has its own. */
export function reportWith(io: Io, error: unknown, details: FailureDetails): ReportedError {
  const reported = reportFailure(io, error);
  return new ReportedError(reported.problems, { details: reported.details ?? details });
}
