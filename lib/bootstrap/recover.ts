import { commandLine } from '../base/command-line.js';
import { KalypsoError } from '../base/errors.js';
import { reportFailure } from '../services/failure.js';
import type { Installation } from './stack/installation.js';
import { rollBack } from './remove/roll-back.js';

/** Runs an apply and what follows it. A failure after the first write offers a rollback. */
export async function recoverably<T extends object>(
  installation: Installation,
  work: () => Promise<T>,
): Promise<T & { readonly changed: boolean }> {
  const { journal } = installation;
  // A move of the state changes nothing of the installation.
  const moves = installation.stateMove ? 1 : 0;
  try {
    const result = await work();
    const changed = journal.hasBegun && (journal.record?.changes.length ?? 0) > moves;
    await journal.succeed();
    return { ...result, changed };
  } catch (error) {
    throw journal.hasBegun ? await recover(installation, error) : afterWrites(installation, error);
  }
}

/** An error as it must end a command. Exit codes 2 and 3 are only for one that has written nothing. */
export function afterWrites({ io, hasWritten }: Installation, error: unknown): unknown {
  if (!hasWritten) return error;
  const { problems, details } = reportFailure(io, error);
  return details && details.changed !== false
    ? error
    : new KalypsoError(problems, { details: { ...details, changed: true } });
}

async function recover(installation: Installation, error: unknown): Promise<KalypsoError> {
  const { io, invocation, target, journal } = installation;
  await journal.fail();
  const { problems } = reportFailure(io, error);
  const { created } = journal;
  const lines =
    created.length > 0
      ? ['This run has created:', ...created]
      : ['This run has created nothing so far.'];
  io.tell({ type: 'info', message: `\n${lines.join('\n  ')}`, essential: true });

  const isWanted =
    !io.signal.aborted &&
    (invocation.options.autoRollback ?? (await io.prompts?.confirm('Roll this run back?', false)));
  if (!isWanted) {
    const undo = target.ephemeral ? `env remove ${target.ephemeral}` : 'rollback';
    const message = `Run the same command again to finish, or \`${commandLine(undo)}\` to undo it.`;
    io.tell({ type: 'info', message, essential: true });
    return new KalypsoError(problems, { details: { created } });
  }
  const rollback = await rollBack(installation, { isConfirmed: true }).catch((cause: unknown) => ({
    errors: reportFailure(io, cause).problems,
  }));
  return new KalypsoError(problems, { details: { created, rollback } });
}
