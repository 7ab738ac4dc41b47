import { type ErrorCode, KalypsoError, type Problem } from '../../base/errors.js';
import type { SuggestedCommands } from '../../base/command-line.js';
import { isDataSource, providerOf } from '../../../constructs/terraform/state-addresses.js';
import type { Diagnostic } from './events.js';

const MOST_ALIKE = 3;

export class TerraformFailure extends Error {
  constructor(
    readonly diagnostics: readonly Diagnostic[],
    /** The commands to suggest for the stack that failed, because a run may work on several. */
    readonly commands: SuggestedCommands,
  ) {
    super(diagnostics.map(textOf).join('\n'));
  }
}

interface KnownFailure {
  readonly code: ErrorCode;
  /** The failing resource's provider, where the text alone would be ambiguous. */
  readonly service?: string;
  readonly text: RegExp;
  readonly remedy: (next: NextSteps) => string;
}

/** The parts of a remedy that name a command. */
interface NextSteps {
  /** Such as "run `…` again". */
  readonly again: string;
  readonly rollback: string;
}

const NO_CHART = /Unable to locate chart|could not download chart/;
const NO_CONNECTION =
  /connection (reset|refused)|no such host|i\/o timeout|\bEOF\b|TLS handshake|cluster unreachable/;

/** The first that matches wins. */
const KNOWN_FAILURES: readonly KnownFailure[] = [
  {
    code: 'PROVIDERS_UNAVAILABLE',
    text: /Failed to (query available|install) provider|Required plugins are not installed/,
    remedy: ({ again }) => `Check the way to the provider registry or your mirror, then ${again}.`,
  },
  {
    code: 'PROVIDERS_UNAVAILABLE',
    text: /text file busy|failed to instantiate provider|Failed to load plugin schemas/i,
    remedy: ({ again }) =>
      `A provider did not start. Let other Terraform runs that share its plugin cache end, and check that the cache allows programs to run, then ${again}.`,
  },
  {
    code: 'AZURE_QUOTA_EXCEEDED',
    text: /ManagedClusterCountExceedsQuotaLimit/,
    remedy: ({ again }) =>
      `Delete an AKS cluster in this region, or ask Azure for more managed clusters, then ${again}.`,
  },
  {
    code: 'AZURE_QUOTA_EXCEEDED',
    text: /QuotaExceeded|InsufficientVCPUQuota|OperationNotAllowed.*quota/is,
    remedy: ({ again }) =>
      `Ask Azure for more vCPU quota, or lower --node-count, or pick another --node-size, then ${again}.`,
  },
  {
    code: 'AZURE_NO_CAPACITY',
    text: /AksCapacityHeavyUsage/i,
    remedy: ({ again, rollback }) =>
      `The region takes no new cluster for now. Wait and ${again}. For another --location, first run ${rollback}.`,
  },
  {
    code: 'AZURE_DENIED',
    text: /RequestDisallowedByAzure/,
    remedy: ({ again, rollback }) =>
      `Azure does not open this region to the subscription. Run ${rollback}, pick another --location, then ${again}.`,
  },
  {
    code: 'AZURE_NO_CAPACITY',
    text: /SkuNotAvailable|VMSizeNotSupported|AllocationFailed|Overconstrained\w*AllocationRequest|VM size of \S+ is not allowed/,
    remedy: ({ again, rollback }) =>
      `Pick another --node-size and ${again}. For another --location, first run ${rollback}.`,
  },
  {
    code: 'AZURE_PROVIDER_UNREGISTERED',
    text: /MissingSubscriptionRegistration/,
    remedy: ({ again }) =>
      `Run \`az provider register --namespace Microsoft.ContainerService --wait\`, then ${again}.`,
  },
  {
    code: 'AZURE_DENIED',
    text: /AuthorizationFailed|RequestDisallowedByPolicy|(Invalid|Expired)AuthenticationToken|AADSTS/,
    remedy: ({ again }) =>
      `Sign in as a Contributor of the subscription, meet the policy if one is named, then ${again}.`,
  },
  {
    code: 'AZURE_CONFLICT',
    text: /already exists - to be managed via Terraform/,
    remedy: ({ again }) => `It appeared during this run. To use it as it is, ${again}.`,
  },
  {
    code: 'CHART_UNAVAILABLE',
    text: new RegExp(`(${NO_CHART.source}).*(${NO_CONNECTION.source})`, 's'),
    remedy: ({ again }) =>
      `Check the network and any proxy, or name a mirror in chartRepository, then ${again}.`,
  },
  {
    code: 'CHART_UNAVAILABLE',
    text: NO_CHART,
    remedy: ({ again }) =>
      `Correct chartRepository or chartVersion, or sign in with \`helm registry login\`, then ${again}.`,
  },
  {
    code: 'HELM_RELEASE_STUCK',
    text: /cannot re-use a name|another operation .* is in progress/,
    remedy: ({ again }) => `Make sure that nobody else is installing it, then ${again}.`,
  },
  {
    code: 'HELM_NOT_READY',
    service: 'helm',
    text: /deadline exceeded|timed out waiting|not ready|BackoffLimitExceeded/i,
    remedy: ({ again }) =>
      `Its pods did not start. See why with \`kubectl get events -A --field-selector type=Warning\`, or raise scheduler.timeoutMinutes, then ${again}.`,
  },
  {
    code: 'GITHUB_RATE_LIMITED',
    service: 'github',
    text: /rate limit|\b429\b/i,
    remedy: ({ again }) => `Wait a few minutes, then ${again}.`,
  },
  {
    code: 'GITHUB_DENIED',
    service: 'github',
    text: /SAML enforcement/,
    remedy: ({ again }) =>
      `Authorize the token with "Configure SSO" at https://github.com/settings/tokens, then ${again}.`,
  },
  {
    code: 'GITHUB_DENIED',
    service: 'github',
    text: /was archived/,
    remedy: ({ again }) => `Unarchive the repository in its settings, then ${again}.`,
  },
  {
    code: 'GITHUB_DENIED',
    service: 'github',
    text: /billing plan/,
    remedy: ({ again }) =>
      `The billing plan does not enforce reviewers in a private repository. Remove them from the file, then ${again}.`,
  },
  {
    code: 'GITHUB_NOT_FOUND',
    service: 'github',
    text: /PUT \S+\/environments\/[^/\s]+: 404\b/,
    remedy: ({ again }) =>
      `The billing plan has no environments in a private repository. Remove any reviewers, set github.environments: false, then ${again}.`,
  },
  {
    code: 'GITHUB_CONFLICT',
    service: 'github',
    text: /rule violations/,
    remedy: ({ again }) =>
      `Let this token bypass that ruleset of the repository or its organization for one run, then ${again}.`,
  },
  {
    code: 'GITHUB_UNAVAILABLE',
    service: 'github',
    text: /was present, but now absent|operation is still in progress/,
    remedy: ({ again }) => `GitHub has not caught up with a write. Wait a minute, then ${again}.`,
  },
  {
    code: 'GITHUB_DENIED',
    service: 'github',
    text: /: 40[13]\b/,
    remedy: ({ again }) =>
      `Use a token that is valid and may administer both repositories, then ${again}.`,
  },
  {
    code: 'GITHUB_NOT_FOUND',
    service: 'github',
    text: /: 404\b/,
    remedy: ({ again }) =>
      `GitHub also answers 404 when a token lacks a right: a workflow file needs the workflow scope. Check the token, then ${again}.`,
  },
  {
    code: 'GITHUB_CONFLICT',
    service: 'github',
    text: /: (409|422)\b|refusing to|someone pushed it/,
    remedy: ({ again }) =>
      `Something of that name is in the way, or a rule forbids the write. Nothing was overwritten. Check the repository, then ${again}.`,
  },
  {
    code: 'GITHUB_UNAVAILABLE',
    service: 'github',
    text: /: 5\d\d\b/,
    remedy: ({ again }) => `See https://www.githubstatus.com, then ${again}.`,
  },
  {
    code: 'GITHUB_UNAVAILABLE',
    text: /Invalid index.*answer\.code/s,
    remedy: ({ again }) =>
      `GitHub did not say whether something exists. Check the token and https://www.githubstatus.com, then ${again}.`,
  },
  {
    // From 6.x, `github_rest_api` crashes the provider when a request gets no answer.
    code: 'NETWORK_FAILED',
    service: 'github',
    text: /Plugin did not respond|Request cancelled|plugin exited/,
    remedy: ({ again }) =>
      `GitHub's provider crashed, as it does when GitHub cannot be reached. Check the network and any proxy, then ${again}.`,
  },
  {
    code: 'NETWORK_FAILED',
    text: NO_CONNECTION,
    remedy: ({ again }) => `Check the network and any proxy, then ${again}.`,
  },
];

