import type { Io } from './io.js';

/** The options of every command. Those from `name` on are settings, which beat the file. */
export interface CommonOptions {
  /** The configuration file. @default 'kalypso.yaml' */
  readonly config?: string;
  /** Answers yes to the confirmation. */
  readonly yes?: boolean;
  /** How long to wait for a state lock, such as `10m`. */
  readonly lockTimeout?: string;
  readonly name?: string;
  readonly createCluster?: boolean;
  readonly clusterName?: string;
  readonly useCluster?: string | boolean;
  readonly resourceGroup?: string;
  readonly location?: string;
  readonly nodeCount?: number | string;
  readonly nodeSize?: string;
  readonly kubeContext?: string;
  readonly createRepos?: boolean;
  readonly controlPlaneRepo?: string;
  readonly gitopsRepo?: string;
  readonly seedEmpty?: boolean;
  readonly org?: string;
  readonly environments?: string | readonly string[];
}

export interface RollbackOptions extends CommonOptions {
  /** Works on this member alone. */
  readonly member?: string;
}

export interface PlanOptions extends RollbackOptions {
  /** Whether to work on the members too. @default true */
  readonly members?: boolean;
  /** Lets this run delete or replace a cluster or an environment, or let go of one that is lost. */
  readonly allowDestroy?: boolean;
  /** Lets this run store the main token, although that has more rights than are needed. */
  readonly storeMainToken?: boolean;
}

export interface UpOptions extends PlanOptions {
  /** Rolls the run back if it fails. */
  readonly autoRollback?: boolean;
  /** Whether to save the settings in the configuration file. @default true */
  readonly save?: boolean;
}

/** The options that code shared by several commands reads. */
export type Options = UpOptions;

/** Everything that a command gets from outside. */
export interface Invocation<T extends CommonOptions = Options> {
  readonly io: Io;
  readonly options: T & Options;
  readonly env: NodeJS.ProcessEnv;
  readonly cwd: string;
  /** How the user starts this program. */
  readonly program: string;
}
