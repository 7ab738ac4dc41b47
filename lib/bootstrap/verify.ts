/** Reads a stack back after an apply. */
import { ADDRESS } from '../../constructs/terraform/state-addresses.js';
import { commandLine } from '../base/command-line.js';
import { KalypsoError, messageOf, refuse } from '../base/errors.js';
import { step } from '../base/io.js';
import { poll } from '../base/poll.js';
import { awaitPullRequest, installationSteps, isFault, settle } from '../health/index.js';
import { blockingFault, type Promotion, readPromotion, requireRead } from '../health/index.js';
import { unhealthy, View } from '../health/index.js';
import type { Repositories } from '../services/github/repositories.js';
import type { Kubernetes } from '../services/kubernetes/client.js';
import type { Applied } from './apply/apply.js';
import { revisionsOf } from './resources/cluster/helm-records.js';
import { helmRelease } from './resources/cluster/helm-release.js';
import { meaningOf } from './resources/managed-resource.js';
import { isKind } from './resources/resource-kind.js';
import type { Installation } from './stack/installation.js';
import type { Verified, VerifyContext } from './stack/stack-target.js';

/** Three of Flux's retries. */
const FAILURE_PATIENCE_MS = 30_000;

/** GitHub can take a moment to show a write, and longer to register a new workflow. */
const REREAD_SECONDS = { stopped: 10, pending: 120 };
const POLL_SECONDS = 5;

/** Runs the verification of any stack, as one step. */
export async function verify(
  installation: Installation,
  { preflight, changes }: Applied,
): Promise<Verified> {
  const { io, services, cluster, target } = installation;
  const kubernetes = preflight.cluster.kubernetes ?? (await services.kubernetes(cluster));
  const shared = readerOf(installation, preflight.facts.repositories);
  return step(io, 'verify', 'Verification', async (progress) => {
    await requireSettledReleases(installation, kubernetes);
    return target.verify({ ...shared, kubernetes, changes, progress });
  });
}

type Reader = Omit<VerifyContext, 'kubernetes' | 'changes' | 'progress'>;

function readerOf(installation: Installation, repositories: Repositories): Reader {
  const { io, config, services, journal } = installation;
  return {
    io,
    config,
    services,
    repositories,
    hasWritten: journal.hasBegun,
    warn: (warning) => installation.warnOnce(warning),
  };
}

/** Helm reports success even when it could not record that, and then refuses every upgrade. */
async function requireSettledReleases(
  { journal }: Installation,
  kubernetes: Kubernetes,
): Promise<void> {
  const changes = journal.hasBegun ? (journal.record?.changes ?? []) : [];
  for (const { resource: release, status } of changes) {
    if (!isKind(release, helmRelease) || status !== 'done') continue;
    const last = (await revisionsOf(kubernetes, release.location.namespace, release.name)).at(-1);
    if (last?.status.startsWith('pending-')) {
      const message = `The Helm release ${release.name} is still ${last.status}.`;
      refuse('HELM_RELEASE_STUCK', message, 'Run the same command again.');
    }
  }
}

/** Throws unless everything runs, is synced and can promote. */
export async function verifyInstallation(context: VerifyContext): Promise<Verified> {
  const view = await awaitHealthy(context);
  const { steps, unlinked } = await awaitPromotion(context, context.kubernetes);
  if (steps.some(isFault)) throw new KalypsoError(steps.filter(isFault).map(unhealthy));
  await warnOfBlockedEnvironments(context, view);
  return { unlinked, pullRequest: await firstPullRequest(context, view) };
}

/** Nothing is promoted to an ephemeral environment, so it only has to run and be synced. */
export async function verifyEphemeral(context: VerifyContext): Promise<Verified> {
  const view = await awaitHealthy(context);
  await warnOfBlockedEnvironments(context, view);
  return { pullRequest: await firstPullRequest(context, view) };
}

/** Reads back what promotion needs after a removal, and tells its warnings. */
export async function readBack(
  installation: Installation,
  repositories: Repositories,
): Promise<Pick<Promotion, 'steps' | 'unlinked'>> {
  if (installation.target.ephemeral) return { steps: [], unlinked: [] };
  return awaitPromotion(readerOf(installation, repositories));
}

async function awaitHealthy(context: VerifyContext): Promise<View> {
  const { io, config, services, kubernetes, repositories, progress } = context;
  const view = new View(kubernetes, services.github, repositories);
  const steps = await settle(view, () => installationSteps(view, config), {
    pendingMs: config.scheduler.timeoutMinutes * 60_000,
    failedMs: FAILURE_PATIENCE_MS,
    signal: io.signal,
    progress,
  });
  const fault = steps.find(isFault);
  if (fault) throw new KalypsoError(unhealthy(fault));
  return view;
}

async function awaitPromotion(
  { io, config, services, repositories, hasWritten, warn }: Reader,
  kubernetes?: Kubernetes,
): Promise<Promotion> {
  let reads = 0;
  const isFinal = ({ steps }: Promotion): boolean => {
    const waited = POLL_SECONDS * reads++;
    const mayPass = requireRead(steps)
      .filter(isFault)
      .some(({ state }) => waited < REREAD_SECONDS[state === 'pending' ? 'pending' : 'stopped']);
    return !hasWritten || !mayPass;
  };
  const promotion = await poll(
    () => readPromotion(services.github, repositories, config, kubernetes),
    {
      until: isFinal,
      intervalMs: POLL_SECONDS * 1000,
      signal: io.signal,
    },
  );
  for (const warning of promotion.warnings) warn(warning);
  return promotion;
}

/** The team's own files must not fail the run, but neither may they pass in silence. */
async function warnOfBlockedEnvironments(
  { config, warn }: VerifyContext,
  view: View,
): Promise<void> {
  for (const { name } of config.environments) {
    const blocking = await blockingFault(view, config, name);
    if (!blocking) continue;
    warn({
      code: 'CONTROL_PLANE_INVALID',
      message: `${name} gets no pull request. ${blocking.message}`,
      remedy: `See where with \`${commandLine('status')}\`.`,
    });
  }
}

/** Waits for the scheduler's first pull request, if this run has made the scheduler or an environment. */
async function firstPullRequest(
  { io, config, changes, progress }: VerifyContext,
  view: View,
): Promise<string | undefined> {
  const created = changes.filter(({ action }) => action === 'create').map(meaningOf);
  const first = config.environments.find(({ name }) =>
    created.some(
      ({ address, purpose, environment }) =>
        address === ADDRESS.scheduler || (purpose === 'marker' && environment === name),
    ),
  );
  if (!first) return undefined;
  progress('looking for the first pull request');
  const last = await awaitPullRequest(view, config, first.name, io.signal).catch(
    (error: unknown) => {
      io.signal.throwIfAborted();
      const message = `The first pull request could not be looked for: ${messageOf(error)}`;
      io.tell({ type: 'warning', code: 'PULL_REQUEST_UNKNOWN', message });
      return undefined;
    },
  );
  if (last && isFault(last)) throw new KalypsoError(unhealthy(last));
  return last?.url;
}
