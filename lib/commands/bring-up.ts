import { repositoryUrl } from '../../constructs/github/repository-address.js';
import { ADDRESS } from '../../constructs/terraform/state-addresses.js';
import { applyUp } from '../apply/apply.js';
import { commandLine } from '../command-line.js';
import { KalypsoError } from '../errors.js';
import { reportFailure } from '../failure.js';
import { verify } from '../health/verify.js';
import type { Installation } from '../installation/installation.js';
import type { Repositories } from '../installation/repositories.js';
import type { PlannedChange } from '../io.js';
import { writeManual } from '../manual/write.js';
import { rollBack } from '../remove/roll-back.js';
import { meaningOf } from '../resources/managed-resource.js';

export interface Summary {
  readonly name: string;
  /** The addresses of the two repositories. */
  readonly controlPlane: string;
  readonly gitops: string;
  readonly environments: readonly string[];
  /** Those of them that are outside the chain. */
  readonly ephemeral: readonly string[];
  /** Those of the chain that nothing is promoted to, because a brought link is missing. */
  readonly unlinked: readonly string[];
  /** The manual's path, from the working folder. */
  readonly manual?: string;
}

export interface UpResult extends Summary {
  readonly changed: boolean;
  readonly changes: readonly PlannedChange[];
  /** The first pull request of a new scheduler or environment, if one opened in time. */
  readonly pullRequest?: string;
}

/** Applies, verifies and writes the manual. A failure after the first write offers a rollback. */
export async function bringUp(installation: Installation): Promise<UpResult> {
  const { journal } = installation;
  // A move of the state changes nothing of the installation.
  const moves = installation.stateMove ? 1 : 0;
  try {
    const { preflight, changes } = await applyUp(installation);
    const created = changes.filter(({ action }) => action === 'create').map(meaningOf);
    const announced = installation.config.environments.find(({ name }) =>
      created.some(
        (one) =>
          one.address === ADDRESS.scheduler ||
          (one.purpose === 'marker' && one.environment === name),
      ),
    );
    const { pullRequest, unlinked } = await verify(installation, preflight, announced?.name);
    const summary = await summarize(installation, preflight.facts.repositories, unlinked);
    const changed = journal.hasBegun && (journal.record?.changes.length ?? 0) > moves;
    await journal.succeed();
    return { ...summary, changed, changes, pullRequest };
  } catch (error) {
    throw journal.hasBegun ? await recover(installation, error) : error;
  }
}

/** Writes the manual, and says where everything is. */
export async function summarize(
  { config, loaded, target, invocation }: Installation,
  repositories: Repositories,
  unlinked: readonly string[],
): Promise<Summary> {
  return {
    name: config.name,
    controlPlane: repositoryUrl(repositories.controlPlane),
    gitops: repositoryUrl(repositories.gitops),
    environments: config.environments.map(({ name }) => name),
    ephemeral: config.environments.filter(({ ephemeral }) => ephemeral).map(({ name }) => name),
    unlinked,
    manual: target.ephemeral
      ? undefined
      : await writeManual(loaded, repositories, invocation, unlinked),
  };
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
