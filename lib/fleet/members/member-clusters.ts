import { setMaxListeners } from 'node:events';
import pMap from 'p-map';
import { reachInstalled } from '../../services/kubernetes/reach-cluster.js';
import type { LoadedConfig } from '../../config/load.js';
import { memberCluster } from '../../config/stack-props.js';
import type { Member } from '../../config/members.js';
import { withSubscription } from '../../services/credentials/azure-login.js';
import { closing } from '../../base/io.js';
import { connect, type Connection } from '../../services/connect.js';
import type { Invocation } from '../../base/invocation.js';

const CLUSTERS_AT_ONCE = 8;
/** One deadline for all clusters, so that one which does not answer holds up no command. */
const PATIENCE_MS = 20_000;

export interface Reader {
  readonly invocation: Invocation;
  readonly loaded: LoadedConfig;
  readonly connection: Connection;
}

type Reached = NonNullable<Awaited<ReturnType<typeof reachInstalled>>>;

/** Calls `read` for each member's cluster, in the order given. Returns each failure, by member. */
export async function readMemberClusters(
  { invocation, loaded, connection }: Reader,
  members: readonly Member[],
  read: (member: Member, cluster: Reached) => Promise<unknown>,
): Promise<Map<string, unknown>> {
  const { io, env } = invocation;
  const signal = AbortSignal.any([io.signal, AbortSignal.timeout(PATIENCE_MS)]);
  // Every request listens to it, and Node's warning would land in the JSON on stderr.
  setMaxListeners(Infinity, signal);
  const failures = new Map<string, unknown>();
  await pMap(
    members,
    (member) =>
      closing({ ...io, signal, prompts: undefined }, async (own) => {
        signal.throwIfAborted();
        const cluster = memberCluster(loaded.config, member);
        const { services } = await connect({ ...invocation, io: own }, { cluster }, connection);
        const reached = await reachInstalled(services, withSubscription(cluster, env));
        if (reached) await read(member, reached);
      }).catch((error: unknown) => failures.set(member.name, error)),
    { concurrency: CLUSTERS_AT_ONCE },
  );
  io.signal.throwIfAborted();
  return failures;
}