function textOf({ summary, detail, snippet }: Diagnostic): string {
  const values =
    snippet?.values?.map(({ traversal, statement }) => `${traversal} ${statement}`) ?? [];
  return [summary, detail, ...(summary === 'Invalid index' ? [snippet?.code, ...values] : [])]
    .filter(Boolean)
    .join('\n')
    .trim();
}

/**
 * The HTTP status with which a service refused a write. "Already exists" gives none, because a
 * provider gets that answer when it retries a write that had succeeded.
 */
export function refusalStatus(diagnostic: Diagnostic): number | undefined {
  const text = textOf(diagnostic);
  const status = /(?:: |status )(4\d\d)\b/.exec(text)?.[1];
  return status === undefined || /already exists/i.test(text) ? undefined : Number(status);
}

/** Whether the same request may well succeed in a moment. */
export function isTransient({ code, message }: Problem, hasWritten: boolean): boolean {
  // The provider's own first attempt may have made it, which the next round recognizes.
  if (code === 'GITHUB_CONFLICT' && /already exists/i.test(message)) return true;
  // Just after a write, GitHub may not show it yet.
  if (code === 'GITHUB_CONFLICT') return hasWritten && !/rule violations|refusing to/.test(message);
  if (code === 'GITHUB_NOT_FOUND') return hasWritten;
  return code === 'GITHUB_UNAVAILABLE' || code === 'NETWORK_FAILED' || isNewRevision(message);
}

