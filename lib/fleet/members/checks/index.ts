import { ADDRESS } from '../../../../constructs/terraform/state-addresses.js';
import type { StoredTokens } from '../../../services/credentials/tokens.js';
import type { State } from '../../../services/terraform/state.js';
import { checkChart } from '../../../bootstrap/preflight/charts.js';
import type { GitHubFacts } from '../../../bootstrap/preflight/github/index.js';
import type { CheckContext } from '../../../bootstrap/preflight/result.js';
import { checkMemberCluster } from './cluster.js';
import { checkMemberOnGitHub } from './github.js';

/** What a member's checks must know of the installation. */
export interface ControlPlaneFacts {
  /** The tokens that no member may get. */
  readonly tokens: StoredTokens;
  /** Whether this command has yet to add notification-controller to the member's cluster. */
  readonly awaitsNotifications?: boolean;
  /** Reads the state of another member, which may be a removed one. */
  readonly stateOf?: (member: string) => Promise<State | undefined>;
}

/** Whether the control plane's own Flux was installed without notification-controller. */
export function lacksNotifications(state: State): boolean {
  const [values] = (state.attributes(ADDRESS.flux).values ?? []) as string[];
  const parsed = JSON.parse(values ?? '{}') as { notificationController?: { create: boolean } };
  return parsed.notificationController?.create === false;
}

export async function checkMember(
  context: CheckContext,
  controlPlane: ControlPlaneFacts = { tokens: context.tokens },
): Promise<GitHubFacts | undefined> {
  const { result } = context;
  const facts = await result.attempt('GitHub', () => checkMemberOnGitHub(context, controlPlane));
  await result.attempt('the cluster', () =>
    checkMemberCluster(context, facts?.repositories, controlPlane),
  );
  await checkChart(context, 'flux');
  return facts;
}

/** A removed member serves no environment, and a new token for it must pass the same checks. */
export async function checkTokenOfRemoved(
  context: CheckContext,
  controlPlane: ControlPlaneFacts,
): Promise<void> {
  const members = context.config.members.map((one) => ({ ...one, environments: [] }));
  const config = { ...context.config, members };
  await context.result.attempt('GitHub', () =>
    checkMemberOnGitHub({ ...context, config }, controlPlane),
  );
}
