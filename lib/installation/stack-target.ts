import type { StateOptions } from '../../constructs/index.js';
import type { LoadedConfig } from '../config/load.js';
import { ephemeralStateOf, stateOf } from '../config/state-location.js';
import { type WorkingFiles, workingFiles } from '../config/working-files.js';
import { checkEphemeral } from '../preflight/ephemeral.js';
import type { GitHubFacts } from '../preflight/github/index.js';
import { runChecks } from '../preflight/index.js';
import type { CheckContext } from '../preflight/result.js';
import { synthesize, synthesizeEphemeral } from '../terraform/synthesize.js';

/** Which stack a command works on: a whole installation, or an ephemeral environment beside one. */
export interface StackTarget {
  readonly files: WorkingFiles;
  /** The name of an ephemeral environment, which the configuration file does not describe. */
  readonly ephemeral?: string;
  readonly synthesize: typeof synthesize;
  state(loaded: LoadedConfig): StateOptions;
  check(context: CheckContext): Promise<GitHubFacts | undefined>;
}

export function wholeInstallation({ folder, config }: LoadedConfig): StackTarget {
  const files = workingFiles(folder, config.name);
  return { files, synthesize, state: stateOf, check: runChecks };
}

export function ephemeralEnvironment(
  { folder, config }: LoadedConfig,
  name: string,
  from = config.environments[0]?.name ?? '',
): StackTarget {
  return {
    files: workingFiles(folder, config.name, name),
    ephemeral: name,
    synthesize: (id, props, inputs) => synthesizeEphemeral(id, props, { name, from }, inputs),
    state: (loaded) => ephemeralStateOf(loaded, name),
    check: (context) => checkEphemeral(context, name, from),
  };
}
