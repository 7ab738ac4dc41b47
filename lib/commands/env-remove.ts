import { fullName } from '../../constructs/github/repository-address.js';
import { declarationPath, MAIN_BRANCH } from '../../constructs/layout.js';
import { environmentNameProblem } from '../../constructs/names.js';
import { ROLES } from '../../constructs/terraform/state-addresses.js';
import { headOf, readFile } from '../services/github/client.js';
import { commandLine } from '../base/command-line.js';
import { amend, type LoadedConfig } from '../config/load.js';
import { EXIT, refuse, type RemovalResult } from '../base/errors.js';
import { isFault, unhealthy } from '../health/index.js';
import { readBack } from '../bootstrap/verify.js';
import type { CommonOptions, Invocation } from '../base/invocation.js';
import { openEphemeral } from '../bootstrap/stack/open.js';
import { ephemeralEnvironment } from '../bootstrap/stack/targets.js';
import { readSettings, requireComplete, saveSettings } from '../config/settings.js';
import { removeOneEnvironment } from '../bootstrap/remove/remove-environment.js';
import { removalResult } from '../bootstrap/remove/report.js';
import { openForRemoval } from '../bootstrap/remove/open.js';
import { summarizeWithManual } from '../bootstrap/bring-up.js';
import { openControlPlane, type UpResult } from '../fleet/members/control-plane.js';
import { findWorkloads } from '../fleet/members/remove/environment.js';

export interface RemoveEnvironmentOptions extends CommonOptions {
  /** Also deletes the branches that were made for it, with their commits. */
  readonly deleteBranches?: boolean;
  /** Removes only an ephemeral one, and succeeds when it is gone already. */
  readonly ephemeral?: boolean;
  /** Whether to take it out of the configuration file. @default true */
  readonly save?: boolean;
}

/** After a lasting environment has gone, the result also describes what remains. */
export type RemoveEnvironmentResult = RemovalResult & Partial<UpResult>;

const WHERE_ADDED =
  'Remove an ephemeral environment where it was added, or with the same remote backend.';

export async function removeEnvironment(
  invocation: Invocation<RemoveEnvironmentOptions>,
  name: string,
): Promise<RemoveEnvironmentResult> {
  const { options, io } = invocation;
  const see = `See \`${commandLine('env list')}\`.`;
  const problem = environmentNameProblem(name);
  if (problem) refuse('USAGE', problem, see);
  const loaded = requireComplete(readSettings(invocation));
  const entry = loaded.config.environments.find((one) => one.name === name);
  const isListed = entry !== undefined;
  if (options.ephemeral && isListed)
    refuse('USAGE', `${name} is a lasting environment.`, 'Leave out --ephemeral.');
  if (isListed && loaded.config.environments.every((one) => one.name === name || one.ephemeral))
    refuse(
      'USAGE',
      `${name} is the only environment of the chain.`,
      `Add another first, or run \`${commandLine('destroy')}\`.`,
    );
  const removed = isListed ? undefined : await removeEphemeral(invocation, loaded, name);
  if (removed) return removed;

  const installation = await openControlPlane(invocation, without(loaded, name));
  const state = await installation.stack.idleState();
  if (
    state.isEmpty ||
    !(isListed || state.addresses.some(({ environment }) => environment === name))
  ) {
    const message = `There is no state for an environment ${name} of ${loaded.config.name}.`;
    refuse('NO_STATE', message, `${see} ${WHERE_ADDED}`);
  }
  const live = await openForRemoval(installation, state);
  const request = {
    name,
    deleteBranches: options.deleteBranches === true,
    hasReviewers: Boolean(entry?.reviewers?.length),
  };
  const result = await removeOneEnvironment(live, request, findWorkloads, () => {
    // The file is read again, since the removal may have taken minutes.
    saveSettings(invocation, without(readSettings(invocation), name));
  });
  if (result.exitCode !== EXIT.done) return result;

  const repositories = {
    controlPlane: live.repository('controlPlane'),
    gitops: live.repository('gitops'),
  };
  const { steps, unlinked } = await readBack(installation, repositories);
  const broken = steps.filter(({ stage }) => stage === 'promotion').find(isFault);
  const errors = broken ? [unhealthy(broken)] : [];
  for (const error of errors) io.tell({ type: 'error', ...error });
  const summary = await summarizeWithManual(installation, repositories, unlinked);
  return {
    ...result,
    ...summary,
    changed: true,
    errors,
    exitCode: broken ? EXIT.unhealthy : EXIT.done,
  };
}

function without(loaded: LoadedConfig, name: string): LoadedConfig {
  return amend(loaded, {
    environments: loaded.config.environments.filter((one) => one.name !== name),
  });
}

/** Returns undefined if no ephemeral environment has that name, and --ephemeral was not given. */
async function removeEphemeral(
  invocation: Invocation<RemoveEnvironmentOptions>,
  loaded: LoadedConfig,
  name: string,
): Promise<RemovalResult | undefined> {
  const target = ephemeralEnvironment(loaded, name);
  const { installation, requireOneOwner } = await openEphemeral(invocation, loaded, target);
  const live = await openForRemoval(installation, await installation.stack.idleState());
  const isKnown = !live.state.isEmpty || live.record !== undefined;
  if (!isKnown && !invocation.options.ephemeral) return undefined;
  await requireOneOwner();
  if (isKnown) return removeOneEnvironment(live, { name, deleteBranches: true }, findWorkloads);

  const remedy = WHERE_ADDED;
  const { github } = live.services;
  if (await readFile(github, live.repository('controlPlane'), MAIN_BRANCH, declarationPath(name)))
    refuse('NO_STATE', `${name} is declared, but there is no state for it here.`, remedy);
  for (const repository of ROLES.map((role) => live.repository(role))) {
    // This throws for a repository that the token cannot see, where every branch looks absent.
    await live.lookAtRepository(repository);
    if (await headOf(github, repository, name)) {
      const message = `${fullName(repository)} has a branch ${name}, and no state here proves it ours.`;
      refuse(
        'NO_STATE',
        message,
        `${remedy} If the run that added it was killed, delete its branches yourself.`,
      );
    }
  }
  return removalResult(invocation.io, { removed: [], kept: [], failed: [] });
}
