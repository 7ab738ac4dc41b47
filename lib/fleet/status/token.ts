/** What is wrong, or soon will be, with the tokens that an installation holds. */
import { SCHEDULER_RELEASE, SCHEDULER_SECRET } from '../../../constructs/layout.js';
import { ROLES } from '../../../constructs/terraform/state-addresses.js';
import type { KubeObject } from '../../services/kubernetes/client.js';
import { SECRETS } from '../../services/kubernetes/kinds.js';
import type { Services } from '../../services/services.js';
import { commandLine } from '../../base/command-line.js';
import type { Config, LoadedConfig } from '../../config/load.js';
import { stateOf } from '../../config/state-location.js';
import {
  type GitHubToken,
  knownTokens,
  rightsFor,
  variableFor,
} from '../../services/credentials/tokens.js';
import { KalypsoError, messageOf } from '../../base/errors.js';
import type { Repositories } from '../../services/github/repositories.js';
import type { Warning } from '../../base/io.js';
import { accountOf } from '../../bootstrap/preflight/github/account.js';
import { breadthWarning, expiryWarning, HOLDERS } from '../../bootstrap/preflight/github/tokens.js';
import { isMadeBy } from '../../bootstrap/resources/cluster/helm-records.js';
import { readLocalState } from '../../services/terraform/workspace.js';
import { lackingRights } from '../../health/promotion/token-rights.js';
import type { Health } from './read.js';
import { orUnread, uncheckedWarning } from '../../health/verdict.js';
import type { View } from '../../health/view.js';

export async function storedTokenWarnings(
  loaded: LoadedConfig,
  { view, services }: Pick<Health, 'view' | 'services'>,
): Promise<Warning[]> {
  if (!view) return [];
  const [scheduler, promotion] = await Promise.all([
    orUnread(schedulerTokenWarnings(view, services, loaded.config), ({ refusal }) => [
      uncheckedWarning('The scheduler token', refusal),
    ]),
    promotionTokenWarning(loaded, services, view.repositories),
  ]);
  return [...scheduler, promotion].filter((one) => one !== undefined);
}

/** Warnings about the token in the scheduler's Secret, which may differ from the one in state. */
async function schedulerTokenWarnings(
  { kubernetes, repositories }: View,
  services: Services,
  { scheduler }: Config,
): Promise<(Warning | undefined)[]> {
  const secret = await kubernetes.get<KubeObject & { data?: { token?: string } }>(
    SECRETS,
    scheduler.namespace,
    SCHEDULER_SECRET,
  );
  if (!secret?.data?.token) return [];
  const value = services.http.io.secrets.conceal(
    Buffer.from(secret.data.token, 'base64').toString(),
  );
  const token = { value, source: 'the cluster', variable: variableFor('scheduler') };
  try {
    return [
      await usabilityWarning(services, token, repositories),
      await breadthWarning(services, 'scheduler', token, Object.values(repositories), {
        isBrought: scheduler.install === false,
      }),
    ];
  } catch (error) {
    if (!(error instanceof KalypsoError)) throw error;
    const remedy = howToReplace(secret, scheduler);
    return [{ code: 'TOKEN_UNUSABLE', message: error.message, remedy }];
  }
}

/** `up` stores a token only in the Secret that our own release has made. */
function howToReplace({ metadata }: KubeObject, scheduler: Config['scheduler']): string {
  const { namespace, install } = scheduler;
  const setAndRun = `${variableFor('scheduler')} to a new one and run \`${commandLine('up')}\`.`;
  if (install === false) return `To rotate it, ${HOLDERS.scheduler.rotation}.`;
  if (isMadeBy(metadata, SCHEDULER_RELEASE, namespace)) return `Set ${setAndRun}`;
  return `Someone has replaced its Secret. Run \`kubectl --namespace ${namespace} delete secret ${SCHEDULER_SECRET}\`, then set ${setAndRun}`;
}

async function usabilityWarning(
  services: Services,
  token: GitHubToken,
  repositories: Repositories,
): Promise<Warning | undefined> {
  const account = await accountOf(services.githubAs(token.value), token, 'scheduler token');
  for (const role of ROLES) {
    const lacking = await lackingRights(services, token, 'scheduler', role, repositories[role]);
    if (!lacking) continue;
    const remedy = `Give it ${rightsFor('scheduler')}.`;
    return { code: 'TOKEN_UNUSABLE', message: `The scheduler token cannot ${lacking}.`, remedy };
  }
  return expiryWarning('scheduler', token, account);
}

/** GitHub never shows a secret, so only the state has this token. Remote state would need Terraform. */
async function promotionTokenWarning(
  loaded: LoadedConfig,
  services: Services,
  repositories: Repositories,
): Promise<Warning | undefined> {
  const { io } = services.http;
  const { backend, config } = stateOf(loaded);
  if (backend !== 'local') return undefined;
  try {
    const { promotion } = knownTokens({}, readLocalState(String(config?.path)));
    if (!promotion) return undefined;
    io.secrets.conceal(promotion.value);
    return await breadthWarning(services, 'promotion', promotion, Object.values(repositories));
  } catch (error) {
    // `status` works without state, and a person may have replaced the secret and revoked this token.
    io.signal.throwIfAborted();
    io.tell({ type: 'debug', message: `The promotion token was not judged: ${messageOf(error)}` });
    return undefined;
  }
}
