import { ReportedError } from '../base/errors.js';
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
    throw journal.hasBegun ? await recover(installation, error) : error;
  }
}

async function recover(installation: Installation, error: unknown): Promise<ReportedError> {
  const { io, invocation, journal } = installation;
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
    const message = `Run the same command again to finish, or \`${io.commands.onStack('rollback')}\` to undo it.`;
    io.tell({ type: 'info', message, essential: true });
    return new ReportedError(problems, { details: { created } });
  }
  const rollback = await rollBack(installation, { isConfirmed: true }).catch((cause: unknown) => ({
    errors: reportFailure(io, cause).problems,
  }));
  return new ReportedError(problems, { details: { created, rollback } });
}
