import { type ErrorCode, KalypsoError, type Problem } from '../../base/errors.js';
import { commandLine } from '../../base/command-line.js';
import { isDataSource, providerOf } from '../../../constructs/terraform/state-addresses.js';
import type { Diagnostic } from './events.js';

const MOST_ALIKE = 3;
const AGAIN = `run \`${commandLine('up')}\` again`;

export class TerraformFailure extends Error {
  constructor(readonly diagnostics: readonly Diagnostic[]) {
    super(diagnostics.map(textOf).join('\n'));
  }
}

interface KnownFailure {
  readonly code: ErrorCode;
  /** The failing resource's provider, where the text alone would be ambiguous. */
  readonly service?: string;
  readonly text: RegExp;
  readonly remedy: string;
}

const NO_CHART = /Unable to locate chart|could not download chart/;
const NO_CONNECTION =
  /connection (reset|refused)|no such host|i\/o timeout|\bEOF\b|TLS handshake|cluster unreachable/;

/** The first that matches wins. */
const KNOWN_FAILURES: readonly KnownFailure[] = [
  {
    code: 'PROVIDERS_UNAVAILABLE',
    text: /Failed to (query available|install) provider|Required plugins are not installed/,
    remedy: `Check the way to the provider registry or your mirror, then ${AGAIN}.`,
  },
  {
    code: 'PROVIDERS_UNAVAILABLE',
    text: /text file busy|failed to instantiate provider|Failed to load plugin schemas/i,
    remedy: `A provider did not start. Let other Terraform runs that share its plugin cache end, and check that the cache allows programs to run, then ${AGAIN}.`,
  },
  {
    code: 'AZURE_QUOTA_EXCEEDED',
    text: /ManagedClusterCountExceedsQuotaLimit/,
    remedy: `Delete an AKS cluster in this region, or ask Azure for more managed clusters, then ${AGAIN}.`,
  },
  {
    code: 'AZURE_QUOTA_EXCEEDED',
    text: /QuotaExceeded|InsufficientVCPUQuota|OperationNotAllowed.*quota/is,
    remedy: `Ask Azure for more vCPU quota, or lower --node-count, or pick another --node-size, then ${AGAIN}.`,
  },
  {
    code: 'AZURE_NO_CAPACITY',
    text: /AksCapacityHeavyUsage/i,
    remedy: `The region takes no new cluster for now. Wait and ${AGAIN}. For another --location, first run \`${commandLine('rollback')}\`.`,
  },
  {
    code: 'AZURE_DENIED',
    text: /RequestDisallowedByAzure/,
    remedy: `Azure does not open this region to the subscription. Run \`${commandLine('rollback')}\`, pick another --location, then ${AGAIN}.`,
  },
  {
    code: 'AZURE_NO_CAPACITY',
    text: /SkuNotAvailable|VMSizeNotSupported|AllocationFailed|Overconstrained\w*AllocationRequest|VM size of \S+ is not allowed/,
    remedy: `Pick another --node-size and ${AGAIN}. For another --location, first run \`${commandLine('rollback')}\`.`,
  },
  {
    code: 'AZURE_PROVIDER_UNREGISTERED',
    text: /MissingSubscriptionRegistration/,
    remedy: `Run \`az provider register --namespace Microsoft.ContainerService --wait\`, then ${AGAIN}.`,
  },
  {
    code: 'AZURE_DENIED',
    text: /AuthorizationFailed|RequestDisallowedByPolicy|(Invalid|Expired)AuthenticationToken|AADSTS/,
    remedy: `Sign in as a Contributor of the subscription, meet the policy if one is named, then ${AGAIN}.`,
  },
  {
    code: 'AZURE_CONFLICT',
    text: /already exists - to be managed via Terraform/,
    remedy: `It appeared during this run. To use it as it is, ${AGAIN}.`,
  },
  {
    code: 'CHART_UNAVAILABLE',
    text: new RegExp(`(${NO_CHART.source}).*(${NO_CONNECTION.source})`, 's'),
    remedy: `Check the network and any proxy, or name a mirror in chartRepository, then ${AGAIN}.`,
  },
  {
    code: 'CHART_UNAVAILABLE',
    text: NO_CHART,
    remedy: `Correct chartRepository or chartVersion, or sign in with \`helm registry login\`, then ${AGAIN}.`,
  },
  {
    code: 'HELM_RELEASE_STUCK',
    text: /cannot re-use a name|another operation .* is in progress/,
    remedy: `Make sure that nobody else is installing it, then ${AGAIN}.`,
  },
  {
    code: 'HELM_NOT_READY',
    service: 'helm',
    text: /deadline exceeded|timed out waiting|not ready|BackoffLimitExceeded/i,
    remedy: `Its pods did not start. See why with \`kubectl get events -A --field-selector type=Warning\`, or raise scheduler.timeoutMinutes, then ${AGAIN}.`,
  },
  {
    code: 'GITHUB_RATE_LIMITED',
    service: 'github',
    text: /rate limit|\b429\b/i,
    remedy: `Wait a few minutes, then ${AGAIN}.`,
  },
  {
    code: 'GITHUB_DENIED',
    service: 'github',
    text: /SAML enforcement/,
    remedy: `Authorize the token with "Configure SSO" at https://github.com/settings/tokens, then ${AGAIN}.`,
  },
  {
    code: 'GITHUB_DENIED',
    service: 'github',
    text: /was archived/,
    remedy: `Unarchive the repository in its settings, then ${AGAIN}.`,
  },
  {
    code: 'GITHUB_DENIED',
    service: 'github',
    text: /billing plan/,
    remedy: `The billing plan does not enforce reviewers in a private repository. Remove them from the file, then ${AGAIN}.`,
  },
  {
    code: 'GITHUB_NOT_FOUND',
    service: 'github',
    text: /PUT \S+\/environments\/[^/\s]+: 404\b/,
    remedy: `The billing plan has no environments in a private repository. Remove any reviewers, set github.environments: false, then ${AGAIN}.`,
  },
  {
    code: 'GITHUB_CONFLICT',
    service: 'github',
    text: /rule violations/,
    remedy: `Let this token bypass that ruleset of the repository or its organization for one run, then ${AGAIN}.`,
  },
  {
    code: 'GITHUB_UNAVAILABLE',
    service: 'github',
    text: /was present, but now absent|operation is still in progress/,
    remedy: `GitHub has not caught up with a write. Wait a minute, then ${AGAIN}.`,
  },
  {
    code: 'GITHUB_DENIED',
    service: 'github',
    text: /: 40[13]\b/,
    remedy: `Use a token that is valid and may administer both repositories, then ${AGAIN}.`,
  },
  {
    code: 'GITHUB_NOT_FOUND',
    service: 'github',
    text: /: 404\b/,
    remedy: `GitHub also answers 404 when a token lacks a right: a workflow file needs the workflow scope. Check the token, then ${AGAIN}.`,
  },
  {
    code: 'GITHUB_CONFLICT',
    service: 'github',
    text: /: (409|422)\b|refusing to|someone pushed it/,
    remedy: `Something of that name is in the way, or a rule forbids the write. Nothing was overwritten. Check the repository, then ${AGAIN}.`,
  },
  {
    code: 'GITHUB_UNAVAILABLE',
    service: 'github',
    text: /: 5\d\d\b/,
    remedy: `See https://www.githubstatus.com, then ${AGAIN}.`,
  },
  {
    code: 'GITHUB_UNAVAILABLE',
    text: /Invalid index.*answer\.code/s,
    remedy: `GitHub did not say whether something exists. Check the token and https://www.githubstatus.com, then ${AGAIN}.`,
  },
  {
    // From 6.x, `github_rest_api` crashes the provider when a request gets no answer.
    code: 'NETWORK_FAILED',
    service: 'github',
    text: /Plugin did not respond|Request cancelled|plugin exited/,
    remedy: `GitHub's provider crashed, as it does when GitHub cannot be reached. Check the network and any proxy, then ${AGAIN}.`,
  },
  {
    code: 'NETWORK_FAILED',
    text: NO_CONNECTION,
    remedy: `Check the network and any proxy, then ${AGAIN}.`,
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
 * The status with which a service turned a write down. "Already exists" gives none, because a
 * provider that retries gets that answer for its own success.
 */
export function refusalStatus(diagnostic: Diagnostic): number | undefined {
  const text = textOf(diagnostic);
  const status = /(?:: |status )(4\d\d)\b/.exec(text)?.[1];
  return status === undefined || /already exists/i.test(text) ? undefined : Number(status);
}

/** Whether the same request may well succeed in a moment. */
export function isTransient({ code, message }: Problem, hasWritten: boolean): boolean {
  // That may be the provider's own first try, which the next round recognizes.
  if (code === 'GITHUB_CONFLICT' && /already exists/i.test(message)) return true;
  // Just after a write, GitHub may not show it yet.
  if (code === 'GITHUB_CONFLICT') return hasWritten && !/rule violations|refusing to/.test(message);
  if (code === 'GITHUB_NOT_FOUND') return hasWritten;
  // The Helm provider upgrades a failed release, and then trips over its new revision.
  if (/changes to helm_release\..*unexpected new value: \.metadata\./.test(message)) return true;
  return code === 'GITHUB_UNAVAILABLE' || code === 'NETWORK_FAILED';
}

function lockProblem(text: string): Problem {
  const field = (name: string): string | undefined =>
    new RegExp(`^\\s*${name}:[ \\t]+(.+)$`, 'm').exec(text)?.[1];
  const id = field('ID');
  return {
    code: 'STATE_LOCKED',
    message: id
      ? `The state is locked by ${field('Who') ?? 'someone'} since ${field('Created') ?? 'an unknown time'}.`
      : text,
    remedy: `Wait for that run with --lock-timeout 10m. If it was killed, run \`${commandLine(`unlock ${id ?? '<id>'}`)}\`.`,
  };
}

/** A known failure gets its own code and remedy. Terraform's own text is always kept. */
function explain(diagnostic: Diagnostic, describe: (address: string) => string): Problem {
  const text = textOf(diagnostic);
  if (text.includes('Error acquiring the state lock')) return lockProblem(text);
  // Terraform's complaint about a provider's result names the resource only in its text.
  const address = diagnostic.address ?? /When applying changes to (\S+), provider/.exec(text)?.[1];
  const type = address ? providerOf(address) : /\/(repos|user|orgs)\b/.test(text) ? 'github' : '';
  const known = KNOWN_FAILURES.find(
    (failure) => (failure.service ?? type) === type && failure.text.test(text),
  );
  const subject = address && !isDataSource(address) ? `Failed on ${describe(address)}:\n` : '';
  return {
    code: known?.code ?? 'TERRAFORM_FAILED',
    message: `${subject}${text}`,
    remedy:
      known?.remedy ??
      `Mend the cause above, then ${AGAIN}. --verbose shows all of Terraform's output.`,
  };
}

/** Terraform checks a postcondition even when the create has failed, and then cannot find `self`. */
function followsFailedCreate({ summary, snippet }: Diagnostic): boolean {
  return summary === 'Invalid index' && /\bself\./.test(snippet?.code ?? '');
}

/** One cause often fails many resources at once, so each kind of failure is told a few times only. */
export function explainFailure(
  failure: TerraformFailure,
  describe: (address: string) => string,
): KalypsoError {
  const causes = failure.diagnostics.filter((diagnostic) => !followsFailedCreate(diagnostic));
  const problems = (causes.length > 0 ? causes : failure.diagnostics).map((diagnostic) =>
    explain(diagnostic, describe),
  );
  const told = problems.filter((problem, index) => {
    const earlier = problems.slice(0, index).filter(({ code }) => code === problem.code);
    return (
      earlier.length < MOST_ALIKE && earlier.every(({ message }) => message !== problem.message)
    );
  });
  return new KalypsoError(told, { cause: failure });
}
