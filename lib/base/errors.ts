export const EXIT = {
  done: 0,
  failed: 1,
  usage: 2,
  checkFailed: 3,
  unhealthy: 4,
  changesPending: 5,
  interrupted: 130,
} as const;

/** Every error code with its exit code. Programs match on both, so neither may change. */
export const ERROR_CODES = {
  USAGE: EXIT.usage,
  CONFIG_UNREADABLE: EXIT.usage,
  CONFIG_INVALID: EXIT.usage,
  CONFIG_MISSING: EXIT.usage,
  EXPORT_CONFLICT: EXIT.usage,
  TOOL_MISSING: EXIT.checkFailed,
  TOOL_TOO_OLD: EXIT.checkFailed,
  CREDENTIAL_MISSING: EXIT.checkFailed,
  SERVICE_UNAVAILABLE: EXIT.checkFailed,
  GITHUB_TOKEN_INVALID: EXIT.checkFailed,
  GITHUB_TOKEN_SCOPE: EXIT.checkFailed,
  GITHUB_SSO_REQUIRED: EXIT.checkFailed,
  GITHUB_OWNER_UNUSABLE: EXIT.checkFailed,
  GITHUB_RATE_LIMIT_LOW: EXIT.checkFailed,
  GITHUB_PLAN_INSUFFICIENT: EXIT.checkFailed,
  REVIEWERS_UNENFORCEABLE: EXIT.checkFailed,
  ACTIONS_DISABLED: EXIT.checkFailed,
  BRANCH_PROTECTED: EXIT.checkFailed,
  REPOSITORY_NOT_FOUND: EXIT.checkFailed,
  REPOSITORY_EMPTY: EXIT.checkFailed,
  REPOSITORY_READ_ONLY: EXIT.checkFailed,
  REPOSITORY_CHANGED: EXIT.checkFailed,
  CONTROL_PLANE_INVALID: EXIT.checkFailed,
  GITOPS_MISMATCH: EXIT.checkFailed,
  GITOPS_CONTENT_AT_RISK: EXIT.checkFailed,
  AZURE_LOGIN_FAILED: EXIT.checkFailed,
  AZURE_SUBSCRIPTION_UNUSABLE: EXIT.checkFailed,
  AZURE_ROLE_INSUFFICIENT: EXIT.checkFailed,
  AZURE_REGION_UNKNOWN: EXIT.checkFailed,
  AZURE_SIZE_UNAVAILABLE: EXIT.checkFailed,
  KUBECONFIG_UNUSABLE: EXIT.checkFailed,
  CLUSTER_NOT_FOUND: EXIT.checkFailed,
  CLUSTER_NOT_RUNNING: EXIT.checkFailed,
  CLUSTER_UNREACHABLE: EXIT.checkFailed,
  CLUSTER_TOO_OLD: EXIT.checkFailed,
  CLUSTER_UNSUPPORTED: EXIT.checkFailed,
  CLUSTER_FORBIDDEN: EXIT.checkFailed,
  CLUSTER_CHANGED: EXIT.checkFailed,
  ENVIRONMENT_TAKEN: EXIT.checkFailed,
  MEMBER_TAKEN: EXIT.checkFailed,
  ENVIRONMENT_IN_USE: EXIT.checkFailed,
  WORKLOAD_UNUSABLE: EXIT.checkFailed,
  PROPOSAL_CONFLICT: EXIT.checkFailed,
  NAMESPACE_TAKEN: EXIT.checkFailed,
  FLUX_INCOMPATIBLE: EXIT.checkFailed,
  SCHEDULER_CONFLICT: EXIT.checkFailed,
  CHART_UNAVAILABLE: EXIT.checkFailed,
  DESTROY_REFUSED: EXIT.checkFailed,
  NOT_CONFIRMED: EXIT.checkFailed,
  NO_STATE: EXIT.checkFailed,
  STATE_MOVED: EXIT.checkFailed,
  NOTHING_TO_ROLL_BACK: EXIT.checkFailed,
  STATE_LOCKED: EXIT.failed,
  STATE_UNREADABLE: EXIT.failed,
  FILE_UNWRITABLE: EXIT.failed,
  PROVIDERS_UNAVAILABLE: EXIT.failed,
  GITHUB_DENIED: EXIT.failed,
  GITHUB_RATE_LIMITED: EXIT.failed,
  GITHUB_NOT_FOUND: EXIT.failed,
  GITHUB_CONFLICT: EXIT.failed,
  GITHUB_UNAVAILABLE: EXIT.failed,
  AZURE_QUOTA_EXCEEDED: EXIT.failed,
  AZURE_NO_CAPACITY: EXIT.failed,
  AZURE_DENIED: EXIT.failed,
  AZURE_PROVIDER_UNREGISTERED: EXIT.failed,
  AZURE_CONFLICT: EXIT.failed,
  HELM_NOT_READY: EXIT.failed,
  HELM_RELEASE_STUCK: EXIT.failed,
  NETWORK_FAILED: EXIT.failed,
  TERRAFORM_FAILED: EXIT.failed,
  REMOVAL_INCOMPLETE: EXIT.failed,
  EXPORT_STALE: EXIT.failed,
  UNEXPECTED: EXIT.failed,
  UNHEALTHY: EXIT.unhealthy,
  INTERRUPTED: EXIT.interrupted,
} as const;

export type ErrorCode = keyof typeof ERROR_CODES;

export interface Problem {
  readonly code: ErrorCode;
  /** What happened, and to what. */
  readonly message: string;
  /** The next thing to type or do. */
  readonly remedy: string;
}

/** What a failed command says of the work that it had done. */
export interface FailureDetails {
  readonly created?: readonly string[];
  readonly rollback?: Partial<RemovalResult>;
  /** What became of each member, in a run that worked on several. */
  readonly members?: readonly MemberOutcome[];
  /** False where such a run has written nothing after all. */
  readonly changed?: boolean;
}

export interface MemberOutcome {
  readonly name: string;
  readonly changed: boolean;
  /** Empty if it succeeded. */
  readonly errors: readonly Problem[];
}

/** What a removal did, what it chose to leave, and what it could not do. */
export interface RemovalResult {
  readonly exitCode: number;
  readonly removed: readonly string[];
  readonly restored: readonly string[];
  readonly kept: readonly string[];
  readonly failed: readonly string[];
  readonly errors: readonly Problem[];
}

/** One or more problems that end a command together. */
export class KalypsoError extends Error {
  readonly problems: readonly Problem[];
  readonly exitCode: number;
  /** The host sets it, if only to an empty object, once the command has written something. */
  readonly details?: FailureDetails;

  constructor(
    problems: Problem | readonly Problem[],
    options?: ErrorOptions & { readonly details?: FailureDetails; readonly exitCode?: number },
  ) {
    const all = [problems].flat();
    super(all.map((problem) => problem.message).join('\n'), options);
    this.problems = all;
    this.details = options?.details;
    this.exitCode =
      options?.exitCode ?? Math.min(...all.map((problem) => ERROR_CODES[problem.code]));
  }
}

/** An error whose problems have been told already. It is neither told again nor retried. */
export class ReportedError extends KalypsoError {}

export function refuse(code: ErrorCode, message: string, remedy: string): never {
  throw new KalypsoError({ code, message, remedy });
}

/** An error's message, with its causes where they add something. */
export function messageOf(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  const cause = error.cause === undefined ? '' : messageOf(error.cause);
  return error.message.includes(cause) ? error.message : `${error.message}: ${cause}`;
}
