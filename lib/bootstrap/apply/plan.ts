import { ADDRESS, environmentRecord } from '../../../constructs/terraform/state-addresses.js';
import { commandLine } from '../../base/command-line.js';
import type { StackCluster } from '../../config/stack-props.js';
import { refuse } from '../../base/errors.js';
import type { Installation } from '../stack/installation.js';
import { mayBeStale } from '../../config/settings.js';
import { type Preflight, preflight } from '../run-checks.js';
import type { StateEdit } from '../preflight/check.js';
import {
  droppedEnvironments,
  environmentAddresses,
  planEnvironments,
} from '../remove/environment.js';
import { type Kept, splitKept } from '../remove/kept.js';
import type { Removal } from '../remove/remove.js';
import { type Change, type DirectChange, inWords } from '../resources/change.js';
import { LiveInstallation } from '../stack/live-installation.js';
import { meaningOf } from '../resources/managed-resource.js';
import type { State } from '../../services/terraform/state.js';
import type { SavedPlan } from '../../services/terraform/workspace.js';
import { directChanges } from './direct-changes.js';
import { passedCommits } from './passed-commits.js';
import type { PlanSummary } from '../../base/plan-text.js';
import {
  handedOver,
  type HandOver,
  requireDeletable,
  terraformChanges,
} from './terraform-changes.js';

/** Everything that one round of `up` would do, in the order in which it would do it. */
export interface Plan {
  /** The installation with its state as it is saved. */
  readonly live: LiveInstallation;
  readonly preflight: Preflight;
  /** The removal of the environments that the settings no longer list. */
  readonly removal?: Removal;
  /** The workloads and pull requests that stay when those environments are removed. */
  readonly left?: readonly Kept[];
  readonly stateEdits: readonly Change[];
  /** The state with those edits, which is what was checked and planned. */
  readonly state: State;
  readonly direct: readonly DirectChange[];
  readonly terraform: readonly Change[];
  /** Missing where Terraform cannot plan before the direct changes are made. */
  readonly saved?: SavedPlan;
  /** Whether the rest can be planned only once this plan is applied. */
  readonly isPartial: boolean;
}

/** Terraform's plan has shown that the state needs more edits, so it must be made again with these. */
export interface NeedsStateEdits {
  readonly is: 'needs-state-edits';
  readonly edits: readonly StateEdit[];
}

/** Terraform's changes, and then the runner's own. */
export function changesOf({ terraform, removal, stateEdits, direct }: Plan): Change[] {
  return [...terraform, ...(removal?.changes ?? []), ...stateEdits, ...direct];
}

/** Whether applying it would write nothing, not even to the state. */
export function isEmpty(plan: Plan): boolean {
  return changesOf(plan).length === 0 && plan.saved?.isEmpty === true;
}

/**
 * Checks and plans, once. It writes nothing: state edits are planned on a copy. `knownEdits` are
 * those that the last round has asked for.
 */
export async function planUp(
  installation: Installation,
  knownEdits?: readonly StateEdit[],
): Promise<{ readonly is: 'planned'; readonly plan: Plan } | NeedsStateEdits> {
  const { stack, journal } = installation;
  const live = new LiveInstallation(installation, await stack.idleState(), journal.record);
  const { edits: leavingState, dropped, ...removing } = await planDropped(live);
  const edits = knownEdits ?? [...leavingState, ...untaintings(live)];
  const checked = await preflight(live, { edits, dropped });
  const { state } = checked.live;
  const direct = await directChanges(checked);
  const stateEdits = checked.edits.map(({ description, switchesOff }: HandOver): Change => ({
    action: 'forget',
    description,
    switchesOff,
  }));
  const known = { live, preflight: checked, ...removing, stateEdits, state, direct };
  // Terraform cannot plan yet: a repository has no commit, or its name redirects to another one.
  const isRedirected = Object.values(checked.facts.found).some(({ redirectsTo }) => redirectsTo);
  if (checked.changes.some(({ type }) => type === 'first-commit') || isRedirected)
    return { is: 'planned', plan: { ...known, terraform: [], isPartial: true } };

  const saved = await planTerraform(checked, state !== live.state);
  try {
    const terraform = await terraformChanges(checked, saved.changes);
    const handOvers = handedOver(terraform);
    if (handOvers.length > 0) {
      saved.discard();
      return { is: 'needs-state-edits', edits: [...checked.edits, ...handOvers] };
    }
    await requireDeletable(checked.live, saved.changes, terraform);
    const isPartial = checked.cluster.comesFirst === true;
    return { is: 'planned', plan: { ...known, terraform, saved, isPartial } };
  } catch (error) {
    saved.discard();
    throw error;
  }
}

