import type { ErrorCode } from '../../base/errors.js';
import type { WarningCode } from '../../base/io.js';
import type { Config } from '../../config/load.js';
import type { WorkflowTraits } from '../../scheduler/index.js';
import type { GitHub } from '../../services/github/client.js';
import type { Repositories } from '../../services/github/repositories.js';
import type { Kubernetes } from '../../services/kubernetes/client.js';
import type { Verdict } from '../verdict.js';

/** The installation that a check judges. */
export interface Subject {
  readonly config: Config;
  readonly github: GitHub;
  /** False in the preflight, when whatever `up` makes or restores may still be missing. */
  readonly isApplied: boolean;
  /** A repository is missing while `up` has yet to create it. */
  readonly repositories: Partial<Repositories>;
  /** The control plane's cluster. Missing while `up` has yet to create it, and in `env remove`. */
  readonly kubernetes?: Kubernetes;
  /** The control plane's workflows. The preflight reads only those of a brought one. */
  readonly workflows?: WorkflowTraits;
  /** The environments in which those workflows run. */
  readonly environments: readonly string[];
  /** Whether the token may push to the control plane. */
  readonly mayWrite: boolean;
}

export interface Finding extends Verdict {
  /**
   * The code under which the preflight warns, and without which it says nothing.
   * The verification and `status` warn too if the state is `waiting`, and fail if it is worse.
   */
  readonly warning?: WarningCode;
  /**
   * The code with which the preflight refuses a first installation.
   * A running one is only warned, because it must still be able to get a new token.
   */
  readonly error?: ErrorCode;
}

/** A judgment that the preflight, the verification and `status` all make. It only reads. */
export interface SharedCheck {
  /** The id of its step in `status --json`. */
  readonly id: string;
  readonly title: string;
  /** The worst finding comes first, and is what `status` shows. With none, it shows no step. */
  judge(subject: Subject): Promise<readonly Finding[]>;
}
