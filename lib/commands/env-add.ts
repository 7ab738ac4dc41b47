import { environmentNameProblem } from '../../constructs/names.js';
import type { Environment } from '../config/environments.js';
import { amend, type LoadedConfig } from '../config/load.js';
import { KalypsoError, messageOf, refuse } from '../base/errors.js';
import { commandLine } from '../base/command-line.js';
import type { Invocation, UpOptions } from '../base/invocation.js';
import { bringUp } from '../bootstrap/bring-up.js';
import { readSettings, requireComplete } from '../config/settings.js';
import { openEphemeral } from '../bootstrap/stack/open.js';
import type { Installation } from '../bootstrap/stack/installation.js';
import { repositoriesOf } from '../services/github/repositories.js';
import { proposeTargets } from '../fleet/workloads/environment-targets.js';
import { startDraft } from '../fleet/proposals/open.js';
import type { ProposedPullRequest } from '../fleet/proposals/proposal.js';
import { propose } from '../fleet/proposals/propose.js';
import {
  bringUpControlPlane,
  openControlPlane,
  type UpResult,
} from '../fleet/members/control-plane.js';
import { ephemeralCopy } from '../fleet/workloads/ephemeral.js';

export interface AddEnvironmentOptions extends UpOptions {
  /** The environment that promotes into it. @default - the last one */
  readonly after?: string;
  readonly first?: boolean;
  /** Logins and `org/team` names, one of whom must approve each promotion into it. */
  readonly reviewers?: string | readonly string[];
  /** Keeps it outside the chain, with a state of its own. */
  readonly ephemeral?: boolean;
  /** The environment that an ephemeral one copies. @default - the first environment */
  readonly from?: string;
}

type Adding = Invocation<AddEnvironmentOptions>;

export async function addEnvironment(invocation: Adding, name: string): Promise<UpResult> {
  const { options } = invocation;
  const problem = environmentNameProblem(name);
  if (problem) refuse('USAGE', problem, 'Run this again with a name that works.');
  const loaded = requireComplete(readSettings(invocation));
  if (options.ephemeral) return addEphemeral(invocation, loaded, name);
  if (options.from)
    refuse('USAGE', '--from is for an ephemeral environment.', 'Add --ephemeral, or use --after.');

  const environments = withEnvironment(loaded.config.environments, name, options);
  const installation = await openControlPlane(invocation, amend(loaded, { environments }));
  if ((await installation.stack.idleState()).isEmpty) {
    throw new KalypsoError({
      code: 'NO_STATE',
      message: `There is no state for ${loaded.config.name}, so there is nothing to add ${name} to.`,
      remedy: `Run \`${commandLine('up')}\` first, or point \`state\` at the installation's state.`,
    });
  }
  const result = await bringUpControlPlane(installation);
  return { ...result, pullRequests: await offerTargets(installation, result, name) };
}

/** The environment is there by now, so whatever keeps this pull request from opening is a warning. */
async function offerTargets(
  { invocation, config, services: { github } }: Installation,
  { environments, ephemeral }: UpResult,
  name: string,
): Promise<ProposedPullRequest[]> {
  const { io } = invocation;
  // No commit of main is promoted to an ephemeral environment.
  const chain = environments.filter((one) => !ephemeral.includes(one));
  if (!chain.includes(name)) return [];
  try {
    const { controlPlane } = await repositoriesOf(config, github);
    const proposals = await proposeTargets(
      startDraft(invocation, github, controlPlane),
      name,
      chain,
    );
    const opened = await propose(invocation, github, { topic: `environment-${name}`, proposals });
    for (const { url } of opened)
      io.tell({
        type: 'info',
        message: `To deploy the workloads to ${name}, merge ${url}`,
        essential: true,
      });
    return opened;
  } catch (error) {
    io.signal.throwIfAborted();
    const remedies =
      error instanceof KalypsoError ? error.problems.map(({ remedy }) => remedy) : [];
    io.tell({
      type: 'warning',
      code: 'CONTROL_PLANE_DOUBTFUL',
      message: `No targets were proposed for ${name}, so it gets no pinned workload. ${messageOf(error)}`,
      remedy: [...remedies, `\`${commandLine(`env add ${name}`)}\` proposes them again.`].join(' '),
    });
    return [];
  }
}

/** A listed environment stays where it is unless told otherwise, so that a rerun finishes it. */
function withEnvironment(
  listed: readonly Environment[],
  name: string,
  { after, first, reviewers }: AddEnvironmentOptions,
): unknown[] {
  if (after && first)
    refuse('USAGE', '--after and --first contradict each other.', 'Give one of them.');
  const others = listed.filter((one) => one.name !== name);
  const previous = others.findIndex((one) => one.name === after && !one.ephemeral);
  if (after && previous < 0) {
    const names = others.filter((one) => !one.ephemeral).map((one) => one.name);
    refuse('USAGE', `${after} is not in the chain.`, `Give --after one of: ${names.join(', ')}.`);
  }
  const present = listed.findIndex((one) => one.name === name);
  const index = first ? 0 : after ? previous + 1 : present < 0 ? others.length : present;
  const entry = { ...listed[present], name, ...(reviewers && { reviewers }) };
  return [...others.slice(0, index), entry, ...others.slice(index)];
}

async function addEphemeral(
  invocation: Adding,
  loaded: LoadedConfig,
  name: string,
): Promise<UpResult> {
  const { options } = invocation;
  const names = loaded.config.environments.map((one) => one.name);
  const { from = names[0] ?? '' } = options;
  if (options.after ?? options.first ?? options.reviewers)
    refuse(
      'USAGE',
      'An ephemeral environment stands outside the chain.',
      'Leave out --after, --first and --reviewers.',
    );
  if (names.includes(name))
    refuse('USAGE', `${name} is a lasting environment.`, 'Pick another name.');
  if (!names.includes(from))
    refuse('USAGE', `There is no environment ${from}.`, `Give --from one of: ${names.join(', ')}.`);

  const target = ephemeralCopy(loaded, name, from);
  const { installation, requireOneOwner } = await openEphemeral(invocation, loaded, target);
  await requireOneOwner();
  if (target.state(loaded).backend === 'local') {
    installation.warnOnce({
      code: 'STATE_LOCAL',
      message: `The state of ${name} is in ${target.files.root}, so it can be removed only from there.`,
      remedy: 'For a pipeline, keep that folder between jobs or use a remote backend.',
    });
  }
  return bringUp(installation);
}