/**
 * Terraform would replace a tainted resource, so the preflight untaints it. The plan lists that.
 */
function untaintings({ inState, state, kinds }: LiveInstallation): StateEdit[] {
  return inState
    .filter(({ address = '' }) => state.tainted.includes(address))
    .map((resource) => ({
      addresses: [],
      description: `keep ${kinds.describe(resource)}, which a failed run left half made`,
    }));
}

async function planTerraform(checked: Preflight, isPreview: boolean): Promise<SavedPlan> {
  const { live, cluster, imports } = checked;
  const { state, installation, marks } = live;
  // The cluster's providers cannot be configured while the cluster is being made or repaired.
  const only = cluster.comesFirst
    ? [ADDRESS.group, ADDRESS.cluster, ADDRESS.clusterIdentity]
    : undefined;
  const untracked = imports.filter(
    ({ address = '' }) => only?.some((one) => one === address) ?? true,
  );
  const inputs = {
    mark: marks[0],
    inState: state.addresses.map(({ address }) => address),
    // Terraform refuses a move that its targets leave out.
    moves: only ? [] : state.moves,
    // A starter file is the team's once it is written, so it need not be in state.
    imports: untracked
      .filter((resource) => !live.kinds.of(resource).needsNoState)
      .map((resource) => ({
        address: resource.address ?? '',
        id: live.kinds.of(resource).importId?.(resource),
      })),
    begunEnvironments: untracked
      .map(meaningOf)
      .flatMap(({ environment, role, purpose }) =>
        environment && purpose !== 'link' ? environmentRecord(environment, role) : [],
      ),
    passed: await passedCommits(checked),
  };
  return installation.stack.plan({ state, isPreview, inputs, only });
}

/** An environment of ours that has left the file is removed as `env remove --delete-branches` would. */
async function planDropped(
  live: LiveInstallation,
): Promise<Pick<Plan, 'removal' | 'left'> & { edits: StateEdit[]; dropped?: string[] }> {
  const dropped = droppedEnvironments(live);
  const [first] = dropped;
  if (first === undefined) return { edits: [] };
  const { findUsers } = live.installation.target;
  if (!findUsers || !live.installation.invocation.options.allowDestroy) {
    refuse(
      'DESTROY_REFUSED',
      `${first} is no longer among the environments, which would delete its branches.`,
      `${mayBeStale(live.installation)} To remove it, run \`${commandLine(`env remove ${first}`)}\`, which keeps them. To delete them, add --allow-destroy.`,
    );
  }
  // An environment that is now listed as brought only leaves the state.
  const unlisted = dropped.filter(
    (name) => !live.config.environments.some((one) => one.name === name),
  );

  const requests = unlisted.map((name) => ({ name, deleteBranches: true }));
  return {
    ...(await planEnvironments(live, requests, findUsers)),
    dropped: unlisted,
    edits: dropped.map((name) => ({
      addresses: environmentAddresses(live.state, name),
      description: `take the environment ${name} out of state`,
    })),
  };
}

export function describeCluster(cluster: StackCluster): string {
  const { kubeContext, name, resourceGroup, subscriptionId = '' } = cluster;
  return kubeContext
    ? `the kubeconfig context ${kubeContext}`
    : `the AKS cluster ${name} in ${resourceGroup}, subscription ${subscriptionId}`;
}

export function summarize(plan: Plan): PlanSummary {
  const { removal, left = [], stateEdits, direct, terraform, isPartial } = plan;
  const { kept, removed } = splitKept(
    plan.live.kinds,
    [...(removal?.kept ?? []), ...left],
    removal?.going ?? [],
  );
  // A repository that the runner creates is shown once, in its place in Terraform's plan.
  const own = direct.filter(
    ({ action, address }) =>
      action !== 'create' || !terraform.some((one) => one.address === address),
  );
  return {
    cluster: describeCluster(plan.live.installation.cluster),
    changes: terraform.map(({ action, address, description, detail }) => ({
      action,
      address,
      description,
      detail,
    })),
    repairs: [
      ...(removal?.changes ?? []).map(({ description }) => `delete ${description}`),
      ...removed.map((line) => `delete ${line}`),
      ...kept.map((line) => `keep ${line}`),
      ...stateEdits.map(({ description }) => description),
      ...own.map(inWords),
    ],
    switchedOff: [...new Set(changesOf(plan).flatMap((one) => one.switchesOff ?? []))],
    partial: isPartial,
  };
}
