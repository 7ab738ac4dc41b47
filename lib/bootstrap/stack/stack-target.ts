import type { KalypsoStackProps, StateOptions } from '../../../constructs/index.js';
import type { RunInputs } from '../../../constructs/terraform/run-inputs.js';
import { ADDRESS, MEMBER_ADDRESS } from '../../../constructs/terraform/state-addresses.js';
import { amend, type Config, type LoadedConfig } from '../../config/load.js';
import { memberOf, memberStackProps, withMember } from '../../config/member-settings.js';
import * as location from '../../config/state-location.js';
import { type WorkingFiles, workingFiles } from '../../config/working-files.js';
import type { TokenPurpose } from '../../services/credentials/tokens.js';
import { checkEphemeral } from '../preflight/ephemeral.js';
import type { GitHubFacts } from '../preflight/github/index.js';
import { runChecks } from '../preflight/index.js';
import { checkMember, type ControlPlaneFacts } from '../../fleet/members/checks/index.js';
import type { CheckContext } from '../preflight/result.js';
import {
  synthesize,
  synthesizeEphemeral,
  synthesizeMember,
} from '../../services/terraform/synthesize.js';
import type { StackJson } from '../../services/terraform/workspace.js';
import type { StackSelector } from '../../base/command-line.js';
import type { Invocation } from '../../base/invocation.js';
import { readSettings, saveSettings } from '../../config/settings.js';
import { type Kinds, KINDS } from '../resources/kinds.js';
import { MEMBER_KINDS } from '../../fleet/members/resources/kinds.js';
import type { FindUsers } from '../remove/users.js';

/** Which stack a command works on: a whole installation, or an ephemeral environment or member of one. */
export interface StackTarget {
  readonly files: WorkingFiles;
  /** How a suggested command names this stack. */
  readonly selector: StackSelector;
  /** The name of an ephemeral environment, which the configuration file does not describe. */
  readonly ephemeral?: string;
  /** Where the stack has Flux's release and namespace. */
  readonly addresses: { readonly flux: string; readonly fluxNamespace: string };
  /** The kinds of resource that the stack can have. */
  readonly kinds: Kinds;
  /** Without this, the removal of an environment that has left the file is refused. */
  readonly findUsers?: FindUsers;
  /** The cluster in which the kubernetes backend keeps the state. */
  readonly stateCluster: Config['cluster'];
  /** The cluster that the stack is on. */
  cluster(config: Config): Config['cluster'];
  synthesize(config: Config, props: KalypsoStackProps, inputs?: RunInputs): StackJson;
  state(loaded: LoadedConfig): StateOptions;
  check(context: CheckContext): Promise<GitHubFacts | undefined>;
  /** The tokens that are variables of the stack, and whether it stores each. */
  tokens(config: Config, facts: GitHubFacts): Partial<Record<TokenPurpose, boolean>>;
  /** Writes what the run has found out to the configuration file. */
  save(invocation: Invocation, loaded: LoadedConfig): LoadedConfig;
}

export function wholeInstallation({ folder, config }: LoadedConfig): StackTarget {
  return {
    files: workingFiles(folder, config.name),
    selector: {},
    addresses: ADDRESS,
    kinds: KINDS,
    stateCluster: config.cluster,
    cluster: ({ cluster }) => cluster,
    synthesize: ({ name }, props, inputs) => synthesize(name, props, inputs),
    state: location.stateOf,
    check: runChecks,
    tokens: ({ scheduler }, { writesSecret }) => ({
      scheduler: scheduler.install !== false,
      promotion: writesSecret,
    }),
    save: saveSettings,
  };
}

export function ephemeralEnvironment(
  settings: LoadedConfig,
  name: string,
  from = settings.config.environments[0]?.name ?? '',
): StackTarget {
  return {
    ...wholeInstallation(settings),
    files: location.ephemeralFiles(settings, name),
    selector: { ephemeral: name },
    ephemeral: name,
    synthesize: (config, props, inputs) =>
      synthesizeEphemeral(config.name, props, { name, from }, inputs),
    state: (loaded) => location.ephemeralStateOf(loaded, name),
    check: (context) => checkEphemeral(context, name, from),
    tokens: () => ({}),
    save: (_, loaded) => loaded,
  };
}

/** `settings` are the installation's, and every method gets the member's own. */
export function memberTarget(
  settings: LoadedConfig,
  name: string,
  controlPlane?: ControlPlaneFacts,
): StackTarget {
  let saved = settings.config.members.find((one) => one.name === name);
  return {
    files: location.memberFiles(settings, name),
    selector: { member: name },
    addresses: MEMBER_ADDRESS,
    kinds: MEMBER_KINDS,
    stateCluster: settings.config.cluster,
    cluster: ({ cluster }) => cluster,
    synthesize: (config, props, inputs) =>
      synthesizeMember(config.name, memberStackProps(config, props), inputs),
    state: (loaded) => location.memberStateOf(loaded, name),
    check: (context) => checkMember(context, controlPlane),
    tokens: () => ({ member: true }),
    save(invocation, loaded) {
      const member = memberOf(loaded.config);
      if (JSON.stringify(member) === JSON.stringify(saved)) return loaded;
      // The file is read again, because other members of this run save to it too.
      const now = readSettings({ ...invocation, io: { ...invocation.io, tell: () => undefined } });
      saveSettings(
        invocation,
        amend(now, { members: withMember(now.config.members, saved, member) }),
      );
      saved = member;
      return loaded;
    },
  };
}
