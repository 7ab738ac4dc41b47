/** Turns Terraform's plan into changes, and refuses the deletions that it must not make. */
import { ADDRESS, parseAddress, PARTS } from '../../../constructs/terraform/state-addresses.js';
import { commandLine } from '../../base/command-line.js';
import { refuse } from '../../base/errors.js';
import { mayBeStale } from '../../config/settings.js';
import type { Preflight } from '../run-checks.js';
import type { StateEdit } from '../preflight/check.js';
import { Removal } from '../remove/remove.js';
import { withDependents } from '../remove/dependents.js';
import { type Change, isDeletion } from '../resources/change.js';
import { markedNamespaces } from '../resources/cluster/namespaces-and-crds.js';
import type { LiveInstallation } from '../stack/live-installation.js';
import { type ManagedResource, meaningOf } from '../resources/managed-resource.js';
import { changedSettings, type ResourceChange } from '../../services/terraform/shown-plan.js';
import { switchedOff } from './switched-off.js';

/** Sorted for display. Moves and ownership records are left out, as they change only the state. */
export async function terraformChanges(
  preflight: Preflight,
  planned: readonly ResourceChange[],
): Promise<Change[]> {
  const names = preflight.live.config.environments.map(({ name }) => name);
  const rank = (change: Change): number => {
    const { part = 'cluster', environment = '' } = meaningOf(change);
    return Object.keys(PARTS).indexOf(part) * 1000 + names.indexOf(environment);
  };
  const changes: Change[] = [];
  for (const one of planned) {
    const change = toChange(preflight, one);
    if (change) changes.push({ ...change, switchesOff: await switchedOff(one, preflight) });
  }
  return changes.sort((one, other) => rank(one) - rank(other));
}

function toChange(preflight: Preflight, planned: ResourceChange): Change | undefined {
  const { live } = preflight;
  const { address, before, after } = planned;
  const parsed = parseAddress(address);
  if (!parsed) {
    const message = `Terraform would ${planned.action} ${address}, which this program did not make.`;
    refuse('DESTROY_REFUSED', message, 'Move it to a state of its own with `terraform state mv`.');
  }
  if (parsed.purpose === 'record' || planned.action === 'move') return undefined;
  // Older providers replace a secret to change it.
  const isRotation = address === ADDRESS.secret && planned.action === 'replace';
  const action = (isRotation ? 'update' : planned.action) as Change['action'];
  const [was, is] = [before, after].map((attributes) =>
    attributes ? live.resourceAt(parsed, attributes) : undefined,
  );
  const resource = is ? identified(is, preflight) : was;
  const home = parsed.role && live.repository(parsed.role);
  const setting = home ? `settings of ${home.owner}/${home.name}` : "the scheduler's pods";
  return {
    action,
    address,
    resource,
    before: was?.identity.value,
    description: resource
      ? live.kinds.describe(isDeletion({ action }) ? (was ?? resource) : resource)
      : setting,
    detail: action === 'delete' ? undefined : detailOf(planned, live),
  };
}

/** Adds the mark and ids that prove a planned resource ours, in case it never reaches the state. */
export function identified(
  resource: ManagedResource,
  { live, facts, cluster: { uid } }: Preflight,
): ManagedResource {
  const [mark] = live.marks;
  const { role } = meaningOf(resource);
  const id = role && facts.found[role].id;
  const place = resource.location;
  const location = place.repository
    ? {
        ...place,
        repository: { ...place.repository, id, mark: id === undefined ? mark : undefined },
      }
    : place.cluster
      ? { ...place, cluster: { ...place.cluster, uid } }
      : place;
  return { ...resource, location, identity: { ...resource.identity, mark } };
}

/** What a reader needs beyond a change's subject: where a link leads, or which settings change. */
function detailOf(
  change: ResourceChange,
  { config: { cluster, repositories } }: LiveInstallation,
): string | undefined {
  const { purpose } = meaningOf(change);
  if (purpose === 'repository' && change.action === 'create') return repositories.visibility;
  if (purpose === 'link') return `to ${String(change.after?.value)}`;
  if (change.action === 'update' && purpose !== 'setting' && purpose !== 'integration')
    return changedSettings(change).join(', ');
  if (change.address !== ADDRESS.cluster || change.action === 'import') return undefined;
  const { autoscale, nodeCount, nodeSize, location } = cluster;
  return `${autoscale ? `${autoscale.min} to ${autoscale.max}` : nodeCount} x ${nodeSize} in ${location}`;
}

export type HandOver = StateEdit & Pick<Change, 'switchesOff'>;

/** Seeded content is the team's. When the stack no longer describes it, it only leaves the state. */
export function handedOver(changes: readonly Change[]): HandOver[] {
  return changes
    .filter(
      (change) =>
        isDeletion(change) && /starter|declaration|marker/.test(meaningOf(change).purpose ?? ''),
    )
    .map(({ address = '', description, switchesOff }) => ({
      switchesOff,
      addresses: [address],
      description: `remove ${description} from state, deleting nothing`,
    }));
}

/** Refuses a deletion in Terraform's plan that the runner itself would refuse to make. */
export async function requireDeletable(
  live: LiveInstallation,
  planned: readonly ResourceChange[],
  changes: readonly Change[],
): Promise<void> {
  const losses = changes.filter(
    (change) =>
      isDeletion(change) && /infrastructure|repository/.test(meaningOf(change).purpose ?? ''),
  );
  const leavesCluster = planned.some(
    ({ address, action }) => address === ADDRESS.clusterIdentity && action !== 'create',
  );
  if (losses.length === 0 && !leavesCluster) return;
  const names =
    losses.map(({ description }) => description).join(', ') ||
    'the cluster that it is installed on';
  const causes = planned
    .filter(({ address }) => losses.some((loss) => loss.address === address))
    .flatMap(({ forcedBy = [] }) => forcedBy);
  const why =
    causes.length > 0 ? `, because of a change to ${[...new Set(causes)].join(', ')}` : '';
  const message = `These settings would delete or replace ${names}${why}.`;
  if (losses.some((change) => meaningOf(change).purpose === 'repository'))
    refuse(
      'DESTROY_REFUSED',
      message,
      `Undo the edit. Only \`${commandLine('destroy --delete-repos')}\` deletes a repository.`,
    );
  if (!live.installation.invocation.options.allowDestroy)
    refuse(
      'DESTROY_REFUSED',
      message,
      `${mayBeStale(live.installation)} Or undo that change wherever it was made. If you do mean to lose it, add --allow-destroy.`,
    );

  const going = live.inState.filter(({ address }) =>
    losses.some((loss) => loss.address === address),
  );
  const candidates = going.some(({ address }) => address === ADDRESS.cluster)
    ? [...live.inState, ...(await markedNamespaces(live))]
    : [];
  const inside = candidates.filter((one) =>
    going.some((container) => live.kinds.holds(container, one)),
  );
  const { kept, failed } = (
    await Removal.plan(live, await withDependents(live, [...going, ...inside]))
  ).report;
  if (kept.length + failed.length === 0) return;
  refuse(
    'DESTROY_REFUSED',
    [`${message} Not all of that is ours:`, ...kept, ...failed].join('\n  '),
    `Move or delete that first, or remove the whole installation with \`${commandLine('destroy')}\`.`,
  );
}
