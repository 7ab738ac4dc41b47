/** Works on the stacks of several members at once. One that fails stops no other. */
import pMap from 'p-map';
import { ADDRESS } from '../../../constructs/terraform/state-addresses.js';
import { reachInstalled } from '../../services/kubernetes/reach-cluster.js';
import { commandLine } from '../../base/command-line.js';
import type { LoadedConfig } from '../../config/load.js';
import type { Member } from '../../config/members.js';
import { clusterNameOf, isOnControlPlane } from '../../config/stack-props.js';
import { withSubscription } from '../../services/credentials/azure-login.js';
import { knownTokens } from '../../services/credentials/tokens.js';
import { KalypsoError, type Problem, refuse, ReportedError } from '../../base/errors.js';
import { reportFailure } from '../../services/failure.js';
import type { Installation } from '../../bootstrap/stack/installation.js';
import { formerMembers } from './removed-members.js';
import type { PlanOptions } from '../../base/invocation.js';
import { aboutMember, listedMember, MEMBERS_AT_ONCE } from './open.js';
import { memberIo, openMember } from './open.js';
import type { OpenOptions } from '../../bootstrap/stack/open.js';
import { closing, type Event } from '../../base/io.js';
import type { Preflight } from '../../bootstrap/run-checks.js';
import type { ControlPlaneFacts } from './checks/index.js';
import { clusterUid } from '../../bootstrap/resources/locations.js';
import type { State } from '../../services/terraform/state.js';

export interface Attempt<T> {
  readonly name: string;
  readonly value?: T;
  /** The member's errors, which have been told already. Empty if it succeeded. */
  readonly errors: readonly Problem[];
  readonly hasWritten: boolean;
}

/** The members that `--member` and `--no-members` leave to work on. A removed one is not applied. */
export function chosenMembers(loaded: LoadedConfig, { member, members }: PlanOptions): Member[] {
  if (member !== undefined && members === false)
    refuse('USAGE', '--member and --no-members contradict each other.', 'Give one of them.');
  if (member !== undefined)
    return [listedMember(loaded, member)].filter((one) => loaded.config.members.includes(one));
  return members === false ? [] : loaded.config.members;
}

export class Fleet {
  /** `controlPlane` is only read. */
  static async of(controlPlane: Installation): Promise<Fleet> {
    const { missingPrerequisites, stack } = controlPlane;
    if (missingPrerequisites.length > 0) throw new KalypsoError(missingPrerequisites);
    return new Fleet(controlPlane, await stack.state());
  }

  private constructor(
    readonly controlPlane: Installation,
    private readonly state: State,
  ) {}

  get isInstalled(): boolean {
    return this.state.has(ADDRESS.clusterIdentity);
  }

  requireInstalled(): void {
    if (this.isInstalled) return;
    refuse(
      'NO_STATE',
      `There is no state for ${this.controlPlane.config.name}, so there is nothing to attach a member to.`,
      `Run \`${commandLine('up')}\` first, or point \`state\` at the installation's state.`,
    );
  }

  /** Whether a member serves an environment, or runs on a cluster, that `up` has yet to make. */
  isAhead({ environments }: Member, own?: Preflight): boolean {
    if (!own) this.requireInstalled();
    return !this.isInstalled || environments.some((name) => own?.facts.added.includes(name));
  }

  /** Whether the control plane's Flux must gain notification-controller for this member. */
  awaitsNotifications(member: Member): boolean {
    return isOnControlPlane(this.controlPlane.config, member) && lacksNotifications(this.state);
  }

  #factsFor(member: Member): Omit<ControlPlaneFacts, 'tokens'> {
    const { invocation, loaded, connection: known } = this.controlPlane;
    const stateOf = async (name: string): Promise<State | undefined> => {
      const other = [...loaded.config.members, ...formerMembers(loaded)].find(
        (one) => one.name === name,
      );
      const opened =
        other && (await openMember(invocation, loaded, other, { known, onMove: 'ignore' }));
      return opened?.stack.state();
    };
    return { awaitsNotifications: this.awaitsNotifications(member), stateOf };
  }

  /** Opens each member and acts on it. Nobody is asked while several run, because their questions would mix. */
  each<T>(
    members: readonly Member[],
    act: (installation: Installation, member: Member) => Promise<T>,
    { onMove }: OpenOptions = {},
  ): Promise<Attempt<T>[]> {
    // Members of one cluster take turns, so that only the first installs Flux or takes a folder.
    const inTurn = takingTurns();
    const work = async (opened: Installation, member: Member): Promise<T> => {
      const uid = members.length > 1 ? await uidOf(opened) : undefined;
      return uid ? inTurn(uid, () => act(opened, member)) : act(opened, member);
    };
    const { invocation, loaded, connection: known } = this.controlPlane;
    const tokens = knownTokens(invocation.env, this.state);
    const prompts = members.length === 1 ? invocation.io.prompts : undefined;
    // A member may be opened twice in one command, to be planned and to be applied.
    const tell = (event: Event): void =>
      event.type === 'warning' ? this.controlPlane.warnOnce(event) : invocation.io.tell(event);
    const attempt = (member: Member): Promise<Attempt<T>> =>
      closing({ ...memberIo({ ...invocation.io, tell }, member.name), prompts }, async (io) => {
        const { name } = member;
        const controlPlane = { ...this.#factsFor(member), tokens };
        try {
          const options = { known, onMove, controlPlane };
          const opened = await openMember({ ...invocation, io }, loaded, member, options);
          const value = await work(opened, member);
          return { name, value, errors: [], hasWritten: io.writes.any };
        } catch (error) {
          const { problems } = reportFailure(io, error);
          const errors = problems.map((problem) => aboutMember(name, problem));
          return { name, errors, hasWritten: io.writes.any };
        }
      });
    return pMap(
      members,
      (member) => inTurn(`cluster ${clusterNameOf(member)}`, () => attempt(member)),
      { concurrency: MEMBERS_AT_ONCE },
    );
  }
}

/** Whether the control plane's own Flux was installed without notification-controller. */
function lacksNotifications(state: State): boolean {
  const [values] = (state.attributes(ADDRESS.flux).values ?? []) as string[];
  const parsed = JSON.parse(values ?? '{}') as { notificationController?: { create: boolean } };
  return parsed.notificationController?.create === false;
}

/** Runs the work that is given for one key in order, and that for different keys at once. */
function takingTurns(): <T>(key: string, work: () => Promise<T>) => Promise<T> {
  const turns = new Map<string, Promise<unknown>>();
  return (key, work) => {
    const turn = Promise.resolve(turns.get(key)).then(work, work);
    turns.set(key, turn);
    return turn;
  };
}

/** The cluster's UID, because two members may name one cluster differently. The checks report a failure. */
function uidOf({ services, cluster, invocation }: Installation): Promise<string | undefined> {
  return reachInstalled(services, withSubscription(cluster, invocation.env))
    .then((reached) => reached && clusterUid(reached.kubernetes))
    .catch(() => undefined);
}

/** Throws the members' errors together. */
export function requireSuccess(attempts: readonly Attempt<unknown>[]): void {
  const errors = attempts.flatMap((one) => one.errors);
  if (errors.length === 0) return;
  const members = attempts.map(({ name, errors: own, hasWritten: changed }) => ({
    name,
    changed,
    errors: own,
  }));
  const changed = members.some((one) => one.changed);
  throw new ReportedError(errors, { details: { members, changed } });
}
