/** Replaces the token in the Secrets that were kept of a removed member, and in its state. */
import type { Member } from '../../config/members.js';
import { knownTokens } from '../../services/credentials/tokens.js';
import type { Installation } from '../../bootstrap/stack/installation.js';
import { checkMemberOnGitHub } from './checks/github.js';
import { attempt, runCheck } from '../../bootstrap/preflight/check.js';
import { checkContext, requirePassed } from '../../bootstrap/run-checks.js';
import type { DirectChange } from '../../bootstrap/resources/change.js';
import { clusterOf } from '../../bootstrap/resources/cluster/waiting.js';
import type { LiveInstallation } from '../../bootstrap/stack/live-installation.js';
import { State } from '../../services/terraform/state.js';
import { clusterSecret } from '../../bootstrap/resources/cluster/secret.js';
import { ofKind } from '../../bootstrap/resources/resource-kind.js';
import { SECRETS } from '../../services/kubernetes/kinds.js';

function withToken({ file }: State, address: string | undefined, password: string): State {
  const resources = file.resources?.map((resource) => {
    if (`${resource.type}.${resource.name}` !== address) return resource;
    const instances = resource.instances.map((one) => {
      const data = { ...(one.attributes.data as object), password };
      return { ...one, attributes: { ...one.attributes, data } };
    });
    return { ...resource, instances };
  });
  return new State({ ...file, resources });
}

/** Plans to put the new member token into each kept Secret that is proven ours. */
export async function planRotation(
  live: LiveInstallation,
  member: Member,
  controlPlane: Installation,
): Promise<DirectChange[]> {
  const { installation, state } = live;
  const { io, invocation, stack } = installation;
  const { env } = invocation;
  const { member: token } = knownTokens(env, new State());
  const stale = ofKind(live.inState, clusterSecret).filter(({ address }) => {
    const stored = address && state.tokenIn(address);
    io.secrets.conceal(stored);
    return stored !== token?.value;
  });
  if (!token || stale.length === 0) return [];

  // A removed member serves no environment, and a new token for it must pass the same checks.
  const check = checkMemberOnGitHub(
    { ...checkContext(live), tokens: { member: token }, allowDestroy: false },
    { ...member, environments: [] },
    knownTokens(env, await controlPlane.stack.state()),
  );
  requirePassed(installation, await runCheck(attempt('GitHub', check)));

  const changes: DirectChange[] = [];
  for (const resource of stale) {
    const { address, name, location } = resource;
    const ownership = await live.look(resource);
    if (ownership.is !== 'ours') continue;
    const { uid } = (ownership.found as { metadata: { uid: string } }).metadata;
    changes.push({
      action: 'update',
      address,
      resource,
      when: 'before-apply',
      description: live.kinds.describe(resource),
      detail: 'its token',
      async run() {
        const patch = { metadata: { uid }, data: { password: btoa(token.value) } };
        await (await clusterOf(resource, live)).patch(SECRETS, location.namespace, name, patch);
        await stack.pushState(withToken(await stack.state(), address, token.value));
      },
    });
  }
  return changes;
}
