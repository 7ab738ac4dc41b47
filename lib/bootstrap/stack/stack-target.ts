import type { KalypsoStackProps, StateOptions } from '../../../constructs/index.js';
import type { RunInputs } from '../../../constructs/terraform/run-inputs.js';
import type { StackSelector } from '../../base/command-line.js';
import type { Invocation } from '../../base/invocation.js';
import type { Config, LoadedConfig } from '../../config/load.js';
import type { StackCluster } from '../../config/stack-props.js';
import type { WorkingFiles } from '../../config/working-files.js';
import type { StackJson } from '../../services/terraform/workspace.js';
import type { Check } from '../preflight/check.js';
import type { CheckContext } from '../preflight/context.js';
import type { Facts, GitHubFacts } from '../preflight/facts.js';
import type { SuppliedTokens, TokenValues } from '../preflight/supply-tokens.js';
import type { Io, PlannedChange, Warning } from '../../base/io.js';
import type { Repositories } from '../../services/github/repositories.js';
import type { Kubernetes } from '../../services/kubernetes/client.js';
import type { Services } from '../../services/services.js';
import type { FindUsers } from '../remove/users.js';
import type { Kinds } from '../resources/kinds.js';
import type { ResourceChange } from '../../services/terraform/shown-plan.js';

/** One stack with a state of its own, and all that the runner does differently for it. */
export interface StackTarget {
  readonly files: WorkingFiles;
  /** How a suggested command names this stack. */
  readonly selector: StackSelector;
  /** The name of an ephemeral environment, which the configuration file does not describe. */
  readonly ephemeral?: string;
  /** The kinds of resource that the stack can have. */
  readonly kinds: Kinds;
  /** Without this, the removal of an environment that has left the file is refused. */
  readonly findUsers?: FindUsers;
  /** The cluster that the stack is on. */
  cluster(config: Config): StackCluster;
  /** `props` are the installation's, with this stack's cluster and state. */
  synthesize(config: Config, props: KalypsoStackProps, inputs?: RunInputs): StackJson;
  state(loaded: LoadedConfig): StateOptions;
  /** Returns no facts only after it has yielded a problem or an edit of the state. */
  check(context: CheckContext): Check<Facts | undefined>;
  /** Settles the stack's token variables. `earlier` is the result of this command's last round. */
  tokens(context: CheckContext, facts: GitHubFacts, earlier: TokenValues): Promise<SuppliedTokens>;
  /** What an update switches off, for a stack whose resources the runner does not know. */
  switchedOff?(change: ResourceChange): string[];
  /** Reads the applied stack back, and throws unless it works. */
  verify(context: VerifyContext): Promise<Verified>;
  /** Writes what the run has found out to the configuration file. */
  save(invocation: Invocation, loaded: LoadedConfig): LoadedConfig;
  /** Writes the manual of a stack that has one, and returns its path. */
  writeManual?(
    loaded: LoadedConfig,
    repositories: Repositories,
    invocation: Invocation,
    unlinked: readonly string[],
  ): Promise<string | undefined>;
}

export interface VerifyContext {
  readonly io: Io;
  readonly config: Config;
  readonly services: Services;
  /** The stack's cluster. */
  readonly kubernetes: Kubernetes;
  readonly repositories: Repositories;
  /** Everything that Terraform set out to change. */
  readonly changes: readonly PlannedChange[];
  /** Whether this run has written to the stack. A service can take a moment to show a write. */
  readonly hasWritten: boolean;
  readonly progress: (detail: string) => void;
  readonly warn: (warning: Warning) => void;
}

export interface Verified {
  /** The environments that nothing is promoted to, because a brought link is missing. */
  readonly unlinked?: readonly string[];
  /** The URL of the new environment's first pull request, if it opened in time. */
  readonly pullRequest?: string;
}