/** The Helm provider upgrades a failed release, and then reports its new revision as an error. */
export function isNewRevision(message: string): boolean {
  return /changes to helm_release\..*unexpected new value: \.metadata\./.test(message);
}

function lockProblem(text: string, commands: SuggestedCommands): Problem {
  const field = (name: string): string | undefined =>
    new RegExp(`^\\s*${name}:[ \\t]+(.+)$`, 'm').exec(text)?.[1];
  const id = field('ID');
  return {
    code: 'STATE_LOCKED',
    message: id
      ? `The state is locked by ${field('Who') ?? 'someone'} since ${field('Created') ?? 'an unknown time'}.`
      : text,
    remedy: `Wait for that run with --lock-timeout 10m. If it was killed, run \`${commands.onStack('unlock', id ?? '<id>')}\`.`,
  };
}

/** A known failure gets its own code and remedy. Terraform's own text is always kept. */
function explain(
  diagnostic: Diagnostic,
  commands: SuggestedCommands,
  describe: (address: string) => string,
): Problem {
  const text = textOf(diagnostic);
  if (text.includes('Error acquiring the state lock')) return lockProblem(text, commands);
  // Terraform's complaint about a provider's result names the resource only in its text.
  const address = diagnostic.address ?? /When applying changes to (\S+), provider/.exec(text)?.[1];
  const type = address ? providerOf(address) : /\/(repos|user|orgs)\b/.test(text) ? 'github' : '';
  const known = KNOWN_FAILURES.find(
    (failure) => (failure.service ?? type) === type && failure.text.test(text),
  );
  const subject = address && !isDataSource(address) ? `Failed on ${describe(address)}:\n` : '';
  const again = `run \`${commands.again}\` again`;
  const rollback = `\`${commands.onStack('rollback')}\``;
  return {
    code: known?.code ?? 'TERRAFORM_FAILED',
    message: `${subject}${text}`,
    remedy:
      known?.remedy({ again, rollback }) ??
      `Mend the cause above, then ${again}. --verbose shows all of Terraform's output.`,
  };
}

/** Terraform checks a postcondition even when the create has failed, and then cannot find `self`. */
function followsFailedCreate({ summary, snippet }: Diagnostic): boolean {
  return summary === 'Invalid index' && /\bself\./.test(snippet?.code ?? '');
}

/** One cause often fails many resources at once, so each kind of failure is told a few times only. */
export function explainFailure(
  failure: TerraformFailure,
  describe: (address: string) => string = String,
): KalypsoError {
  const causes = failure.diagnostics.filter((diagnostic) => !followsFailedCreate(diagnostic));
  const problems = (causes.length > 0 ? causes : failure.diagnostics).map((diagnostic) =>
    explain(diagnostic, failure.commands, describe),
  );
  const told = problems.filter((problem, index) => {
    const earlier = problems.slice(0, index).filter(({ code }) => code === problem.code);
    return (
      earlier.length < MOST_ALIKE && earlier.every(({ message }) => message !== problem.message)
    );
  });
  return new KalypsoError(told, { cause: failure });
}
