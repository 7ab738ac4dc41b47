import { MEMBER_ADDRESS } from '../../constructs/terraform/state-addresses.js';
import { readRegistrations } from '../clients/registrations.js';
import { commandLine } from '../command-line.js';
import { concurrently } from '../concurrently.js';
import { memberOf } from '../config/member-settings.js';
import type { Member } from '../config/members.js';
import { clusterNameOf, isOnControlPlane } from '../config/stack-props.js';
import { KalypsoError, refuse } from '../errors.js';
import { classify } from '../failure.js';
import type { Installation } from '../installation/installation.js';
import { aboutMember, MEMBERS_AT_ONCE, memberIo, openMember } from '../installation/open-member.js';
import { workloadsLeft } from '../resources/cluster/member.js';
import type { LiveInstallation } from '../resources/live-installation.js';
import type { ManagedResource } from '../resources/managed-resource.js';
import { letGoOfLost } from './lost.js';
import { Removal } from './remove.js';
import type { RemovalRun } from './run.js';
import { openForRemoval, stateWithout, withDependents } from './select.js';

interface MemberRemoval {
  readonly deleteWorkloads: boolean;
  /** The command that finishes the job after a failure. */
  readonly command: string;
  readonly after?: readonly ManagedResource[];
}

/** Undefined for a member of which nothing was ever made. */
export async function planMemberRemoval(
  installation: Installation,
  { deleteWorkloads, command, after }: MemberRemoval,
): Promise<RemovalRun | undefined> {
  const state = await installation.stack.idleState();
  if (state.isEmpty && !installation.journal.record) return undefined;
  const live = await openForRemoval(installation, state);
  const selected = await withDependents(live, live.resources, { deleteWorkloads });
  const removal = await Removal.plan(live, selected, { after });
  const lost = letGoOfLost(live, removal);
  const keepsWorkloads = !deleteWorkloads && state.has(MEMBER_ADDRESS.release);
  return {
    live,
    removal,
    command,
    alsoKept: keepsWorkloads
      ? [
          'any workloads: only --delete-workloads deletes them. They lose the admission policy that confines their own Flux objects',
        ]
      : await workloadsLeft(live, memberOf(installation.config).name, selected),
    // What is kept stays in state, so it is ours again if the member returns.
    stateAfter: () =>
      stateWithout(
        live,
        (one) => removal.shouldLeaveState(one) || lost.includes(one),
        () => true,
      ),
  };
}

/** The removals of all listed members, and what they delete from the control plane's own cluster. */
export async function planMemberRemovals(
  { invocation, loaded, config, connection: known }: Installation,
  request: MemberRemoval,
): Promise<{ runs: Map<string, RemovalRun>; onControlPlane: ManagedResource[] }> {
  // Of several members on one cluster, the one that installed Flux and the Secret goes last.
  const owns = ({ flux, createSecret }: Member): number =>
    Number(flux?.install !== false) + Number(createSecret !== false);
  const members = config.members.toSorted((one, other) => owns(one) - owns(other));
  const onControlPlane: ManagedResource[] = [];
  const clusters = [...new Set(members.map(clusterNameOf))];
  const planned = await concurrently(clusters, MEMBERS_AT_ONCE, async (cluster) => {
    const [runs, after] = [new Map<string, RemovalRun>(), [] as ManagedResource[]];
    for (const member of members.filter((one) => clusterNameOf(one) === cluster)) {
      const io = memberIo(invocation.io, member.name);
      const run = await openMember({ ...invocation, io }, loaded, member, { known })
        .then((opened) => planMemberRemoval(opened, { ...request, after: [...after] }))
        .catch((error: unknown) => {
          const { problems } = classify(io, error);
          throw new KalypsoError(problems.map((one) => aboutMember(member.name, one)));
        });
      if (!run) continue;
      runs.set(member.name, run);
      const deleted = run.removal.changes.flatMap(({ resource }) => resource ?? []);
      after.push(...deleted);
      if (isOnControlPlane(config, member)) onControlPlane.push(...deleted);
    }
    return [...runs];
  });
  return { runs: new Map(planned.flat()), onControlPlane };
}

/** The registered members that a destroy has no state for, each with the reason why it stays. */
export async function unlistedMembers(
  live: LiveInstallation,
  removed: readonly string[],
): Promise<string[]> {
  const registered = await readRegistrations(live.services.github, live.repository('gitops'));
  return (registered ?? [])
    .filter(({ name }) => !removed.includes(name))
    .map(
      ({ name }) =>
        `member ${name}: it is not in the configuration file, or its state is elsewhere`,
    );
}

/** Without its environment a member would sync a branch that is gone or abandoned. */
export async function requireUnserved(live: LiveInstallation, environment: string): Promise<void> {
  const registered = await readRegistrations(live.services.github, live.repository('gitops'));
  const serving = [...(registered ?? []), ...live.config.members].filter(({ environments }) =>
    environments.includes(environment),
  );
  const commands = serving.map(({ name, environments }) => {
    const rest = environments.filter((one) => one !== environment);
    const command =
      rest.length > 0 ? `member add ${name} --env ${rest.join(',')}` : `member remove ${name}`;
    return `\`${commandLine(command)}\``;
  });
  if (serving.length === 0) return;
  refuse(
    'ENVIRONMENT_IN_USE',
    `${environment} is served by ${[...new Set(serving.map(({ name }) => name))].join(', ')}.`,
    `First run ${[...new Set(commands)].join(' and ')}. The workloads stay.`,
  );
}
