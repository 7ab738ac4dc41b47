import { setMaxListeners } from 'node:events';
import { reachInstalled } from '../../clients/reach-cluster.js';
import { shellWord } from '../../command-line.js';
import { concurrently } from '../../concurrently.js';
import type { LoadedConfig } from '../../config/load.js';
import { memberSettings } from '../../config/member-settings.js';
import type { Member } from '../../config/members.js';
import { withSubscription } from '../../credentials/azure-login.js';
import { messageOf } from '../../errors.js';
import { connect, type Connection } from '../../installation/connect.js';
import type { Invocation } from '../../installation/invocation.js';
import { closing, type Warning } from '../../io.js';
import { type MemberSync, MemberView } from './cluster.js';
import { confinementGaps, unenforcedPolicies } from './confinement.js';
import { leftBehind } from './left-behind.js';

const CLUSTERS_AT_ONCE = 8;
/** For all of them together. Reports need no access, so a cluster that is slow is not waited for. */
const PATIENCE_MS = 20_000;

export interface Seen {
  /** By `<member>/<environment>`. */
  readonly syncs: ReadonlyMap<string, MemberSync>;
  readonly warnings: readonly Warning[];
}

/** `az aks get-credentials` names an AKS cluster's context after the cluster. */
function kubectlFor({ kubeContext, aks }: Member): string {
  return `kubectl --context ${shellWord(kubeContext ?? aks?.name ?? '')}`;
}

/** What each member that can be reached shows. The first are tried first. */
export async function lookAtMembers(
  invocation: Invocation,
  loaded: LoadedConfig,
  members: readonly Member[],
  known: Connection,
): Promise<Seen> {
  const { io, env } = invocation;
  const signal = AbortSignal.any([io.signal, AbortSignal.timeout(PATIENCE_MS)]);
  // Every request listens to it, and Node's warning would land in the JSON on stderr.
  setMaxListeners(Infinity, signal);
  const syncs = new Map<string, MemberSync>();
  const warnings = new Map<Member, Warning[]>();
  const look = (member: Member): Promise<void> =>
    closing({ ...io, signal, prompts: undefined }, async (own) => {
      signal.throwIfAborted();
      const { config } = memberSettings(loaded, member);
      const { services } = await connect({ ...invocation, io: own }, config, known);
      const reached = await reachInstalled(services, withSubscription(config.cluster, env));
      if (!reached) return;
      const view = await MemberView.read(reached.kubernetes);
      const { name, environments } = member;
      for (const environment of environments)
        syncs.set(`${name}/${environment}`, await view.sync(name, environment));
      const found = await Promise.all([
        confinementGaps(view, name, environments),
        leftBehind(view, name, kubectlFor(member)),
      ]);
      warnings.set(member, [...unenforcedPolicies(member, reached.aks), ...found.flat()]);
    });
  await concurrently(members, CLUSTERS_AT_ONCE, (member) =>
    look(member).catch((error: unknown) =>
      io.tell({ type: 'debug', message: `Member ${member.name}: ${messageOf(error)}` }),
    ),
  );
  io.signal.throwIfAborted();
  return { syncs, warnings: members.flatMap((member) => warnings.get(member) ?? []) };
}
