import { commandLine } from '../../base/command-line.js';
import { amend, type LoadedConfig } from '../../config/load.js';
import { githubApiUrl, NO_GITHUB_TOKEN } from '../../services/credentials/tokens.js';
import { refuse } from '../../base/errors.js';
import { findTerraform } from '../preflight/prerequisites.js';
import { runCheck } from '../preflight/check.js';
import { terraformEnvironment } from '../../services/terraform/environment.js';
import { connect, type Connection } from '../../services/connect.js';
import { Installation } from './installation.js';
import type { Invocation } from '../../base/invocation.js';
import type { StackTarget } from './stack-target.js';
import { type EphemeralTarget, wholeInstallation } from './targets.js';
import { findStateMove } from './state-move.js';
import { TerraformStack } from './terraform-stack.js';
import type { StackCluster } from '../../config/stack-props.js';

export interface OpenOptions {
  readonly target?: StackTarget;
  /** What to do when `state` names another place than the last run used. @default 'refuse' */
  readonly onMove?: 'refuse' | 'allow' | 'ignore';
  /** The credentials that another stack of this command has found. */
  readonly known?: Connection;
}

/** Finds the credentials and Terraform once, for any number of the installation's stacks. */
async function prepare(
  invocation: Invocation,
  cluster: StackCluster,
  known?: Connection,
): Promise<(settings: LoadedConfig, target: StackTarget) => Installation> {
  const { env, io, options } = invocation;

  const [{ value: command, problems }, connection] = await Promise.all([
    runCheck(findTerraform(env)),
    connect(invocation, { cluster }, known),
  ]);
  const credentials = {
    githubToken: connection.githubToken?.value,
    githubApiUrl: githubApiUrl(env),
    azure: connection.services.azureLogin,
  };
  const terraform =
    command === undefined
      ? undefined
      : {
          command,
          io,
          lockTimeout: options.lockTimeout,
          env: await terraformEnvironment(env, credentials, io),
        };
  const missing = [...problems, ...(connection.githubToken ? [] : [NO_GITHUB_TOKEN])];
  return (settings, target) =>
    new Installation(
      invocation,
      settings,
      target,
      connection,
      missing,
      (self) => new TerraformStack(self, terraform),
    );
}

/**
 * Opens an installation, and finds out where its state is. It changes nothing. A command that plans
 * the installation's stack calls `openControlPlane` in fleet/, which adds the members and the manual.
 */
export async function openInstallation(
  invocation: Invocation,
  loaded: LoadedConfig,
  { target = wholeInstallation(loaded), onMove = 'refuse', known }: OpenOptions = {},
): Promise<Installation> {
  const open = await prepare(invocation, target.cluster(loaded.config), known);
  const installation = open(loaded, target);
  if (onMove !== 'ignore')
    installation.stateMove = await findStateMove(installation, onMove === 'allow');
  return installation;
}

/**
 * Opens an ephemeral environment. `requireOneOwner` refuses its name if the installation's own
 * state has an environment of that name.
 */
export async function openEphemeral(
  invocation: Invocation,
  loaded: LoadedConfig,
  target: EphemeralTarget,
): Promise<{ installation: Installation; requireOneOwner: () => Promise<void> }> {
  const name = target.ephemeral;
  const open = await prepare(invocation, loaded.config.cluster);
  const installation = open(amend(loaded, { environments: [{ name, ephemeral: true }] }), target);
  // `up` knows nothing of this state, so it moves when the environment is added again.
  installation.stateMove = await findStateMove(installation, true);
  const requireOneOwner = async (): Promise<void> => {
    // If the two states are on different backends, a pipeline may have no access to the installation's.
    if (target.state(loaded).backend !== loaded.config.state.backend) return;
    const lasting = await open(loaded, wholeInstallation(loaded)).stack.state();
    if (lasting.addresses.some(({ environment }) => environment === name)) {
      const remedy = `Update the configuration file, where \`${commandLine(`env remove ${name}`)}\` removes it.`;
      refuse(
        'ENVIRONMENT_TAKEN',
        `${name} is a lasting environment in the installation's state.`,
        remedy,
      );
    }
    // With the installation's mark on its namespace, `destroy` can prove that namespace ours too.
    installation.journal.inheritMark(lasting.mark);
  };
  return { installation, requireOneOwner };
}
