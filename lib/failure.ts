import { KalypsoError, messageOf } from './errors.js';
import type { Io } from './io.js';
import { explainFailure, TerraformFailure } from './terraform/diagnostics.js';

interface RequestFailure {
  readonly status?: number;
  readonly code?: string;
  /** Only GitHub's client has it. */
  readonly request?: { readonly method: string; readonly url: string };
}

export function classify({ signal }: Io, error: unknown): KalypsoError {
  if (signal.aborted) {
    const remedy = 'Run the same command again to go on.';
    return new KalypsoError({ code: 'INTERRUPTED', message: 'Interrupted.', remedy });
  }
  if (error instanceof KalypsoError) return error;
  if (error instanceof TerraformFailure) return explainFailure(error, String);
  // Each client's errors carry the HTTP status, and a failed connection its system code.
  const { status, code = '', request } = Object(error) as RequestFailure;
  if (status !== undefined && request) {
    const summary = `${request.method} ${request.url}: ${status} ${messageOf(error)}`;
    return explainFailure(new TerraformFailure([{ severity: 'error', summary }]), String);
  }
  if (status !== undefined || /^(ECONN|ENOTFOUND|EAI_|ETIMEDOUT|UND_|REQUEST_SEND)/.test(code)) {
    return new KalypsoError({
      code: 'NETWORK_FAILED',
      message: `A request failed: ${messageOf(error)}`,
      remedy: 'Check the network, any proxy and your access, then run this again.',
    });
  }
  return new KalypsoError({
    code: 'UNEXPECTED',
    message: messageOf(error),
    remedy: 'Run it again with --verbose, and report it if the cause is not on this machine.',
  });
}

/** Explains an error and tells its problems, unless they have been told already. */
export function reportFailure(io: Io, error: unknown): KalypsoError {
  if (error instanceof KalypsoError && error.details) return error;
  const failure = classify(io, error);
  if (error instanceof Error) io.tell({ type: 'debug', message: error.stack ?? '' });
  for (const problem of failure.problems) io.tell({ type: 'error', ...problem });
  return failure;
}
